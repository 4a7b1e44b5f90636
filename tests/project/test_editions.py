"""Choosing an edition, and moving a client from one to another."""

import json
import sys
from pathlib import Path

import pytest

from tests.extract.support import lines, paged, write_lines
from tests.project.support import NUMBER, api, get, obj, parameter
from tests.support.clients import import_from, write_spec

pytestmark = pytest.mark.slow

STYLE = {"style": "cursor", "param": "after", "cursor": "next", "items": "data"}
PAGE = obj("next", data={"type": "array", "items": obj(id=NUMBER)})
FILTERS = [parameter("after"), parameter("kind"), parameter("shop", "path")]
LISTING = get("listPets", PAGE, parameters=FILTERS, tags=["pets"])
LISTING["get"]["x-clientsmith-pagination"] = STYLE
SPEC = api({"/shops/{shop}/pets": LISTING, "/toys": get("getToys", obj("name"))})
KEY = "GET /shops/{shop}/pets"
ROWS = [{"id": number} for number in range(6)]
PROJECT = "format: 1\nout: .\nruntime: clientsmith_runtime\napis:\n  pets:\n    spec: spec.yaml\n"


@pytest.fixture(autouse=True)
def _a_fresh_import():
    forget()
    yield
    forget()


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] == "pets"]:
        del sys.modules[name]


def write_manifest(home, data):
    (home.out / "clientsmith.json").write_text(json.dumps(data, indent=2))


@pytest.fixture
def old(home):
    """A client of edition 1, with pinned names that no edition would choose."""
    home.generate(SPEC)
    data = home.manifest()
    data["operations"][KEY]["name"] = "legacy.fetch"
    data["operations"][KEY]["arguments"] |= {"query:kind": "sort", "path:shop": "store"}
    entry = next(e for e in data["models"].values() if "next" in e.get("fields", ()))
    entry["name"], entry["fields"]["next"] = "OldPage", "following"
    write_manifest(home, data)
    home.generate()
    return home


def test_only_a_first_generation_without_an_edition_mentions_it(home):
    said = [
        line for line in home.generate(SPEC).output.splitlines() if "dition" in line
    ]
    assert len(said) == 1
    assert "--edition 2" in said[0]
    assert home.manifest()["edition"] == 1
    assert "dition" not in home.generate(api({"/toys": get("getToys")})).output
    home.out = Path("other")
    assert "dition" not in home.generate(SPEC, "--edition", "1").output


def test_the_manifest_remembers_the_edition(home):
    assert "dition" not in home.generate(SPEC, "--edition", "2").output
    before = home.files()
    home.generate()
    assert home.manifest()["edition"] == 2
    assert home.files() == before
    assert "No changes" in home.run("diff", "pets", "spec.yaml").stdout


def test_init_writes_the_latest_edition_unless_a_client_has_another(home):
    project = Path("clientsmith.yaml")
    home.generate(SPEC)
    for flags, number in [
        (["--name", "fresh"], 2),
        (["--name", "fresh", "--edition", "1"], 1),
        (["--name", "pets"], 1),
    ]:
        home.run("init", "spec.yaml", "--out", ".", *flags)
        assert f"edition: {number}" in project.read_text()
        project.unlink()


def test_the_project_file_names_an_edition(home):
    write_spec(Path(), SPEC)
    Path("clientsmith.yaml").write_text(PROJECT + "    edition: 2\n")
    home.run("generate")
    assert home.manifest()["edition"] == 2
    for bad in ("3", "two", "true", "[2]"):
        Path("clientsmith.yaml").write_text(PROJECT + f"    edition: {bad}\n")
        assert "line 7" in home.run("generate", exit_code=2).stderr


@pytest.mark.parametrize(
    "command", [["generate", "--out", "pets"], ["init"], ["inspect"], ["diff", "pets"]]
)
def test_each_command_refuses_an_unknown_edition(home, command):
    result = home.run(*command, "spec.yaml", "--edition", "3", exit_code=2)
    assert "'--edition': 3 is not in the range" in result.stderr


def test_inspect_shows_the_names_of_the_edition_asked_for(old):
    Path("clientsmith.yaml").write_text(PROJECT)
    assert "legacy.fetch" in old.run("inspect", "pets").stdout
    assert "legacy.fetch" not in old.run("inspect", "pets", "--edition", "2").stdout


@pytest.mark.parametrize("number", [1, 2])
def test_a_manifest_of_an_earlier_format_is_of_edition_1(old, number):
    data = old.manifest() | {"format": number}
    del data["edition"]
    write_manifest(old, data)
    old.generate()
    assert (old.manifest()["edition"], old.operations()[KEY]) == (1, "legacy.fetch")


def test_a_manifest_with_an_unknown_edition_or_with_two_is_refused(old):
    path = old.out / "clientsmith.json"
    text, line = path.read_text(), '  "edition": {},\n'.format
    conflict = f"<<<<<<< ours\n{line(1)}=======\n{line(2)}>>>>>>> theirs\n"
    for edit, problem in (line(9), "no edition 9"), (conflict, "both edition 1 and 2"):
        path.write_text(text.replace(line(1), edit))
        assert problem in old.generate(None, "--force", exit_code=2).stderr


