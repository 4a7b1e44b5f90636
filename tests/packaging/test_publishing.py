"""Building a project's clients as wheels, and using them where nothing else is."""

import json
import re
import shutil
import sys
import tarfile
import zipfile

from tests.packaging.support import ROOT, environment, run
from tests.support.clients import cli
from tests.support.server import reply

PROJECT = """\
format: 1
out: clients
apis:
  shop:
    spec: bookshop.openapi.yaml
    publish:
      name: acme-shop
      version: 1.10
      description: Acme's shop
      license: MIT
      urls: {Source: https://example.com/shop}
  other: {spec: bookshop.openapi.yaml, publish: true}
"""
FACTS = """\
import json
from importlib import metadata, util

import shop

assert not any(map(util.find_spec, ["clientsmith", "_clientsmith_runtime"]))
files = [str(path) for path in metadata.files("acme-shop")]
print(json.dumps([shop.__version__, metadata.metadata("acme-shop").json, files]))
"""
PAGE = reply({"items": []})


def first_call(readme, server):
    program = readme.split("```python")[1].split("```")[0]
    return re.sub(r"with Client\(", f"with Client(base_url={server.url!r}, ", program)


def test_each_wheel_works_alone_and_beside_another(tmp_path, server):
    project, elsewhere = tmp_path / "project", tmp_path / "elsewhere"
    project.mkdir()
    shutil.copy(ROOT / "samples/bookshop.openapi.yaml", project)
    (project / "clientsmith.yaml").write_text(PROJECT, encoding="utf-8")
    assert cli("generate", "--project", project / "clientsmith.yaml").exit_code == 0
    for name in ("shop", "other"):
        (project / "clients" / name / "tokens.json").write_text("{}")
    # The first goes by way of the source archive, and the second does not.
    build = [sys.executable, "-m", "build", "--no-isolation"]
    run(project, *build, "clients/shop")
    run(project, *build, "--wheel", "clients/other")
    wheels = sorted(project.glob("clients/*/dist/*.whl"))
    [archive] = project.glob("clients/shop/dist/*.tar.gz")
    with tarfile.open(archive) as source, zipfile.ZipFile(wheels[0]) as wheel:
        assert not [n for n in source.getnames() + wheel.namelist() if "tokens.j" in n]
    python = environment(elsewhere, *wheels) / "python"

    version, facts, files = json.loads(run(elsewhere, python, "-Ic", FACTS))
    assert (version, facts["version"]) == ("1.10", "1.10")
    assert (facts["summary"], facts["license_expression"]) == ("Acme's shop", "MIT")
    assert facts["project_url"] == ["Source, https://example.com/shop"]
    assert {"shop/py.typed", "shop/docs/products.md", "shop/examples.json"} <= set(
        files
    )
    tops = {name.partition("/")[0] for name in files}
    assert tops == {"shop", "acme_shop-1.10.dist-info"}

    server.answer(PAGE, PAGE, PAGE)
    readme = (project / "clients/other/README.md").read_text(encoding="utf-8")
    own, other = first_call(facts["description"], server), first_call(readme, server)
    run(elsewhere, python, "-Ic", own + other)
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(elsewhere, *pip, "uninstall", "--yes", "other")
    run(elsewhere, python, "-Ic", own)
    agents = [seen.headers["User-Agent"] for seen in server.requests]
    assert agents == ["acme-shop/1.10", "other/1.0", "acme-shop/1.10"]
