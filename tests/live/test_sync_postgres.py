"""The tests that sync passes in every database, and what only PostgreSQL has."""

import pytest

from tests.live.postgres_server import PASSWORD
from tests.support.clients import cli
from tests.sync.fixtures import project, shop, shop_client  # noqa: F401
from tests.sync.places import Place
from tests.sync.shop import WHOLE
from tests.sync.test_chaos import *  # noqa: F403
from tests.sync.test_merging import *  # noqa: F403


@pytest.fixture
def place(postgres):
    return Place(postgres.create_database())


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://tester:wrong-s3cret@127.0.0.1:{port}/postgres",
        "postgresql://tester:{bare}@127.0.0.1:{port}/postgres",
        "postgresql://tester:a@s3cret@127.0.0.1:{port}/postgres",
        "postgresql://tester:s3cret%zz@127.0.0.1:{port}/postgres",
        "postgresql://tester@127.0.0.1:{port}/postgres?password=s3cret",
        "postgresql://tester:s3cret@127.0.0.1:{port}/postgres?nonsense=1",
        "postgresql+psycopg://tester:s3cret@127.0.0.1:{port}/shop.db",
        "host=127.0.0.1 password=s3cret dbname=shop.db",
    ],
)
def test_no_error_shows_the_password(project, postgres, url):  # noqa: F811
    project.write(orders=WHOLE)
    url = url.format(port=postgres.port, bare=PASSWORD)
    for arguments in (["--to", url], [url, "--to", "shop.sqlite"]):
        result = cli("sync", *arguments)
        assert (result.exit_code, "s3cret" in result.output) == (2, False)


def test_a_lost_connection_fails_the_run_and_loses_nothing(
    project, shop, place  # noqa: F811
):
    project.write(orders=WHOLE)
    shop.fill(7)
    end_it = (
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE application_name = 'clientsmith' AND datname = current_database()"
    )
    shop.before = lambda seen: "after=5" in seen.target and place.run(end_it) and None
    assert "s3cret" not in project.run(code=1).output
    shop.before = lambda seen: None
    project.sync()
    shop.check_orders(place)
