import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith import project
from tests.cli.folders import contents
from tests.project.support import api, get, obj, parameter
from tests.support.clients import write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

SAMPLE = Path(__file__).parents[2] / "samples" / "project"
FIXTURES = Path(__file__).parent / "fixtures"
SPEC = api(
    {
        "/pets": get("listPets", obj("a"), parameters=[parameter("from")]),
        "/pets/top": get("topPet") | {"put": get("setTop")["get"]},
    }
)
HEAD = "format: 1\nout: clients\nruntime: clientsmith_runtime\napis:\n"
PETS = HEAD + "  pets:\n    spec: spec.yaml\n"


def configure(text):
    write_spec(Path(), SPEC)
    Path("clientsmith.yaml").write_text(text, "utf-8")


def python(*arguments, **options):
    command = [sys.executable, "-W", "error", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_sample_is_fresh(home):
    result = home.run("generate", "--project", SAMPLE / "clientsmith.yaml", "--check")
    assert result.stdout.count("up to date") == 2


@pytest.mark.parametrize("on_path", [False, True])
def test_clients_share_one_copy_of_the_runtime(home, server, other_server, on_path):
    shutil.copytree(SAMPLE / "specs", "specs")
    text = (SAMPLE / "clientsmith.yaml").read_text()
    Path("clientsmith.yaml").write_text(text.replace("\nruntime:", "\n# runtime:"))
    home.run("generate")
    assert len(list(Path("clients").rglob("retry.py"))) == 1
    program = (SAMPLE / "report.py").read_text()
    if on_path:
        program = program.replace("from clients import", "import")
    program = f"import {'' if on_path else 'clients.'}orders.testing\n{program}"
    orders = [{"id": 1, "placedAt": "2030-01-31T12:00:00Z"}, {"id": 2, "parcel": "A"}]
    server.answer(
        reply({"orders": orders, "resume": "x"}),
        reply({"orders": [{"id": 3, "parcel": "B"}]}),
    )
    other_server.answer(reply({"state": "underway"}), Reply(404))
    urls = server.url, other_server.url
    done = python("-c", program, *urls, cwd="clients" if on_path else ".")
    assert done.stdout == "1 2030-01-31 12:00:00+00:00 not shipped\n2 None underway\n"
    assert done.stderr == "A server answered 404\n"


def test_an_edit_to_the_shared_runtime_stops_every_client(home):
    configure(PETS.replace("runtime: clientsmith_runtime\n", ""))
    home.run("generate")
    Path("clients/_clientsmith_runtime/policies/retry.py").write_text("mine")
    assert "edited: " in home.run("generate", "--check", exit_code=1).stdout
    assert "retry.py" in home.run("generate", exit_code=2).stderr


def test_defaults_reach_the_client(home, server):
    configure(PETS + "    retry: {retries: 2, delays: [0]}\n    routes: {418: retry}\n")
    home.run("generate")
    server.answer(Reply(418), Reply(418), Reply(418), reply("late"))
    program = f"import pets; pets.Client(base_url={server.url!r}).pets.top_pet()"
    assert "3 attempts" in python("-c", program, cwd="clients").stderr


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("10/s", "RateLimit('10/s')"),
        ("[10/s, 99/h]", "RateLimit('10/s', '99/h')"),
        ("{rates: 10/s, concurrency: 4}", "RateLimit('10/s', concurrency=4)"),
    ],
)
def test_the_forms_of_a_rate_limit(home, given, read):
    configure(f"{PETS}    rate_limit: {given}\n")
    assert repr(project.job_for(Path("clients/pets")).defaults["rate_limit"]) == read
    assert project.job_for(Path("clients/other")) is None


def test_only_the_named_apis_are_built_and_a_failure_writes_nothing(home):
    configure(PETS + "  shops: {spec: gone.yaml}\n")
    assert "shops: gone.yaml" in home.run("generate", exit_code=2).stderr
    assert not Path("clients").exists()
    assert "did you mean 'pets'" in home.run("generate", "pet", exit_code=2).stderr
    home.run("generate", "pets")
    assert [path.name for path in Path("clients").iterdir()] == ["pets"]


