"""Whatever a spec calls things, the client imports, and sends the spec's spelling."""

import json
import operator

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import clientsmith_runtime
from clientsmith.names import DEVICE_FILES
from tests.benchmarks.corpus import load_everything
from tests.render.support import (
    assert_black_clean,
    assert_passes,
    folder_of,
    named_everywhere,
)
from tests.support.server import reply

pytestmark = pytest.mark.slow

HARD = {
    "case": "pet Pet PET pet_ _pet petId pet_id pet-id PetID",
    "keywords": "class None True import async match type self cls lambda __init__",
    "symbols": "+1 -1 1 $ * @type a.b ../x a/b 2fa % ~",
    "foreign": "größe 名前 İ ß ſ ﬁ fi ١ 😀 µ \u202e \0",  # noqa: RUF001
    "pydantic": "model_config model_fields copy json schema dict Config to_dict mro",
    "imports": "Field Any Call Operation Path Query Body Model Literal Annotated dt",
    "more imports": "TypeAlias Mapping Sequence JsonObject RawBody Tagged ABSENT",
    "dicts": "Required TypedDict Typed ListLike UUID Everything_Dict dicts Timedelta",
    "builtins": "list dict str int float bool bytes builtins object property",
    "ours": "forward endpoint OPERATION TYPE_CHECKING annotations Mode Group body",
    "package": "models api client auth _runtime import_on_first_use Client raw",
    "windows": "con CON nul aux com1 LPT1 prn",
    "long": f"{'a' * 300} {'a' * 301} {'名' * 120} {'Word' * 70}",
}


def check_names(package, names):
    load_everything(package.__name__)
    assert_black_clean(package)
    folder = folder_of(package)
    manifest = json.loads((folder / "clientsmith.json").read_bytes())
    assert len(manifest["operations"]) == 2 * len(names)
    files = [name.casefold() for name in manifest["files"]]
    assert len(set(files)) == len(files)
    for step in (step for name in files for step in name.split("/")):
        assert step.removesuffix(".py") not in DEVICE_FILES
        assert len(step.encode()) < 100
    classes = [model["name"] for model in manifest["models"].values()]
    assert len(set(classes)) == len(classes) > len(names)
    everything = manifest["models"]["schemas/Everything"]
    fields = {everything["fields"][name]: {} for name in names}
    built = getattr(package.models, everything["name"])(**fields)
    assert built.to_dict() == {name: {} for name in names}
    return manifest["operations"]


@pytest.mark.parametrize("kind", HARD)
def test_hard_names(generate, server, kind):
    names = HARD[kind].split(" ")
    package = generate(named_everywhere(names))
    operations = check_names(package, names)
    server.answer(reply({}))
    with package.Client(base_url=server.url) as client:
        for key, entry in operations.items():
            operator.attrgetter(entry["name"])(client)()
            assert f"{server.last.method} {server.last.path}" == key
        entry = operations["PUT /p0"]
        sent = {name: str(n) for n, name in enumerate(names)}
        arguments = {entry["arguments"][f"query:{k}"]: v for k, v in sent.items()}
        operator.attrgetter(entry["name"])(client)(**arguments)
        assert server.last.query == sent


def test_no_group_hides_a_member_of_the_client(generate):
    members = {*dir(clientsmith_runtime.Client), *dir(clientsmith_runtime.AsyncClient)}
    names = sorted(name for name in members if name[0] != "_")
    package = generate(named_everywhere(names))
    with package.Client(base_url="http://127.0.0.1") as client:
        for name in names:
            assert isinstance(getattr(client, f"{name}_"), clientsmith_runtime.Group)


@pytest.mark.parametrize("edition", ["1", "2"])
def test_hard_names_pass_mypy(generate, edition):
    names = list(dict.fromkeys(" ".join(HARD.values()).split(" ")))
    package = generate(named_everywhere(names), "--edition", edition)
    load_everything(package.__name__)
    folder = folder_of(package)
    assert_passes("mypy", "--strict", folder.name, cwd=folder.parent)


@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.lists(
        st.text(max_size=12) | st.text("aAbB_-1 ", max_size=4),
        min_size=4,
        max_size=6,
        unique=True,
    )
)
def test_any_names(generate, names):
    check_names(generate(named_everywhere(names)), names)
