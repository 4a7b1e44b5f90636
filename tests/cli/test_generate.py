import json
import os
import pty
import subprocess
import sys
import textwrap
from contextlib import suppress

import pytest

from tests.cli.folders import contents
from tests.support.clients import cli
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

HEAD = 'openapi: 3.1.0\ninfo: {title: Pets, version: "1"}\n'
PETS = HEAD + """\
components:
  securitySchemes: {token: {type: http, scheme: bearer}}
  schemas:
    Pet: {type: object, properties: {name: {type: string}}}
security: [{token: []}]
paths:
  /pets/{id}:
    get:
      operationId: getPet
      parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
      responses:
        "200":
          description: A pet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
"""
SHOPS = """\
  /shops:
    delete: {operationId: closeShops, responses: {"204": {description: Closed.}}}
"""


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "api.yaml"
    path.write_text(PETS)
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "petstore"


@pytest.fixture
def run(spec, out):
    def run(*flags, exit_code=0):
        result = cli("generate", spec, "--out", out, *flags)
        assert result.exit_code == exit_code, result.output
        return result

    return run


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], text=True, **options)


def test_the_summary_ends_with_a_snippet_that_runs(run, spec, out, server):
    spec.write_text(f"{PETS}{SHOPS}servers: [{{url: '{server.url}/v1'}}]")
    result = run()
    summary, _, snippet = result.stdout.partition("\n")
    assert "2 operations, 1 model, 0 warnings" in summary
    assert result.stderr == ""

    server.answer(reply({"name": "Rex"}))
    done = python("-c", textwrap.dedent(snippet), cwd=out.parent, capture_output=True)
    assert "Rex" in done.stdout, done.stderr
    assert (server.last.method, server.last.path) == ("GET", "/v1/pets/1")
    assert server.last.headers["Authorization"] == "Bearer TOKEN"


def test_the_manifest_names_operations_and_files(run, out):
    run()
    manifest = json.loads((out / "clientsmith.json").read_bytes())
    assert manifest["format"] == 3
    assert manifest["operations"]["GET /pets/{id}"] == {
        "id": "getPet",
        "name": "pets.get_pet",
        "arguments": {"path:id": "id"},
        "pagination": None,
    }
    assert {*manifest["files"], "clientsmith.json"} == set(contents(out))
    assert {"README.md", "py.typed", "api/pets/get_pet.py"} <= set(manifest["files"])


def paged_by(*styles):
    """A spec with one list for each style."""
    lists = (
        f"  /l{number}:\n    get:\n      operationId: list{number}\n      tags: [t]\n"
        f"      x-clientsmith-pagination: {style}\n"
        "      parameters: [{name: p, in: query, schema: {type: integer}}]\n"
        "      responses: {200: {description: Rows, content: {application/json:"
        " {schema: {type: array, items: {type: object}}}}}}\n"
        for number, style in enumerate(styles)
    )
    return f"{HEAD}paths:\n{''.join(lists)}"


def test_a_change_of_style_is_told_once_and_is_no_warning(run, spec):
    link, page = "{style: link}", "{style: page, first: 1, param: p}"
    spec.write_text(paged_by(link, link, link, *["false"] * 5))
    assert run("--strict").stderr == ""
    spec.write_text(paged_by(link, page, "false", *["{style: auto}"] * 5, link))
    assert "note" not in run("--check", exit_code=1).stderr
    assert run("--strict").stderr.splitlines() == [
        f"note: t.list1 now pages by {page}, not {link}",
        f"note: t.list2 no longer has paginate; it was {link}",
        "note: 5 operations gained paginate: t.list3, t.list4, t.list5 and 2 more",
    ]
    assert run("--strict").stderr == ""
    assert run().stderr == ""


def test_warnings_go_to_stderr_and_stop_a_strict_run(run, spec, out):
    spec.write_text(PETS.replace("    get:", "    GET:"))
    assert "method-case" in run("--strict", exit_code=1).stderr
    assert not out.exists()
    result = run()
    assert "method-case" in result.stderr
    assert "method-case" not in result.stdout
    assert "0 warnings" not in result.stdout


def test_a_terminal_shows_progress(spec, out):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "clientsmith", "generate", spec, "--out", out],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "80"},
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        printed = process.stdout.read()
    assert process.returncode == 0
    assert b"Writing the code" in shown
    assert printed.startswith(b"Wrote ")
    assert b"\x1b" not in printed


