"""Nights of `sync` on Kinto, with the streams that `--discover` finds in its spec."""

import secrets
import time

import httpx
import pytest

from tests.live.discovered import Discovered, changes, three_places
from tests.live.kinto_server import Collection, Kinto
from tests.support.waiting import wait_until
from tests.sync.places import Place

BUCKETS = "GET /buckets"
COLLECTIONS = "GET /buckets/{bucket_id}/collections"
RECORDS = "GET /buckets/{bucket_id}/collections/{collection_id}/records"


@pytest.fixture
def own(kinto, monkeypatch):
    """Kinto as a new user sees it, which is without the buckets of other tests."""
    login = f"user-{secrets.token_hex(6)}", secrets.token_hex(12)
    monkeypatch.setenv("KINTO_CLIENT_USERNAME", login[0])
    monkeypatch.setenv("KINTO_CLIENT_PASSWORD", login[1])
    with httpx.Client(auth=login, trust_env=False, timeout=60) as http:
        yield Kinto(kinto.url, *login, http)


@pytest.fixture(scope="module")
def project(kinto, kinto_client_package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovered")
    return Discovered(folder, kinto_client_package, kinto.spec_url)


class Records:
    """Changes records, and remembers what the server has answered."""

    def __init__(self):
        self.rows = {}

    def add(self, collection, numbers):
        # The same ids are in each collection, so a key holds only under its parent.
        rows = [{"id": f"r{n}", "title": f"Note {n}", "tags": [n]} for n in numbers]
        for row in collection.add(rows):
            self.rows[collection.bucket, collection.name, row["id"]] = row

    def update(self, collection, name, **fields):
        row = collection.update(name, **fields)
        self.rows[collection.bucket, collection.name, name] = row

    def delete(self, collection, name):
        collection.delete(name)
        del self.rows[collection.bucket, collection.name, name]

    def forget(self, collection):
        place = collection.bucket, collection.name
        self.rows = {key: row for key, row in self.rows.items() if key[:2] != place}

    def check(self, place, table):
        key = "_input_bucket_id, _input_collection_id, id"
        found = place.run(f"SELECT {key}, title, last_modified FROM {table}")
        assert sorted(found) == sorted(
            (*key, row["title"], row["last_modified"]) for key, row in self.rows.items()
        )
        tags = place.run(
            f"SELECT {key}, value FROM {table}_tags t"
            f" LEFT JOIN {table} r ON r._row = t._parent_row"
        )
        assert sorted(tags) == sorted(
            (*key, tag) for key, row in self.rows.items() for tag in row["tags"]
        )


def test_tombstones_night_after_night(own, project, postgres, tmp_path):
    notes, quiet = own.create_collection(), own.create_collection()
    drafts, records = Collection(own, notes.bucket, "drafts"), Records()
    own.send("PUT", drafts.path.removesuffix("/records"))
    for collection, count in ((notes, 25), (quiet, 12), (drafts, 3)):
        records.add(collection, range(count))
    # A watermark is held up to two seconds before the server's clock.
    newest = time.time()
    places, table = three_places(tmp_path, postgres), project.names[RECORDS]
    wait_until(lambda: time.time() > newest + 2)
    for place in places:
        reports = project.sync(place)
        records.check(place, table)
        assert changes(reports[table]) == (40, 0, 0)

    records.update(notes, "r1", title="Edited", tags=[7, 8], stars=5)
    records.delete(notes, "r2")
    records.delete(notes, "r3"), records.add(notes, [3])
    records.add(notes, [30, 31]), records.delete(notes, "r31")
    own.send("DELETE", drafts.path.removesuffix("/records"))
    records.forget(drafts)
    for place in places:
        reports = project.sync(place)
        records.check(place, table)
        assert place.run(f"SELECT id, stars FROM {table} WHERE stars > 0") == [
            ("r1", 5)
        ]
        assert changes(reports[project.names[COLLECTIONS]]) == (0, 0, 1)
        assert changes(reports[table]) == (1, 2, 4)
        assert (reports[table]["fetched"], reports[table]["requests"]) == (5, 2)
        assert [text for each in reports.values() for text in each["warnings"]] == []


def test_a_full_run_drops_a_bucket_whose_tombstone_is_hidden(own, project, tmp_path):
    kept, lost, records = own.create_collection(), own.create_collection(), Records()
    records.add(kept, range(2)), records.add(lost, range(3))
    place = Place(tmp_path / "kinto.sqlite")
    project.sync(place)
    # The right to see a bucket ends with it, and so the user sees no tombstone either.
    own.send("DELETE", f"/buckets/{lost.bucket}")
    records.forget(lost)
    reports = project.sync(place, "--full")
    assert changes(reports[project.names[BUCKETS]]) == (0, 0, 1)
    records.check(place, project.names[RECORDS])
