import itertools
import os

import pytest

from tests.extract.support import SPEC
from tests.support.clients import cli, write_spec

_serial = itertools.count()


def _client(folder, *flags):
    out = folder / f"pets_{next(_serial)}"
    result = cli("generate", write_spec(folder, SPEC), "--out", out, *flags)
    assert result.exit_code == 0, result.output
    return out


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """The folder of a client with its own copy of the runtime."""
    return _client(tmp_path_factory.mktemp("own"))


@pytest.fixture(scope="session", params=["own", "installed", "sibling"])
def any_pets(request, pets, tmp_path_factory):
    if request.param == "own":
        return pets
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "installed":
        return _client(folder, "--runtime", "clientsmith_runtime")
    write_spec(folder, SPEC)
    project = "format: 1\nout: pet_clients\napis: {pets_shared: {spec: spec.yaml}}\n"
    (folder / "clientsmith.yaml").write_text(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        result = cli("generate")
    assert result.exit_code == 0, result.output
    return folder / "pet_clients" / "pets_shared"


@pytest.fixture(autouse=True)
def _a_clean_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CLIENTSMITH_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def run(pets, server):
    """A command on the pets client, which must end with the given exit code."""

    def run(command, *arguments, code=0, client=pets):
        is_url = arguments[0] in ("GET", "POST")
        target = arguments if is_url else (client, *arguments)
        result = cli(command, *target, "--base-url", server.url)
        assert result.exit_code == code, result.output
        return result

    return run
