"""The corpus command notices each thing that it is there to notice."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith import ir, pipeline, spec
from clientsmith.diagnostics import Diagnostics
from clientsmith.manifest import Manifest
from tests.benchmarks import corpus
from tests.benchmarks.untyped import survey
from tests.models.support import STRING, array, obj, ref, returning, with_schemas
from tests.support.clients import write_spec

pytestmark = pytest.mark.slow

PETS = with_schemas(Pet=obj(name=STRING, owner=obj(name=STRING), note={})) | {
    "paths": {"/pets": {"get": returning(array(ref("Pet")))}}
}


def run(*arguments):
    command = [sys.executable, "-m", "tests.benchmarks.corpus", *map(str, arguments)]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def test_a_sound_and_a_broken_spec(tmp_path):
    write_spec(tmp_path, PETS)
    done = run(tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == [
        *("whole: 1 of 1", "mypy: 1 of 1", "black: 1 of 1"),
        "left as Any: 0 of 6 typed schemas (0.000%)",
    ]
    (tmp_path / "broken.json").write_text("{}")
    done = run(tmp_path, "--skip", "mypy")
    assert done.returncode == 1
    assert "broken.json:" in done.stdout
    assert "whole: 1 of 2" in done.stdout


@pytest.mark.parametrize("tool", corpus.TOOLS)
def test_a_complaint_is_laid_on_its_own_client(tmp_path, tool):
    sources = {"client_1": "x = 1\n", "client_10": "def f( x ): pass\n"}
    for package, source in sources.items():
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text(source)
    assert list(corpus.complaints(tool, list(sources), tmp_path)) == ["client_10"]


def test_a_lost_type_counts_with_all_that_it_held(tmp_path):
    path = str(write_spec(tmp_path, PETS))
    api, _ = pipeline.read_api(pipeline.Job(spec=path, out=tmp_path), Manifest())
    pet = api.definitions["schemas/Pet"]
    fields = (pet.fields[0], ir.Field("owner", ir.Scalar.ANY))
    definitions = {"schemas/Pet": dataclasses.replace(pet, fields=fields)}
    worse = dataclasses.replace(api, definitions=definitions)
    owner = "#/components/schemas/Pet/properties/owner"
    _, lost = survey(spec.load(path, Diagnostics()), worse)
    assert lost == {owner, f"{owner}/properties/name"}