def test_paths_start_from_the_file(home, monkeypatch):
    Path("ours/templates").mkdir(parents=True)
    Path("ours/templates/README.md.jinja").write_text("Ours.\n")
    configure(PETS + "    templates: ours\\templates\n")
    monkeypatch.chdir("ours")
    home.run("generate", "--project", "../clientsmith.yaml")
    assert Path("../clients/pets/README.md").read_text() == "Ours.\n"


def test_a_configured_name_wins_over_a_pinned_one(home):
    configure(PETS)
    home.run("generate")
    configure(
        PETS
        + "    operations: {listPets: {name: all}, get /pets/top: {name: best.one}}"
    )
    home.run("generate")
    names = home.operations("clients/pets")
    assert (names["GET /pets"], names["GET /pets/top"]) == ("pets.all", "best.one")
    assert not Path("clients/pets/api/pets/list_pets.py").exists()

    configure(PETS + "    operations: {topPet: {name: pets.all}}")
    said = home.run("generate", exit_code=2).stderr
    assert "line 7: pets.all is the name of GET /pets;" in said


def test_pagination_can_be_switched_off(home):
    paged = {"x-clientsmith-pagination": {"style": "page", "param": "from"}}
    for setting, style in (("null", "page"), ("false", None)):
        configure(f"{PETS}    operations: {{all: {{pagination: {setting}}}}}")
        write_spec(
            Path(), api({"/pets": get("all", parameters=[parameter("from")], **paged)})
        )
        home.run("generate")
        found = home.manifest("clients/pets")["operations"]["GET /pets"]["pagination"]
        assert (found and found["style"]) == style


MISTAKES = {
    "overlay: [a.yaml]": "unknown key 'overlay'; did you mean 'overlays'?",
    "spec: other.yaml": "the key 'spec' is repeated",
    "include: {tag: a}": "did you mean 'tags'?",
    "include: [pets]": "include must be a mapping",
    "exclude: {tags: [pet]}": "no tag matches 'pet'; did you mean 'pets'?",
    "operations: {listPet: {name: a}}": "no operation 'listPet'; did you mean 'listPets'?",
    "operations: {topPet: {nmae: a}}": "did you mean 'name'?",
    "operations: {topPet: {name: getTop}}": "use 'get_top'",
    "operations: {topPet: {name: class}}": "use 'class_'",
    "operations: {topPet: {name: close.a}}": "use 'close_'",
    "operations: {topPet: {name: ../a}}": "cannot be a name",
    "operations: {topPet: {}, GET /pets/top: {}}": "is already set",
    "operations: {topPet: {pagination: {style: page, parm: a}}}": "did you mean 'param'?",
    "operations: {topPet: {pagination: true}}": "style must be one of",
    "operations: {setTop: {pagination: {style: page, param: a}}}": "cannot be paged",
    "retry: {retrys: 1}": "did you mean 'retries'?",
    "retry: {retries: many}": "must be a whole number",
    "rate_limit: 10": "cannot read '10'",
    "routes: {404: SKPI}": "did you mean 'SKIP'?",
    "routes: {40: SKIP}": "cannot read the key 40",
    "strict: maybe": "true or false",
    "headers: {A: '${CLIENTSMITH_UNSET}'}": "CLIENTSMITH_UNSET is not set",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_explained_with_its_line(home, line):
    configure(f"{PETS}    {line}\n")
    said = home.run("generate", exit_code=2).stderr
    assert "clientsmith.yaml, line 7: " in said
    assert MISTAKES[line] in said
    assert not Path("clients").exists()


def test_an_unknown_key_of_a_style_has_its_own_line(home):
    lines = ["operations:", "  topPet:", "    pagination:"]
    lines += ["      style: page", "      parm: from"]
    configure(PETS + "".join(f"    {line}\n" for line in lines))
    said = home.run("generate", exit_code=2).stderr
    assert "line 11: pagination: the style page has no 'parm'" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs the key 'format'"),
        (HEAD, "needs the key 'apis'"),
        (
            PETS.replace("format: 1", "format: 2\nnew: 1"),
            "line 1: format 2 needs a newer",
        ),
        (
            PETS.replace("pets:", "pet-shop:"),
            "line 5: an API's name is its import name",
        ),
        (PETS + "  Pets: {spec: spec.yaml}", "only in case"),
        (PETS.replace("    spec", "\tspec"), "line 6"),
        (PETS.replace("spec.yaml", "@spec.yaml"), "quote text that starts with @"),
        (PETS.replace("out: ", "out:\xa0"), "no-break spaces"),
    ],
)
def test_a_file_that_cannot_be_used(home, text, message):
    configure(text)
    assert message in home.run("generate", exit_code=2).stderr


