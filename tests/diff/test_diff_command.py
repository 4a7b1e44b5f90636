import json
import shutil
from pathlib import Path

import pytest

from tests.diff.versions import GET, GONE, SCHEMAS, generated, report, version
from tests.support.clients import cli, write_spec
from tests.support.server import Reply

pytestmark = pytest.mark.slow

SECOND = version({f"{SCHEMAS} Pet properties tag": GONE, f"{GET} deprecated": True})


@pytest.fixture
def client(first, tmp_path):
    return Path(shutil.copytree(first, tmp_path / "pets"))


def test_the_three_formats(first, tmp_path):
    def printed(*flags):
        result = cli("diff", first, write_spec(tmp_path, SECOND), *flags)
        assert result.exit_code == 1
        return result.stdout

    assert printed() == (
        "Breaking changes (1)\n  Pet.tag: removed\n\n"
        "Other changes (1)\n  pets.get_pet: deprecated\n"
    )
    assert printed("--format", "markdown").startswith(
        "## Breaking changes (1)\n\n| Where | Change |\n| --- | --- |\n"
        "| `Pet.tag` | `removed` |\n\n## Other changes (1)\n"
    )
    data = json.loads(printed("--format", "json"))
    assert (data["format"], len(data["changes"])) == (1, 2)
    assert data["changes"][0] == {
        "breaking": True,
        "scope": "model",
        "subject": "Pet.tag",
        "message": "removed",
        "also": [],
    }


def test_nothing_is_left_after_regenerating(client, tmp_path):
    generated(tmp_path, SECOND)
    result = cli("diff", client, tmp_path / "spec.yaml")
    assert (result.exit_code, result.stdout) == (0, "No changes for callers.\n")


def test_a_specs_text_stays_text(first, tmp_path):
    name = "a|`b`\x1b[2J\n# c"
    edit = {"components securitySchemes x": {"type": "http", "scheme": "basic"}}
    spec = version(edit)
    schemes = spec["components"]["securitySchemes"]
    schemes[name] = schemes.pop("x")
    path = write_spec(tmp_path, spec)
    text, markdown, data = (
        cli("diff", first, path, "--format", form).stdout
        for form in ("text", "markdown", "json")
    )
    assert text.splitlines()[1:] == [r"  Client: new security scheme a|`b`\x1b[2J\n# c"]
    assert markdown.splitlines()[4:] == [
        r"| `Client` | `` new security scheme a\|`b`\x1b[2J\n# c `` |"
    ]
    assert json.loads(data)["changes"][0]["message"] == f"new security scheme {name}"


def test_the_client_is_neither_run_nor_written(client, tmp_path):
    for path in client.rglob("*.py"):
        text = path.read_bytes() + b"raise SystemExit(9)\n"
        path.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))

    def state():
        return {path: path.stat().st_mtime_ns for path in client.rglob("*")}

    before = state()
    assert report(client, tmp_path, SECOND) == [
        "!Pet.tag: removed",
        "pets.get_pet: deprecated",
    ]
    assert state() == before


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("models/pet.py", None, "it is missing"),
        ("models/pet.py", b"<<<<<<< HEAD\n", "line 1"),
        ("models/pet.py", b"", "it lacks 'Pet'"),
        ("api/pets/get_pet.py", b"OPERATION = 1\n", "line 1"),
        ("client.py", b"\xff\xfe", "cannot be read"),
    ],
)
def test_a_damaged_client_is_bad_input(client, tmp_path, path, text, cause):
    (client / path).unlink()
    if text is not None:
        (client / path).write_bytes(text)
    result = cli("diff", client, write_spec(tmp_path, SECOND))
    assert (result.exit_code, result.stdout) == (2, "")
    assert str(client / path) in result.stderr
    assert cause in result.stderr


def test_bad_arguments(first, tmp_path):
    spec = write_spec(tmp_path, SECOND)
    for arguments, cause in [
        ([tmp_path / "none", spec], "not a generated client"),
        ([spec, first], "not a generated client"),
        ([first, tmp_path / "none.yaml"], "none.yaml"),
        ([first], "Give SPEC"),
    ]:
        result = cli("diff", *arguments)
        assert result.exit_code == 2
        assert cause in result.stderr


def test_filters_and_overlays_apply(first, tmp_path):
    action = {"target": "$.components.schemas.Pet.properties.age", "remove": True}
    overlay = tmp_path / "fix.json"
    head = {"overlay": "1.0.0", "info": {"title": "Fix", "version": "1"}}
    overlay.write_text(json.dumps(head | {"actions": [action]}))
    flags = ["--overlay", overlay, "--exclude-operation", "createPet"]
    assert report(first, tmp_path, version({}), *flags) == [
        "!pets.create_pet: removed",
        "!NewPet: removed",
        "!Pet.age: removed",
    ]


def project(folder, **settings):
    data = {
        "format": 1,
        "out": ".",
        "apis": {"pets": {"spec": "spec.yaml", **settings}},
    }
    (folder / "clientsmith.yaml").write_text(json.dumps(data))


def test_the_project_file_applies(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(tmp_path, version({}))
    project(tmp_path, operations={"getPet": {"name": "pets.find"}}, rate_limit="5/s")
    lines = [
        "!pets.get_pet: renamed to pets.find",
        "Client: default rate_limit: not set -> RateLimit('5/s')",
    ]
    result = cli("diff", "pets")
    assert result.exit_code == 1
    assert all(line.lstrip("!") in result.stdout for line in lines)
    (tmp_path / "next").mkdir()
    later = version({f"{SCHEMAS} Pet properties tag": GONE})
    assert report(client, tmp_path / "next", later) == [
        lines[0],
        "!Pet.tag: removed",
        lines[1],
    ]


def test_the_projects_headers_stay_with_its_host(
    client, tmp_path, monkeypatch, server, other_server
):
    monkeypatch.chdir(tmp_path)
    project(tmp_path, spec=f"{server.url}/v1.json", headers={"X-Key": "secret"})
    for each in (server, other_server):
        each.answer(Reply(200, write_spec(tmp_path, version({})).read_bytes()))
        assert cli("diff", client, f"{each.url}/v2.json").exit_code == 0
    assert server.last.headers["X-Key"] == "secret"
    assert "X-Key" not in other_server.last.headers