def test_diff_lists_each_rename_of_a_move(old):
    command = ["diff", "pets", "spec.yaml", "--edition", "2", "--format"]
    text, table, data = (
        old.run(*command, form, exit_code=1).stdout
        for form in ("text", "markdown", "json")
    )
    old.generate(None, "--edition", "2")
    name = old.operations()[KEY]
    page = next(model for model, fields in old.models().items() if "next" in fields)
    changes = json.loads(data)["changes"]
    renamed = {c["renamed"]["from"]: c["renamed"]["to"] for c in changes}
    assert renamed.items() >= {
        ("legacy", "pets"),
        ("legacy.fetch", name),
        ("sort", "kind"),
        ("store", "shop"),
        ("OldPage", page),
        ("following", "next"),
    }
    assert f"legacy.fetch: renamed to {name}\n" in text
    assert f"| `OldPage` | `renamed to {page}` |" in table


def test_diff_warns_where_an_old_name_passes_to_another_operation(home):
    home.generate(SPEC, "--edition", "2")
    data, names = home.manifest(), home.operations()
    for entry, name in zip(
        data["operations"].values(), [*names.values()][::-1], strict=True
    ):
        entry["name"] = name
    write_manifest(home, data | {"edition": 1})
    home.generate()
    text = home.run("diff", "pets", "spec.yaml", "--edition", "2", exit_code=1).stdout
    assert text.count("another operation now has its old name") == 2
    assert "Breaking changes (2)" in text


def test_a_move_says_so_once_and_leaves_no_old_file(old):
    note = old.generate(None, "--edition", "2").stderr
    assert "moved the client from edition 1 to 2: " in note
    assert "2 arguments" in note
    assert "moved" not in old.generate().output
    moved = old.files()
    assert not (old.out / "api/legacy").exists()
    old.out = Path("fresh/pets")
    old.generate(None, "--edition", "2")
    fresh = old.files()
    del moved["clientsmith.json"], fresh["clientsmith.json"]
    assert moved == fresh


def test_a_checkpoint_resumes_after_a_move(old, server):
    server.answer(paged(ROWS))
    with import_from(Path.cwd(), "pets").Client(base_url=server.url) as client:
        pager = client.legacy.fetch.paginate("1", sort="cat").limit(items=3)
        assert len(list(pager)) == 3
    old.generate(None, "--edition", "2")
    forget()
    with import_from(Path.cwd(), "pets").Client(base_url=server.url) as client:
        listing = getattr(client.pets, old.operations()[KEY].removeprefix("pets."))
        rest = listing.paginate("1", kind="cat").resume(pager.checkpoint)
        assert [row.id for row in rest] == [3, 4, 5]


def extract(home, server, *flags, exit_code=0):
    forget()
    target = ["--to", "rows.jsonl", "--resume", "--base-url", server.url]
    return home.run("extract", "pets", KEY, *target, *flags, exit_code=exit_code)


def test_an_extract_resumes_after_a_move(old, server):
    server.answer(paged(ROWS))
    extract(old, server, "--param", "store=1", "--param", "sort=cat", "--limit", 3)
    old.generate(None, "--edition", "2")
    old.generate(api(SPEC["paths"] | {"/more": get("more")}))
    extract(old, server, "--param", "shop=1", "--param", "kind=dog", exit_code=2)
    extract(old, server, "--param", "shop=1", "--param", "kind=cat", "--limit", 4)
    extract(old, server, "--param", "shop=1", "--param", "kind=cat")
    assert lines(Path("rows.jsonl")) == ROWS


def test_an_extract_whose_records_fill_a_renamed_parameter_is_refused(old, server):
    server.answer(paged(ROWS))
    each = ["--each", write_lines(Path("shops.jsonl"), [{"shop": "1", "sort": "cat"}])]
    extract(old, server, *each, "--limit", 3)
    old.generate(None, "--edition", "2")
    refusal = extract(old, server, *each, exit_code=2).stderr
    assert "The records fill kind, shop, which had another name" in refusal
    extract(old, server, *each, "--overwrite", "--limit", 3)
    extract(old, server, *each)
    assert len(lines(Path("rows.jsonl"))) == len(ROWS)


def test_an_extract_is_refused_if_its_argument_now_means_another(home, server):
    home.generate(SPEC)
    data = home.manifest()
    data["operations"][KEY]["arguments"] |= {"query:kind": "shop", "path:shop": "kind"}
    write_manifest(home, data)
    home.generate()
    server.answer(paged(ROWS))
    flags = ["--param", "shop=1", "--param", "kind=cat"]
    extract(home, server, *flags, "--limit", 3)
    home.generate(None, "--edition", "2")
    extract(home, server, *flags, exit_code=2)
    extract(home, server, "--param", "shop=cat", "--param", "kind=1")
    assert lines(Path("rows.jsonl")) == ROWS
    extract(home, server, *flags, "--overwrite", "--limit", 3)
    extract(home, server, *flags)