def test_the_two_forms_of_the_command_do_not_mix(home):
    assert "clientsmith init" in home.run("generate", exit_code=2).stderr
    configure(PETS)
    for arguments in (["spec.yaml"], ["--include-tag", "a"], ["--out", "a"]):
        assert "--out" in home.run("generate", *arguments, exit_code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(home, encoding):
    configure("")
    text = PETS + "    strict: maybe\n"
    Path("clientsmith.yaml").write_text(text, encoding, newline="\r\n")
    assert "line 7: strict" in home.run("generate", exit_code=2).stderr


def test_init_starts_a_project_and_never_overwrites_one(home):
    Path("my specs #1").mkdir()
    spec = write_spec(Path("my specs #1").absolute(), SPEC)
    home.run("init", spec)
    written = Path("clientsmith.yaml").read_text()
    assert str(Path.cwd()) not in written
    home.run("generate")
    assert "GET /pets" in home.operations("clients/test")
    assert "  shop:\n" in home.run("init", spec, "--name", "shop", exit_code=2).stderr
    assert Path("clientsmith.yaml").read_text() == written


def test_secrets_come_from_the_environment_and_stay_there(home, server, monkeypatch):
    spec = json.loads(write_spec(Path(), SPEC).read_text())
    server.answer(reply(spec), reply(spec))
    url = f"{server.url}/api.json?token=SECRET"
    said = home.run("init", url, "--header", "X-Key: SECRET").stdout
    assert "Set TEST_SPEC_URL and TEST_X_KEY" in said
    monkeypatch.setenv("TEST_SPEC_URL", url)
    monkeypatch.setenv("TEST_X_KEY", "SECRET2\n")
    assert "SECRET" not in home.run("generate").output
    assert server.last.headers["X-Key"] == "SECRET2"
    assert not any(
        b"SECRET" in v
        for k, v in contents(Path()).items()
        if "_runtime/" not in k and "README" not in k
    )


def test_files_of_format_1_still_open(home):
    """Never change these fixtures: users have files like them."""
    shutil.copytree(FIXTURES / "format-1", ".", dirs_exist_ok=True)
    before = home.manifest("clients/pets")
    home.run("generate")
    after = home.manifest("clients/pets")
    assert after["operations"]["GET /pets"]["name"] == "animals.old_name"
    for section in ("operations", "models"):
        for key, entry in before[section].items():
            kept = ("name", "arguments", "module", "fields")
            assert [after[section][key].get(k) for k in kept] == [
                entry.get(k) for k in kept
            ]


def test_inspect_takes_an_api_with_its_settings(home):
    configure(
        PETS + "    operations: {listPets: {name: all, pagination: {style: link}}}"
    )
    first = json.loads(home.run("inspect", "pets", "--json").stdout)["operations"][0]
    assert (first["name"], first["pagination"]) == ("pets.all", {"style": "link"})
    assert "did you mean 'pets'" in home.run("inspect", "pet", exit_code=2).stderr
