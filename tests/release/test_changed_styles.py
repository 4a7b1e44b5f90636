"""What a release began goes on in its own style, after the client's style has changed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.extract.support import column, tables, write_lines
from tests.support.clients import cli, write_spec
from tests.support.environment import python_path
from tests.support.releases import ROOT, only_early_releases, python
from tests.support.server import Server, reply

pytestmark = pytest.mark.slow

IDS = list(range(7))
CURSOR = {"style": "cursor", "param": "after", "cursor": "next", "items": "data"}
OFFSET = {"style": "offset", "param": "skip", "items": "others"}
LINK = {"style": "link", "items": "others"}
OLD = {"/pet/search": CURSOR, "/gained": False, "/detail": CURSOR, "/same": CURSOR}
NEW = OLD | {
    "/pet/search": OFFSET,
    "/gained": OFFSET,
    "/detail": CURSOR | {"total": "total"},
}
EACH = ["--each", "in.jsonl"]
# For each extract: its operation, its table, its other options and the ids to expect.
EXTRACTS = {
    "changed.jsonl": ("/pet/search", "changed", [], IDS),
    "changed.sqlite": ("/pet/search", "pets", [], IDS),
    "each.jsonl": ("/pet/search", "each", EACH, IDS * 2),
    "each.sqlite": ("/pet/search", "pets", EACH, IDS * 2),
    "detail.sqlite": ("/detail", "detail", [], IDS),
    "gained.jsonl": ("/gained", "gained", [*EACH, "--items", "data"], [0, 1] * 2),
}
BEGIN = """
import json, sys
from clientsmith.cli import main
for arguments in json.loads(sys.argv[1]):
    main(arguments, standalone_mode=False)
