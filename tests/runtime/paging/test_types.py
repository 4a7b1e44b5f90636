"""What mypy makes of pagers and fan-out on the sample client."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.clients import cli

pytestmark = pytest.mark.slow

SPEC = Path(__file__).parents[3] / "samples/bookshop.openapi.yaml"
HEAD = """\
from typing import assert_type
from shop import AsyncClient, Client, models
from shop.api.products.get_product import get_product
from shop.api.products.list_products import list_products
Product = models.Book | models.Audiobook
"""
# What is looped over, what is read of each element, and the type of that.
LOOPS = [
    ("client.products.list_products.paginate(kind='book')", "", "Product"),
    ("client.paginate(list_products()).limit(items=1).resume(None)", "", "Product"),
    ("client.products.list_products.paginate().pages()", ".items", "list[Product]"),
    ("client.map(get_product(n) for n in [1])", "", "Product"),
    ("client.map_items([list_products()])", "", "Product"),
    ("client.map_outcomes(get_product, [1])", ".input", "int"),
    ("client.map_outcomes(get_product, [1])", ".result", "Product | None"),
]
REJECTED = [
    "client.products.get_product.paginate(1)",
    "client.products.list_products.paginate(knid='book')",
    "client.paginate(get_product(1))",
    "client.map_items([get_product(1)])",
    "client.map_outcomes(get_product, ['one'])",
    "client.map([1])",
]


def test_mypy_knows_the_items_and_rejects_mistakes(tmp_path):
    assert cli("generate", SPEC, "--out", tmp_path / "shop").exit_code == 0
    lines = HEAD.splitlines()
    for kind, loop in {"Client": "for", "AsyncClient": "async for"}.items():
        lines.append(f"async def use_{kind}(client: {kind}) -> None:")
        for n, (source, part, wanted) in enumerate(LOOPS):
            lines.append(f" {loop} x{n} in {source}: assert_type(x{n}{part}, {wanted})")
        lines += [f" {line}" for line in REJECTED]
    (tmp_path / "program.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    faulty = set(map(int, re.findall(r"^program.py:(\d+): error", said, re.M)))
    assert [
        lines[number - 1].strip() for number in sorted(faulty)
    ] == REJECTED * 2, said