BAD_SPECS = {
    "missing": (None, "No such file"),
    "empty": ("", "empty"),
    "yaml": (HEAD + "paths:\n\t/pets: {}\n", "line 4"),
    "json": ('{"openapi": "3.1.0",\n "paths": {]}', "line 2"),
    "not openapi": ("name: my-project\n", "OpenAPI"),
    "dangling": (PETS.replace("schemas/Pet", "schemas/Cat"), "/paths/~1pets~1{id}/get"),
    "dangling file": (PETS.replace("#/components", "gone.yaml#"), "gone.yaml"),
}


@pytest.mark.parametrize("kind", BAD_SPECS)
def test_a_bad_spec_is_explained_and_changes_nothing(run, spec, out, kind):
    text, expected = BAD_SPECS[kind]
    run()
    before = contents(out)
    spec.unlink()
    if text is not None:
        spec.write_text(text)

    result = run(exit_code=2)
    assert "api.yaml" in result.stderr
    assert expected in result.stderr
    assert result.stdout == ""
    assert contents(out) == before

    assert cli("generate", spec, "--out", out.with_name("new")).exit_code == 2
    assert not out.with_name("new").exists()


def test_bad_input_shows_no_traceback(tmp_path, out):
    arguments = ["-m", "clientsmith", "generate", "gone.yaml", "--out", out]
    done = python(*arguments, cwd=tmp_path, capture_output=True)
    assert done.returncode == 2
    assert "gone.yaml" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_url_that_fails_is_bad_input(server, out):
    server.answer(Reply(404))
    result = cli("generate", f"{server.url}/api.json", "--out", out)
    assert result.exit_code == 2
    assert f"{server.url}/api.json" in result.stderr
    assert "404" in result.stderr
    assert not out.exists()


@pytest.mark.parametrize("name", ["pet-store", "2pets", "class"])
def test_a_folder_that_cannot_be_imported_is_refused(spec, tmp_path, name):
    result = cli("generate", spec, "--out", tmp_path / name)
    assert result.exit_code == 2
    assert name in result.stderr
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("name", ["client.py", "README.md", "api", "clientsmith.json"])
def test_a_file_in_the_way_stops_the_first_run(run, out, name):
    out.mkdir()
    (out / name).write_bytes(b"mine")
    assert str(out / name) in run(exit_code=2).stderr
    assert contents(out) == {name: b"mine"}


@pytest.mark.parametrize("name", ["api/shops/close_shops.py", "api/shops"])
def test_a_file_in_the_way_stops_a_later_run(run, spec, out, name):
    run()
    (out / name).parent.mkdir(exist_ok=True)
    (out / name).write_text("mine")
    before = contents(out)
    spec.write_text(PETS + SHOPS)
    assert str(out / name) in run(exit_code=2).stderr
    assert contents(out) == before


def test_only_the_generators_own_files_are_deleted(run, spec, out):
    run()
    without_shops = contents(out)
    spec.write_text(PETS + SHOPS)
    run()
    assert (out / "api/shops/close_shops.py").exists()
    mine = {"helpers.py": b"mine", "api/shops/notes.txt": b"mine too"}
    for name, content in mine.items():
        (out / name).write_bytes(content)

    spec.write_text(PETS)
    run()
    assert contents(out) == without_shops | mine


def test_a_removed_group_is_gone_even_after_it_was_imported(run, spec, out):
    program = "import petstore; print(hasattr(petstore.Client(), 'shops'))"
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    for text, expected in ((PETS + SHOPS, "True\n"), (PETS, "False\n")):
        spec.write_text(text)
        run()
        done = python(
            "-c", program, cwd=out.parent, env=environment, capture_output=True
        )
        assert done.stdout == expected, done.stderr


def test_a_manifest_cannot_claim_a_file_outside_the_client(run, spec, out):
    run()
    manifest = json.loads((out / "clientsmith.json").read_bytes())
    manifest["files"]["../api.yaml"] = "0"
    (out / "clientsmith.json").write_text(json.dumps(manifest))
    assert "clientsmith.json" in run(exit_code=2).stderr
    assert spec.read_text() == PETS


def test_nothing_is_deleted_through_a_link(run, spec, out, tmp_path):
    spec.write_text(PETS + SHOPS)
    run()
    moved = (out / "api/shops").rename(tmp_path / "moved")
    (out / "api/shops").symlink_to(moved)
    before = contents(moved)
    spec.write_text(PETS)
    run(exit_code=2)
    assert contents(moved) == before
