"""The committed samples are what the generator writes today, and they run."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith_runtime import Client, paging
from tests.cli.folders import contents
from tests.support.clients import cli, import_from
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "samples"
NAMES = sorted(path.name.split(".")[0] for path in SAMPLES.glob("*.openapi.yaml"))


@pytest.mark.parametrize("name", NAMES)
def test_the_committed_client_is_fresh(name, tmp_path):
    out = tmp_path / name
    out.mkdir()
    shutil.copy(SAMPLES / name / "clientsmith.json", out)
    spec, flags = SAMPLES / f"{name}.openapi.yaml", ["--runtime", "clientsmith_runtime"]
    result = cli("generate", spec, "--out", out, "--strict", *flags)
    assert result.exit_code == 0, result.output
    assert contents(SAMPLES / name) == contents(out), "run `make samples`"


def test_the_demo_runs_without_a_warning():
    command = [sys.executable, "-W", "error", SAMPLES / "bookshop_demo.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for line in (
        "In stock: Kidnapped, 470 minutes",
        "Added: Persuasion, as number 4",
        "Updated: the note is None, the price still 799",
        "Uploaded: a cover of 7 bytes",
        "Refused: 404 not_found.",
        "Fetched at once: Middlemarch, Kidnapped, Flatland",
    ):
        assert line in done.stdout


def test_the_cache_reuses_a_body_until_it_changes():
    command = [sys.executable, "-W", "error", SAMPLES / "bookshop_cache.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "1299 (hits: 0)",
        "1299 (hits: 1)",
        "999 (hits: 1)",
        "999 (hits: 2)",
    ]


def test_the_cache_does_not_hide_a_new_page(server):
    def answer(seen):
        if seen.query:
            return reply([3])
        if seen.headers["If-None-Match"]:
            return Reply(304, headers={"ETag": '"a"'})
        link = {"Link": '<?page=2>; rel="next"'} if len(server.requests) > 1 else {}
        return reply([1, 2], headers={"ETag": '"a"', **link})

    server.answer(answer)
    cache = import_from(SAMPLES, "bookshop_cache").EtagCache()
    with Client(base_url=server.url, middleware=[cache]) as client:
        runs = [list(client.paginate("/items", paging.LinkHeader())) for _ in range(2)]
    assert runs == [[1, 2], [1, 2, 3]]
