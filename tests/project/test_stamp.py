import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith import pipeline, stamp
from tests.project.support import api, get, obj
from tests.support.clients import write_spec
from tests.support.server import reply

pytestmark = pytest.mark.slow

SPEC = api({"/pets": get("all", {"$ref": "pet.json"})})
FLAGS = ["--overlay", "fix.yaml", "--templates", "templates", "--pyproject"]


@pytest.fixture
def builds(home, monkeypatch):
    """The builds after a first one."""
    Path("pet.json").write_text(json.dumps(obj(price={"type": "money"})))
    Path("fix.yaml").write_text("overlay: 1.0.0\nactions: []\n")
    Path("templates").mkdir()
    Path("templates/README.md.jinja").write_text("Ours.\n")
    home.generate(SPEC, *FLAGS)
    made, build = [], pipeline.build
    monkeypatch.setattr(
        pipeline, "build", lambda *given: made.append(1) or build(*given)
    )
    return made


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_an_unchanged_client_is_not_built_and_says_the_same(home, builds, cache, flags):
    quick = home.generate(None, *FLAGS, *flags)
    assert not builds
    shutil.rmtree(cache)
    full = home.generate(None, *FLAGS, *flags)
    assert builds
    assert (quick.stdout, quick.stderr) == (full.stdout, full.stderr)
    assert "money" in quick.stderr


def test_it_imports_no_stage(home, builds):
    options = ["--out", "pets", "--runtime", "clientsmith_runtime", *FLAGS]
    command = [sys.executable, "-Ximporttime", "-m", "clientsmith", "generate"]
    for _ in range(2):  # the first sees another sys.path than this process does
        done = subprocess.run(
            [*command, "spec.yaml", *options], capture_output=True, text=True
        )
    assert "up to date" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "clientsmith.stamp" in imported
    assert not imported & {"clientsmith.pipeline", "httpx", "pydantic", "yaml"}


@pytest.mark.parametrize(
    ("name", "exit_code"),
    [
        ("spec.yaml", 0),
        ("pet.json", 0),
        ("fix.yaml", 0),
        ("templates/README.md.jinja", 1),
        ("pyproject.toml", 1),
        ("pets/clientsmith.json", 1),
        ("pets/client.py", 1),
    ],
)
def test_any_changed_file_is_noticed(home, builds, name, exit_code):
    with Path(name).open("a") as file:
        file.write("\n")
    home.generate(None, *FLAGS, "--check", exit_code=exit_code)
    assert builds


def test_a_deleted_file_is_written_again(home, builds):
    before = home.files()
    (home.out / "client.py").unlink()
    home.generate(None, *FLAGS)
    assert home.files() == before


def test_other_options_are_noticed(home, builds):
    home.generate(None, *FLAGS, "--strict", exit_code=1)


def test_another_version_of_a_dependency_is_noticed(home, builds, monkeypatch):
    Path("site/black-99.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend("site")
    home.generate(None, *FLAGS)
    assert builds


def test_a_change_to_the_generator_is_noticed(home, builds, monkeypatch):
    Path("stage").mkdir()
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(stamp, "_OWN_PACKAGES", ["stage"])
    for text in ("a = 1", "a = 1", "a = 2"):
        Path("stage/__init__.py").write_text(text)
        home.generate(None, *FLAGS)
    assert len(builds) == 2


def test_a_link_that_leads_to_another_folder_is_noticed(home):
    for version in ("one", "two"):
        Path(version).mkdir()
        Path(version, "pet.json").write_text(json.dumps(obj(version)))
        Path("spec.yaml").unlink(missing_ok=True)
        Path("spec.yaml").symlink_to(write_spec(Path(version), SPEC))
        home.generate()
        assert list(home.models().values()) == [{version}]


def test_a_url_is_always_fetched(home, server):
    write_spec(Path(), api({"/pets": get("all", {"$ref": f"{server.url}/pet.json"})}))
    for field in ("one", "two"):
        server.answer(reply(obj(field)))
        home.generate(None, "--allow-ref", server.url)
        assert list(home.models().values()) == [{field}]


@pytest.mark.parametrize("damage", ["emptied", "altered", "a folder", "no folder"])
def test_a_broken_cache_does_no_harm(home, builds, cache, damage):
    (path,) = cache.iterdir()
    text = path.read_bytes()
    path.unlink()
    if damage == "a folder":
        path.mkdir()
    elif damage == "no folder":
        cache.rmdir()
        cache.touch()
    else:
        path.write_bytes(text.replace(b"1 op", b"9 op") if damage == "altered" else b"")
    assert "up to date: 1 operation," in home.generate(None, *FLAGS).stdout
    assert builds
