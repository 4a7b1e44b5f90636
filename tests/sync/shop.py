"""A shop whose rows a test can change, with its spec and its streams."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

import yaml

from tests.support.clients import cli
from tests.support.server import reply

SPEC = """
paths:
  /orders:
    get:
      x-clientsmith-pagination: {style: cursor, param: after, cursor: next, items: data}
      parameters:
        - {name: after, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
        - {name: day, in: query, schema: {type: string, format: date}}
        - {name: epoch, in: query, schema: {type: integer}}
        - {name: code, in: query, schema: {type: string}}
      responses: &orders
        200:
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  next: {type: [string, "null"]}
  /orders/by-change:
    get:
      x-clientsmith-pagination: {style: offset, param: offset, items: data}
      parameters:
        - {name: offset, in: query, schema: {type: integer}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
      responses: *orders
  /orders/search:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                filter:
                  type: object
                  properties:
                    kind: {type: string}
                    after: {type: string, format: date-time}
      responses: *orders
  /changes:
    get:
      x-clientsmith-pagination:
        {style: cursor, param: after, cursor: next, items: data, has_more: more}
      parameters: [{name: after, in: query, schema: {type: string}}]
      responses: *orders
  /orders/{orderId}/notes:
    get:
      x-clientsmith-pagination: {style: cursor, param: after, cursor: next, items: data}
      parameters:
        - {name: orderId, in: path, required: true, schema: {type: integer}}
        - {name: after, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, format: date-time}}
      responses: *orders
  /orders/{orderId}/notes/{noteId}/likes:
    get:
      parameters:
        - {name: orderId, in: path, required: true, schema: {type: integer}}
        - {name: noteId, in: path, required: true, schema: {type: integer}}
      responses:
        200:
          description: Names
          content: {application/json: {schema: {type: array, items: {type: string}}}}
components:
  schemas:
    Order:
      type: object
      properties:
        id: {type: integer}
        name: {type: string}
        updated: {type: string, format: date-time}
        deleted: {type: boolean}
        day: {type: string, format: date}
        price: {type: string, format: decimal}
        weight: {type: number}
        customer: {type: object, properties: {id: {type: [integer, "null"]}}}
        lines:
          type: array
          items:
            type: object
            properties:
              sku: {type: string}
              tags: {type: array, items: {type: string}}
"""
SINCE = {"field": "updated", "param": "since"}
WHOLE = {"operation": "GET /orders", "key": "id"}
ORDERS = WHOLE | {"incremental": SINCE, "deleted_when": "deleted"}
NOTES = {
    "operation": "GET /orders/{orderId}/notes",
    "parent": {"stream": "orders", "fields": {"orderId": "id"}},
    "key": "id",
}
LIKES = {
    "operation": "GET /orders/{orderId}/notes/{noteId}/likes",
    "parent": {
        "stream": "notes",
        "fields": {"orderId": "_input.orderId", "noteId": "id"},
    },
}
PAGE = 3
START = datetime(2026, 1, 1, tzinfo=UTC)


class Shop:
    """The server's rows and clock. `before` may answer a request in the shop's place."""

    def __init__(self, server):
        self.server, self.now = server, START
        self.orders, self.notes, self.changes = {}, {}, []
        self.before = lambda seen: None
        server.answer(self.answer)

    def tick(self):
        self.now += timedelta(seconds=10)
        return f"{self.now - timedelta(seconds=5):%Y-%m-%dT%H:%M:%SZ}"

    def put(self, number, **fields):
        old = self.orders.get(number, {"id": number, "name": f"order {number}"})
        self.orders[number] = old | fields | {"updated": self.tick()}
        self.changes.append(self.orders[number])

    def fill(self, count):
        for number in range(count):
            self.put(number, lines=[{"sku": f"s{number}", "tags": [f"t{number}"]}])
            self.put_note(number, 1)

    def put_note(self, order, number, **fields):
        notes = self.notes.setdefault(order, {})
        old = notes.get(number, {"id": number, "name": f"note {order}.{number}"})
        notes[number] = old | fields | {"updated": self.tick()}

    def serve_rows(self, *rows, **headers):
        """Answer every request with one page of these rows."""
        self.before = lambda seen: self.page(rows, headers=headers)

    def page(self, rows, headers=None, **more):
        date = {"Date": format_datetime(self.now, usegmt=True)}
        return reply({"data": rows, **more}, headers=date | (headers or {}))

    def answer(self, seen):
        if special := self.before(seen):
            return special
        _, kind, *rest = seen.path.split("/")
        if kind == "changes":
            start = int(seen.query.get("after", 0))
            end = min(start + PAGE, len(self.changes))
            more = end < len(self.changes)
            return self.page(self.changes[start:end], next=str(end), more=more)
        if rest[-1:] == ["likes"]:
            note = self.notes.get(int(rest[0]), {}).get(int(rest[2]))
            return reply(note.get("name", "").split()) if note else reply({}, 404)
        if rest[1:] and not self.is_live(int(rest[0])):
            return reply({}, 404)
        rows = self.notes.get(int(rest[0]), {}) if rest[1:] else self.orders
        since = datetime.fromisoformat(seen.query.get("since", "2000-01-01T00:00Z"))
        rows = [
            r for r in rows.values() if datetime.fromisoformat(r["updated"]) >= since
        ]
        if rest == ["by-change"]:
            offset = int(seen.query.get("offset", 0))
            return self.page(sorted(rows, key=lambda r: r["updated"])[offset:][:PAGE])
        rows = [r for r in rows if r["id"] > int(seen.query.get("after", -1))]
        rows.sort(key=lambda row: row["id"])
        following = str(rows[PAGE - 1]["id"]) if rows[PAGE:] else None
        return self.page(rows[:PAGE], next=following)

    def is_live(self, number):
        return number in self.orders and not self.orders[number].get("deleted")

    def check_orders(self, place, table="orders"):
        live = [self.orders[number] for number in self.orders if self.is_live(number)]
        stored = place.run(f"SELECT id, name FROM {table}")
        assert sorted(stored) == sorted((o["id"], o["name"]) for o in live)
        lines = [(o["id"], line) for o in live for line in o.get("lines", [])]
        assert sorted(
            place.run(
                f"SELECT o.id, l.sku, t.value FROM {table}_lines_tags t"
                f" FULL JOIN {table}_lines l ON l._row = t._parent_row"
                f" LEFT JOIN {table} o ON o._row = l._parent_row"
            )
        ) == sorted((n, line["sku"], tag) for n, line in lines for tag in line["tags"])

    def list_notes(self):
        live = filter(self.is_live, self.notes)
        return [(order, note) for order in live for note in self.notes[order].values()]

    def check_notes(self, place, table="notes"):
        stored = place.run(f"SELECT _input_order_id, id, name FROM {table}")
        notes = self.list_notes()
        assert sorted(stored) == sorted((o, n["id"], n["name"]) for o, n in notes)

    def check_likes(self, place):
        stored = place.run("SELECT _input_order_id, _input_note_id, value FROM likes")
        assert sorted(stored) == sorted(
            (order, note["id"], word)
            for order, note in self.list_notes()
            for word in note["name"].split()
        )


class Project:
    """A project file in the working folder, for a client that is generated already."""

    def __init__(self, client, shop, place):
        self.client, self.shop, self.place = client, shop, place
        self.api = client.name

    def write(self, **streams):
        settings = {"spec": "spec.yaml", "streams": json.loads(json.dumps(streams))}
        top = {
            "format": 1,
            "out": str(self.client.parent),
            "apis": {self.api: settings},
        }
        Path("clientsmith.yaml").write_text(yaml.safe_dump(top, sort_keys=False))

    def line_of(self, text):
        lines = Path("clientsmith.yaml").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def run(self, *arguments, code=0):
        self.shop.server.requests.clear()
        self.result = cli("sync", "--to", self.place.address, *arguments)
        assert self.result.exit_code == code, self.result.output
        return self.result

    def sync(self, *arguments, code=0):
        """Return each stream's report, by its name."""
        report = json.loads(self.run("--json", *arguments, code=code).stdout)
        return {each["stream"]: each for each in report["streams"]}

    @property
    def targets(self):
        return [seen.target for seen in self.shop.server.requests]


def changes(report):
    return report["added"], report["changed"], report["deleted"]
