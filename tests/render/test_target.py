"""Templates, defaults and the pyproject.toml."""

import math
import subprocess
import sys
import tomllib
import zipfile

import pytest

import clientsmith_runtime as runtime
from clientsmith.diagnostics import InputError
from clientsmith.render import Target, pyproject_text, render
from clientsmith.render.package import runtime_files
from tests.render.support import (
    api_of,
    assert_black_clean,
    assert_passes,
    folder_of,
    write_files,
)
from tests.support.clients import import_from
from tests.support.server import reply

pytestmark = pytest.mark.slow

SPEC = """
    paths:
      /pets/{id}:
        get:
          operationId: getPet
          tags: [pets]
          parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
          responses:
            200:
              description: ''
              content: {application/json: {schema: {$ref: '#/components/schemas/Pet'}}}
    components: {schemas: {Pet: {properties: {name: {type: string}}}}}
"""
ENDPOINT = "api/pets/get_pet.py"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return api_of(tmp_path_factory.mktemp("spec"), SPEC)


def overridden(api, tmp_path, templates):
    write_files(tmp_path / "mine", templates)
    target = Target("pets", "clientsmith_runtime", templates=tmp_path / "mine")
    return render(api, target)


def test_an_override_extends_the_original_and_is_formatted(api, tmp_path):
    template = (
        '\ufeff{% extends "original/endpoint.py.jinja" %}\r\n'
        '{% block header %}{% include "_notice.jinja" %}{% endblock %}\r\n'
        "{% block imports %}{{ super() }}import os\r\n{% endblock %}\r\n"
        "{% block footer %}ROUTE=os.sep,'{{ operation.path }}'{% endblock %}"
    )
    own = {"endpoint.py.jinja": template, "_notice.jinja": "#{{ api.title }}\n"}
    files = overridden(api, tmp_path, own | {".DS_Store": ""})
    plain = render(api, Target("pets", "clientsmith_runtime"))
    expected = plain[ENDPOINT].replace("\n\nOPERATION", "\nimport os\n\nOPERATION")
    footer = '\n\nROUTE = os.sep, "/pets/{id}"\n'
    assert files == plain | {ENDPOINT: f"# Test\n{expected}{footer}"}


def test_every_template_can_include_its_original(api, tmp_path):
    names = ["README.md", "client.py", "group.py", "index.py", "models.py"]
    names += ["package.py", "reference.md", "runtime.py", "testing.py"]
    own = {f"{n}.jinja": f'{{% include "original/{n}.jinja" %}}' for n in names}
    own["endpoint.py.jinja"] = (
        "{{ original.imports }}\n{{ code.operation }}\n{{ code.decorator }}\n"
        "{{ code.signature }}\n{{ code.docstring }}\n{{ code.body }}"
    )
    plain = render(api, Target("pets", "clientsmith_runtime"))
    assert overridden(api, tmp_path, own) == plain


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("endpoint.py", "", "endpoint.py: matches no template.*endpoint.py.jinja"),
        ("client.py.jinja", "\n{% if %}", r"client.py.jinja, line 2: Expected an"),
        ("client.py.jinja", "\n\n{{ scope }}", "line 3: 'scope' is undefined"),
        ("README.md.jinja", "\n{{ 1 / 0 }}", "README.md.jinja, line 2: division"),
        ("group.py.jinja", "{% include 'x' %}", "line 1: there is no template x"),
        ("group.py.jinja", "{# #}\nx = 1\ndef (:", "line 3: line 2 of its output"),
        ("group.py.jinja", "return {{ 1 }}", "line 1 of its output.*: return 1"),
    ],
)
def test_a_bad_template_is_named(api, tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        overridden(api, tmp_path, {name: text})


def test_a_missing_folder_is_named(api, tmp_path):
    with pytest.raises(InputError, match="gone: there is no such folder"):
        render(api, Target("pets", templates=tmp_path / "gone"))


def test_defaults_apply_and_give_way(api, tmp_path, server, clock):
    defaults = {
        "retry": runtime.Retry(1, delays=[7], budget=math.inf),
        "rate_limit": runtime.RateLimit("2/m", concurrency=4),
        "routes": {404: runtime.RETRY, "500-599": runtime.FAIL},
    }
    target = Target("with_defaults", "clientsmith_runtime", defaults=defaults)
    write_files(tmp_path / target.package, render(api, target))
    package = import_from(tmp_path, target.package)
    assert_black_clean(package)
    assert_passes("ruff", "check", "--select", "E,F,I,RUF", folder_of(package))
    assert_passes("mypy", "--strict", folder_of(package))

    server.answer(reply({}, status=404))
    with package.Client(base_url=server.url) as client:
        assert client.pets.get_pet.raw(1).attempts == 2
    assert clock.sleeps == [7]
    with package.Client(base_url=server.url, retry=None) as client:
        assert client.pets.get_pet.raw(1).attempts == 1
    assert clock.sleeps == [7, 53]  # the limiter is the first client's


@pytest.mark.parametrize(
    ("given", "version"),
    [("v1.02-beta", "1.2"), ("2024-01-31", "2024.1.31"), ("latest", "0"), ("٣", "0")],
)
def test_any_version_and_title_make_a_valid_project(tmp_path, given, version):
    info = {"title": 'A "b"\\\n\x7f😀', "version": given}
    api = api_of(tmp_path, {"info": info, "paths": {}})
    text = pyproject_text(api, Target("_My_api", "clientsmith_runtime"))
    project = tomllib.loads(text)["project"]
    assert (project["name"], project["version"]) == ("my-api", version)
    assert project["description"] == 'A client for A "b"\\ 😀'
    assert project["dependencies"][0].startswith("clientsmith>=")


@pytest.mark.parametrize("shared", [None, "our_runtime"])
def test_a_client_builds_as_a_wheel_and_imports_from_it(api, tmp_path, shared):
    target = Target("pets", shared)
    write_files(tmp_path / "pets", render(api, target) | {"clientsmith.json": "{}"})
    write_files(tmp_path / "our_runtime", runtime_files())
    own = {"pyproject.toml": pyproject_text(api, target), ".gitignore": "*.json\n"}
    write_files(tmp_path, own)
    assert_passes("build", "--no-isolation", cwd=tmp_path)

    [wheel] = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        facts = archive.read("pets-1.dist-info/METADATA").decode()
    assert {"pets/py.typed", "pets/clientsmith.json"} <= names
    assert ("our_runtime/client.py" in names) == bool(shared)
    assert "Requires-Dist: httpx" in facts and "Dist: clientsmith" not in facts
    program = (
        f"import sys; sys.path.insert(0, {str(wheel)!r}); import pets;"
        "print(pets.Client().pets.get_pet.__name__, pets.__file__)"
    )
    shown = subprocess.check_output([sys.executable, "-Ic", program], text=True)
    assert shown.startswith(f"get_pet {wheel}")
