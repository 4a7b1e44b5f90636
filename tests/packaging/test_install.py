"""Installing as a user does. This needs a package index, so `make live` runs it."""

import shutil
import sys

import pytest

from tests.packaging.support import ROOT, environment, run
from tests.support.server import reply

PROGRAM = """\
import sys
from importlib.util import find_spec

from shop import Client

assert not any(map(find_spec, ["clientsmith", "clientsmith_runtime", "yaml"]))
with Client(base_url=sys.argv[1]) as client:
    print(client.covers.upload_cover(1, body=b"png").size + 1)
"""


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    return environment(tmp_path_factory.mktemp("bare"), "httpx", "pydantic") / "python"


@pytest.fixture(params=["wheel", "git"])
def requirement(request, tmp_path):
    if request.param == "git":
        return f"git+{ROOT.as_uri()}"
    # By way of the source archive, so that this must be complete too.
    run(tmp_path, sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    [wheel] = tmp_path.glob("dist/*.whl")
    return wheel


def test_an_install_makes_a_client_that_stands_alone(
    requirement, bare_python, tmp_path, server
):
    clientsmith = environment(tmp_path / "tool", requirement) / "clientsmith"
    spec = shutil.copy(ROOT / "samples/bookshop.openapi.yaml", tmp_path)
    run(tmp_path, clientsmith, "generate", spec, "--out", "shop")

    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    server.answer(reply({"size": 3}))
    assert run(tmp_path, bare_python, "program.py", server.url) == "4\n"
    assert server.last.body == b"png"

    mypy = [sys.executable, "-m", "mypy", "--python-executable", bare_python]
    run(tmp_path, *mypy, "--strict", "shop", "program.py")
    run(tmp_path, sys.executable, "-m", "black", "--check", "shop")
