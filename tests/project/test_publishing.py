"""A distribution's metadata, from the command line and from the project file."""

import tomllib
from pathlib import Path

import pytest

from clientsmith.job import Job
from tests.project.support import api, get
from tests.support.clients import write_spec
from tests.support.server import reply

SPEC = api({"/pets": get("listPets")})
PROJECT = """\
format: 1
out: clients
runtime: {runtime}
apis:
  cats: {{spec: spec.yaml, publish: {{name: Acme.Cats}}}}
  dogs: {{spec: spec.yaml}}
  pets:
    spec: spec.yaml
    publish:
      {line}
"""


def generate_project(home, line, runtime="clientsmith_runtime", exit_code=0):
    write_spec(Path(), SPEC)
    Path("clientsmith.yaml").write_text(PROJECT.format(line=line, runtime=runtime))
    return home.run("generate", exit_code=exit_code)


def metadata(path):
    return tomllib.loads(Path(path).read_text("utf-8"))["project"]


def test_the_command_line_gives_the_metadata(home):
    flags = ["--dist-name", "Acme_Pets", "--dist-version", "1.10", "--pyproject"]
    flags += ["--dist-description", 'Our "pets" é', "--dist-license", "MIT OR 0BSD"]
    home.generate(SPEC, *flags, "--dist-url", "Bug Tracker=https://a.test/?a=b")
    expected = {
        "name": "Acme_Pets",
        "version": "1.10",
        "description": 'Our "pets" é',
        "license": "MIT OR 0BSD",
        "urls": {"Bug Tracker": "https://a.test/?a=b"},
    }
    assert expected.items() <= metadata("pyproject.toml").items()


@pytest.mark.parametrize(
    ("flags", "version", "agent"),
    [
        (["--pyproject"], "1", "clientsmith"),
        (["--dist-name", "acme", "--dist-version", "1.10"], "1.10", "acme/1.10"),
    ],
)
def test_the_version_and_the_user_agent(generate, server, mode, flags, version, agent):
    package = generate(SPEC, *flags)
    assert package.__version__ == version
    server.answer(reply("a"), reply("a"))
    for headers in ({}, {"user-agent": "mine"}):
        mode.client(package, base_url=server.url, headers=headers).pets.list_pets()
    assert [seen.headers["User-Agent"] for seen in server.requests] == [agent, "mine"]


def test_a_login_has_the_user_agent_too(generate, server):
    package = generate(SPEC, "--dist-name", "acme")
    server.answer(reply({"access_token": "t"}), reply("a"))
    login = package.auth.OAuth2ClientCredentials("i", "s", token_url=f"{server.url}/t")
    with package.Client(base_url=server.url, auth=login) as client:
        client.pets.list_pets()
    assert [seen.headers["User-Agent"] for seen in server.requests] == ["acme/1"] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dist-version", "1.0\n"], "is not a version"),
        (["--dist-url", "https://a.test/?a=b"], "write it as LABEL=URL"),
        (["--dist-license", "MIT"], "--dist-license goes with --pyproject"),
    ],
)
def test_a_bad_option_is_refused(home, flags, message):
    assert message in home.generate(SPEC, *flags, exit_code=2).stderr


def test_the_project_file_gives_the_metadata_as_written(home):
    generate_project(home, "version: 1.10")
    found = metadata("clients/pets/pyproject.toml")
    assert (found["name"], found["version"]) == ("pets", "1.10")
    assert not {"license", "urls"} & found.keys()
    assert "from pets import" in Path("clients/pets/README.md").read_text()
    assert "from clients.dogs import" in Path("clients/dogs/README.md").read_text()
    assert not Path("clients/dogs/pyproject.toml").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("name: my pets", "line 10: 'my pets' cannot be a distribution's name"),
        ("name: HTTPX", "line 10: 'HTTPX' is a package that clients need"),
        ("name: acme-cats", "line 9: cats is already published as acme-cats"),
        ("version: latest", "line 10: 'latest' is not a version"),
        ("license: Apache 2", "line 10: 'Apache 2' is not an SPDX licence"),
        ("licence: MIT", "line 10: unknown key 'licence'; did you mean 'license'"),
        (r'description: "a\nb"', "line 10: a distribution's description must be one"),
        ("urls: {Home: a.test}", "line 10: Home must be a URL"),
        ("urls: {Home: 'https://me:SECRET@a.test'}", "line 10: the URL of Home has a"),
    ],
)
def test_a_bad_value_is_refused_with_its_line(home, line, message):
    said = generate_project(home, line, exit_code=2).stderr
    assert message in said and "SECRET" not in said


def test_a_runtime_that_a_wheel_cannot_hold_is_refused(home):
    said = generate_project(home, "name: a", "ours.runtime", exit_code=2).stderr
    assert "line 5: a wheel could not find the runtime ours.runtime" in said


@pytest.mark.parametrize(
    ("out", "project", "module"),
    [
        ("clients/pets", None, "pets"),
        ("src/app/pets", None, "app.pets"),
        ("pets", ".", "pets"),
        ("src/lib/clients/pets", ".", "lib.clients.pets"),
        ("src/app/clients/pets", "src/app", "app.clients.pets"),
        ("our-clients/all/pets", ".", "pets"),
        ("../pets", ".", "pets"),
    ],
)
def test_the_name_that_a_readme_imports(home, out, project, module):
    Path("src/app").mkdir(parents=True)
    Path("src/app/__init__.py").touch()
    folder = project and Path(project)
    assert Job(spec="", out=Path(out), project_folder=folder).module == module
