"""What Jedi and the type checkers make of a client, with flat and nested groups."""

import subprocess
import sys

import jedi
import pytest

from tests.editors.language_server import pyright_on
from tests.support.nested import generate_nested

pytestmark = pytest.mark.slow

HEAD = """\
from typing import assert_type
from shop import AsyncClient, Client, models
from shop.api.chat import get as module
from shop.api.chat.get import get
async def use(client: Client, later: AsyncClient) -> None:
"""
ENDPOINTS = [
    "client.chat.get",
    "client.chat.chat.list",
    "later.checkout.sessions.type",
    "later.checkout.sessions.items.list",
]
ARGUMENTS = {
    "client.chat.get(": ["id", "words"],
    "later.checkout.sessions.get(": ["id", "words"],
    "client.checkout.sessions.get.raw(": ["id", "words"],
    "later.chat.get.stream(": ["id", "words"],
    "client.chat.chat.list(": ["words", "cursor"],
    "client.checkout.sessions.items.list.paginate(": ["words", "cursor"],
    "later.checkout.sessions.list.paginate(": ["words", "cursor"],
    "get(": ["id", "words"],
}
MEMBERS = {
    "client.checkout.": "sessions",
    "client.chat.get('1').": "title",
    "client.checkout.sessions.list().data[0].": "title",
    "(await later.checkout.sessions.get('1')).": "title",
    "client.chat.get.raw('1').": "status",
    "client.chat.get.raw('1').data.": "title",
    "(await later.chat.chat.list.raw()).data.": "next_cursor",
    "for row in client.chat.chat.list.paginate(): row.": "title",
    "for row in client.chat.chat.list.paginate().resume('').limit(): row.": "title",
    "async for row in later.chat.chat.list.paginate(): row.": "title",
    "client.execute(get('1')).": "title",
    "client.with_options().chat.get('1').": "title",
    "Client.from_env().chat.get('1').": "title",
    "with Client() as made: made.chat.get('1').": "title",
    "async with AsyncClient() as made: (await made.chat.get('1')).": "title",
}
TYPED = [
    "assert_type(client.checkout.sessions.dict('1'), models.Row)",
    "assert_type(await later.checkout.sessions.type('1'), models.Row)",
    "assert_type(client.checkout.sessions.set.raw('1').data, models.Row | None)",
    "assert_type(next(client.chat.chat.list.paginate(words=['a'])), models.Row)",
    "assert_type(await anext(later.checkout.sessions.items.list.paginate()), models.Row)",
    "assert_type(client.with_options().chat.list.get('1'), models.Row)",
    "assert_type(client.execute(get('1')), models.Row)",
    "assert_type(client.execute(module.get('1')), models.Row)",
]
REJECTED = [
    "client.checkout.sesions.get('1')",
    "client.checkout.sessions.gt('1')",
    "client.checkout.sessions.get(1)",
    "await later.chat.chat.list(wrds=[])",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editors")
    assert generate_nested(folder / "shop").exit_code == 0
    return folder


def program(lines):
    return HEAD + "\n".join(f"    {line}" for line in lines)


def script(folder, line):
    project = jedi.Project(folder)
    return jedi.Script(program([line]), path=folder / "program.py", project=project)


def function_of(folder, endpoint):
    """The file of an endpoint's function, and the line of its `def`."""
    path = folder.joinpath("shop/api", *endpoint.split(".")[1:]).with_suffix(".py")
    starts = [line[:4] for line in path.read_text().splitlines()]
    return path, starts.index("def ") + 1


def test_jedi_goes_to_the_function(folder):
    for endpoint in ENDPOINTS:
        found = script(folder, endpoint).goto(follow_imports=True)
        places = [(each.module_path, each.line) for each in found]
        assert places == [function_of(folder, endpoint)]


@pytest.mark.parametrize(("line", "names"), ARGUMENTS.items())
def test_jedi_completes_arguments(folder, line, names):
    [signature] = script(folder, line).get_signatures()
    assert [each.name for each in signature.params] == names
    assert "words=" in [each.name for each in script(folder, line + "wor").complete()]


@pytest.mark.parametrize(("line", "member"), MEMBERS.items())
def test_jedi_completes_results(folder, line, member):
    found = {each.name for each in script(folder, line).complete()}
    assert member in found
    assert "cr_await" not in found


def test_pyright_goes_to_the_function_and_completes_arguments(folder):
    path, first = folder / "asked.py", HEAD.count("\n") + 1
    calls = [f"{line})" for line in ARGUMENTS]
    path.write_text(program([*ENDPOINTS, *calls]))
    with pyright_on(path) as ask:
        for number, endpoint in enumerate(ENDPOINTS, first):
            file, line = function_of(folder, endpoint)
            [found] = ask("definition", number, len(endpoint) + 3)
            assert found["uri"] == file.as_uri()
            assert found["range"]["start"]["line"] + 1 == line
            assert "words:" in str(ask("hover", number, len(endpoint) + 3))
        for number, line in enumerate(ARGUMENTS, first + len(ENDPOINTS)):
            items = ask("completion", number, len(line) + 4)["items"]
            assert "words=" in [item["label"] for item in items]


@pytest.mark.parametrize("checker", [["mypy", "--strict"], ["pyright"]], ids=str)
def test_a_type_checker_knows_nested_groups(folder, checker):
    (folder / "checked.py").write_text(program([*TYPED, *REJECTED]))
    files = ["checked.py", "shop/api", "shop/_runtime/for_jedi.py"]
    command = [sys.executable, "-m", *checker, *files]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    errors = [line for line in output.splitlines() if " error: " in line]
    places = {line.partition("checked.py:")[2].partition(":")[0] for line in errors}
    first = HEAD.count("\n") + len(TYPED) + 1
    assert places == {str(first + index) for index in range(len(REJECTED))}, output
