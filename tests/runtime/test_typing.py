"""What mypy makes of a program that uses the sample client."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import cli

pytestmark = pytest.mark.slow

SPEC = Path(__file__).parents[2] / "samples/bookshop.openapi.yaml"
HEAD = """\
from typing import assert_type
from shop import ApiError, AsyncClient, Client, models
from shop.api.products.list_products import list_products
"""
# The async form of each line has "await" in place of "~".
INFERRED = [
    "assert_type(~client.products.list_products(kind='book'), models.ProductPage)",
    "assert_type(~client.products.get_product(1), models.Book | models.Audiobook)",
    "assert_type(~client.products.delete_product(product_id=1), None)",
    "assert_type((~client.products.list_products.raw()).data, models.ProductPage | None)",
    "assert_type((~client.products.list_products.raw()).error, models.Problem | None)",
    "assert_type(client.products.get_product.error_body(error), models.Problem | None)",
    "assert_type((~client.products.get_product(1)).id, int)",
    "assert_type((~client.request('GET', '/x')).status, int)",
    "assert_type(~client.execute(list_products()), models.ProductPage)",
    "assert_type(~client.with_options(timeout=1).products.list_products(), models.ProductPage)",
    "~client.products.update_product(1, body=models.ProductPatch(price_cents=1))",
    "~client.products.update_product(1, body={'priceCents': 1})",
]
REJECTED = {
    "~client.products.get_product('one')": "arg-type",
    "~client.products.get_product.raw('one')": "arg-type",
    "~client.products.get_product()": "call-arg",
    "~client.products.list_products(kind='comic')": "arg-type",
    "~client.products.list_products(limt=1)": "call-arg",
    "~client.products.update_product(1, body=models.Cover(size=1))": "arg-type",
    "~client.products.list_prodcts()": "attr-defined",
    "~client.prodcts.list_products()": "attr-defined",
    "(~client.products.list_products()).itms": "attr-defined",
    "client.with_options(timeot=1)": "call-arg",
    "models.ProductPatch(nte='x')": "call-arg",
    "models.Prodct": "attr-defined",
}
MODES = {"Client": "", "AsyncClient": "await "}


def errors_in(folder):
    """mypy's error codes by line of source, for each kind of client."""
    assert cli("generate", SPEC, "--out", folder / "shop").exit_code == 0
    lines, places = HEAD.splitlines(), {}
    for kind, wait in MODES.items():
        lines.append(f"async def use_{kind}(client: {kind}, error: ApiError) -> None:")
        for line in [*INFERRED, *REJECTED]:
            lines.append("    " + line.replace("~", wait))
            places[f"program.py:{len(lines)}"] = kind, line
    (folder / "program.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    found = {kind: {} for kind in MODES}
    for place, code in re.findall(r"^(\S+): error: .*\[(\S+)\]$", done.stdout, re.M):
        assert place in places, done.stdout
        kind, line = places[place]
        found[kind][line] = code
    return found


def test_mypy_infers_results_and_rejects_mistakes(tmp_path):
    assert errors_in(tmp_path) == dict.fromkeys(MODES, REJECTED)