"""
PAGER = """
import sys
sys.path.insert(0, "")
from clients import shop
pager = shop.Client(base_url=sys.argv[1]).t.search.paginate()
"""
TODAY = python_path(*(ROOT / name for name in ("generator", "runtime", "templates")))


def spec(styles):
    def rows(name):
        return {"type": "array", "items": {"$ref": f"#/components/schemas/{name}"}}

    fields = {"data": rows("Pet"), "others": rows("Other"), "next": {}, "total": {}}
    content = {"application/json": {"schema": {"type": "object", "properties": fields}}}
    operation = {
        "tags": ["t"],
        "parameters": [
            {"name": name, "in": "query", "schema": {}}
            for name in ("after", "skip", "kind")
        ],
        "responses": {"200": {"description": "", "content": content}},
    }
    paths = {
        path: {
            "get": operation
            | {"operationId": Path(path).name, "x-clientsmith-pagination": style}
        }
        for path, style in styles.items()
    }
    schemas = {
        name: {"type": "object", "properties": {"id": {"type": "integer"}, name: {}}}
        for name in ("Pet", "Other")
    }
    return {"paths": paths, "components": {"schemas": schemas}}


def answer(seen):
    """The two lists differ, so that the rows show which style read them."""
    start = int(seen.query.get("after", seen.query.get("skip", 0)))
    page = IDS[start : start + 2]
    return reply(
        {
            "data": [{"id": number} for number in page],
            "others": [{"id": number + 100} for number in page],
            "next": str(start + 2) if start + 2 < len(IDS) else None,
        }
    )


def command(name, url):
    path, _, flags, _ = EXTRACTS[name]
    target = ["clients/shop", f"GET {path}", "--base-url", url]
    return ["extract", *target, "--to", name, *flags]


def regenerate(folder, styles, *flags):
    write_spec(folder, spec(styles))
    result = cli("generate", "--project", folder / "clientsmith.yaml", *flags)
    assert result.exit_code == 0, result.output


def run_today(folder, *commands):
    """A new process, because this one cannot import a second `clients.shop`."""
    python("-c", BEGIN, json.dumps(commands), cwd=folder, **TODAY)


def ids(folder, name):
    return column(tables(folder / name)[EXTRACTS[name][1]], "id")


@pytest.fixture(scope="module")
def url():
    with Server() as server:
        server.answer(answer)
        yield server.url


@pytest.fixture(scope="module")
def begun(release, url, tmp_path_factory):
    """A project on a shared runtime, with a checkpoint and extracts that a release stopped."""
    folder = tmp_path_factory.mktemp("begun")
    write_spec(folder, spec(OLD))
    project = "format: 1\nout: clients\napis: {shop: {spec: spec.yaml}}\n"
    (folder / "clientsmith.yaml").write_text(project)
    write_lines(folder / "in.jsonl", [{"kind": "a"}, {"kind": "b"}])
    stopped = [[*command(name, url), "--limit", "3"] for name in EXTRACTS]
    release.python("-c", BEGIN, json.dumps([["generate"], *stopped]), cwd=folder)
    stop = "[next(pager) for _ in range(3)]; print(pager.checkpoint)"
    checkpoint = release.python("-c", PAGER + stop, url, cwd=folder)
    (folder / "checkpoint").write_text(checkpoint)
    return folder


@pytest.fixture
def project(begun, tmp_path):
    return shutil.copytree(begun, tmp_path / "project")


@pytest.fixture(scope="module")
def changed(begun, tmp_path_factory):
    """That project, regenerated without a change, and then with two."""
    folder = shutil.copytree(begun, tmp_path_factory.mktemp("changed") / "project")
    for styles in (OLD, NEW | {"/pet/search": LINK}, NEW):
        regenerate(folder, styles)
    return folder


def test_a_checkpoint_resumes_in_its_style(changed, url):
    checkpoint = (changed / "checkpoint").read_text()
    rest = "print([pet.id for pet in pager.resume(sys.argv[2])], next(pager).id)"
    printed = python("-c", PAGER + rest, url, checkpoint, cwd=changed, **TODAY)
    assert printed == f"{IDS[3:]} 100\n"


def test_stopped_extracts_resume_in_their_styles(changed, url, tmp_path):
    folder = shutil.copytree(changed, tmp_path / "project")
    resumed = [[*command(name, url), "--resume"] for name in EXTRACTS]
    run_today(folder, *([*each, "--limit", "4"] for each in resumed))
    # The states now hold their styles, so they no longer need the manifest's.
    shutil.rmtree(folder / "clients")
    regenerate(folder, dict.fromkeys(OLD, LINK))
    run_today(folder, *resumed)
    assert {name: ids(folder, name) for name in EXTRACTS} == {
        name: expected for name, (*_, expected) in EXTRACTS.items()
    }
    assert list(tables(folder / "changed.sqlite")) == ["pets"]


@only_early_releases
def test_only_a_style_that_checkpoints_need_is_in_the_code(changed):
    texts = {p.stem: p.read_text() for p in changed.glob("clients/shop/api/t/*.py")}
    assert [name for name in texts if "earlier" in texts[name]] == ["search"]
    assert "this style.\n    earlier_pagination=paging.Cursor(" in texts["search"]
    manifest = json.loads((changed / "clients/shop/clientsmith.json").read_bytes())
    assert manifest["format"] == 3
    earlier = {
        k: v.get("earlier_pagination") for k, v in manifest["operations"].items()
    }
    assert earlier == {
        "GET /pet/search": CURSOR,
        "GET /detail": CURSOR,
        "GET /same": "same",
        "GET /gained": None,
    }
    regenerate(changed, NEW, "--check")


@only_early_releases
def test_an_earlier_style_outlives_a_filter_but_not_its_own_return(project):
    file, module = (
        project / "clientsmith.yaml",
        project / "clients/shop/api/t/search.py",
    )
    whole = file.read_text()
    file.write_text(whole.replace("}}", ", exclude: {paths: [/pet/search]}}}"))
    regenerate(project, NEW)
    assert not module.exists()
    file.write_text(whole)
    regenerate(project, NEW)
    assert "earlier_pagination" in module.read_text()
    regenerate(project, OLD)
    assert "earlier_pagination" not in module.read_text()


@only_early_releases
def test_without_the_manifest_the_refusal_says_how_to_go_on(project, url):
    shutil.rmtree(project / "clients")
    regenerate(project, NEW)
    resumed = [*command("changed.jsonl", url), "--resume"]
    with pytest.raises(AssertionError, match="give that one with --pagination"):
        run_today(project, resumed)
    run_today(project, [*resumed, "--pagination", json.dumps(CURSOR)])
    assert ids(project, "changed.jsonl") == IDS
