"""Every Python example in the manual runs, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith.cli import COMMANDS, main
from tests.support.clients import import_from
from tests.support.environment import python_path
from tests.support.server import Reply

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
RECIPES = {f"recipes/{page.name}": page for page in ROOT.glob("docs/recipes/*.md")}
SAMPLE_ORIGIN = "http://127.0.0.1:8321"
# These need more than the sample server, so each has a test of its own.
RUN_ELSEWHERE = {
    "auth.md": "docs/test_auth_examples.py",
    "aws.md": "live/test_aws.py",
    "resilience.md": "docs/test_connection_examples.py",
    "connection.md": "docs/test_connection_examples.py",
    "bodies.md": "docs/test_manual.py",
    "testing.md": "runtime/testing/test_fake.py",
    "workers.md": "live/test_workers.py",
    "polling.md": "polling/test_generating.py",
    "dlt.md": "live/test_dlt.py",
}


def blocks(name, language):
    text = PAGES[name].read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(command, folder, **options):
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def origin():
    with import_from(ROOT / "samples", "bookshop_server").serve() as url:
        yield url.removesuffix("/v1")


@pytest.fixture
def samples(tmp_path, origin):
    """A copy of samples/ that names this test's own server."""
    folder = shutil.copytree(
        ROOT / "samples",
        tmp_path / "samples",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for path in (folder / "bookshop/client.py", folder / "bookshop.openapi.yaml"):
        text = path.read_text(encoding="utf-8")
        assert SAMPLE_ORIGIN in text
        path.write_text(text.replace(SAMPLE_ORIGIN, origin), encoding="utf-8")
    return folder


EXAMPLES = [
    pytest.param(example, id=f"{name}-{number}")
    for name in sorted(PAGES.keys() - RUN_ELSEWHERE.keys())
    for number, example in enumerate(blocks(name, "python"), 1)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_runs(example, samples, origin):
    if "OPERATION = " in example:  # an excerpt from the sample client
        modules = samples.glob("bookshop/api/*/*.py")
        assert any(example in module.read_text(encoding="utf-8") for module in modules)
    else:
        (samples / "example.py").write_text(
            example.replace(SAMPLE_ORIGIN, origin), encoding="utf-8"
        )
        run(
            [sys.executable, "example.py"],
            samples,
            env=os.environ | python_path("project"),
        )


@pytest.mark.parametrize("name", RUN_ELSEWHERE)
def test_the_other_pages_have_a_test(name):
    assert f'{name}"' in (ROOT / "tests" / RUN_ELSEWHERE[name]).read_text(
        encoding="utf-8"
    )


def test_the_example_of_streams(server, tmp_path):
    events = Reply(
        200, b"event: done\ndata: 2\n\n", {"Content-Type": "text/event-stream"}
    )
    server.answer(Reply(200, b"a,b\n"), Reply(204), events)
    [example] = blocks("bodies.md", "python")
    program = example.replace("https://files.example.com", server.url)
    assert run([sys.executable, "-c", program], tmp_path) == "4 4\ndone 2\n"
    assert b'filename="2024.csv"' in server.requests[1].body


def test_the_tutorials_commands(samples):
    _, *after_installing = blocks("tutorial.md", "sh")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(after_installing)
    output = run(["sh", "-ec", script], samples.parent, env=os.environ | {"PATH": path})
    assert "Middlemarch" in output
    assert (samples.parent / "catalog.sqlite").stat().st_size
    assert re.search(r"(?m)^products +[1-9].* complete$", output)


def prose(page):
    """A page's text without its blocks of code."""
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    found = []
    for heading in re.findall(r"(?m)^#{1,6} +(.*?)[ #]*$", prose(page)):
        text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", heading)
        slug = stem = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        repeats = 0
        while slug in found:
            repeats += 1
            slug = f"{stem}-{repeats}"
        found.append(slug)
    return found


def broken_links(page):
    broken = []
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        has_headings = anchor and target.suffix == ".md"
        if not target.exists() or (has_headings and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("name", sorted(PAGES | RECIPES))
def test_links_lead_somewhere(name):
    assert broken_links((PAGES | RECIPES)[name]) == []


def test_the_link_check_follows_githubs_rule_for_anchors(tmp_path):
    page = tmp_path / "page.md"
    headings = "# AWS's `--full` run_id\n## [A](page.md), b\n## A b\n```\n# Code\n```\n"
    good = ["#awss---full-run_id", "page.md#a-b", "#a-b-1"]
    bad = ["#code", "#A-b", "page.md#a-b-2", "other.md", "other.md#a-b"]
    links = " ".join(f"[text]({link})" for link in good + bad)
    page.write_text(headings + links, encoding="utf-8")
    assert broken_links(page) == bad


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    unlisted = [name for name in PAGES | RECIPES if f"docs/{name}" not in readme]
    assert unlisted == ["README.md"]


@pytest.mark.parametrize("name", sorted(RECIPES))
def test_every_recipe_has_a_test(name):
    tests = [path.read_text("utf-8") for path in ROOT.glob("tests/*/test_recipes.py")]
    assert f'Recipe("{RECIPES[name].name}"' in "".join(tests)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_reference(name):
    page = PAGES[
        {"call": "extract.md", "extract": "extract.md", "sync": "sync.md"}.get(
            name, "cli.md"
        )
    ]
    text = page.read_text(encoding="utf-8")
    options = [o for p in main.get_command(None, name).params for o in p.opts]
    assert [o for o in options if o.startswith("--") and o not in text] == []
