"""A database that an earlier version left half-way goes on without a full read."""

import sqlite3
from contextlib import closing
from pathlib import Path

import httpx

import clientsmith
from tests.support.clients import import_from
from tests.support.server import Seen
from tests.sync.shop import NOTES, ORDERS

# It has one complete run of seven orders. Then all were renamed, and the next run failed
# after its first page. API stands for the API's name.
STORED = Path(__file__).with_name("format1.sql")


def sync_at_a_fixed_address(project, targets):
    """The state's digest covers the base URL, so a server's own port will not do."""

    def answer(request):
        targets.append(request.url.raw_path.decode())
        found = project.shop.answer(Seen("GET", targets[-1], {}, b""))
        return httpx.Response(found.status, headers=found.headers, content=found.body)

    package = import_from(project.client.parent, project.api)
    transport = httpx.MockTransport(answer)
    with package.Client(base_url="http://shop.test", transport=transport) as client:
        clientsmith.sync(to=project.place.address, client=client)


def test_format_1_goes_on(project, shop, place):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(7)
    for number in range(7):
        shop.put(number, name="renamed")
    with closing(sqlite3.connect(place.address)) as database:
        database.executescript(STORED.read_text().replace('"API"', f'"{project.api}"'))
    targets = []
    sync_at_a_fixed_address(project, targets)
    assert targets[0] == "/orders?since=2026-01-01T00%3A02%3A05Z&after=2"
    shop.check_orders(place), shop.check_notes(place)
