"""Changes, failures and kills at random. After each complete run, all tables are right."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import HANG_UP, reply
from tests.sync.shop import LIKES, NOTES, ORDERS, SINCE, WHOLE

IN_EVERY_DATABASE = True
pytestmark = pytest.mark.slow

STREAMS = {
    "orders": ORDERS,
    "notes": NOTES,
    "likes": LIKES,
    "whole": WHOLE | {"deleted_when": "deleted"},
    "counted": ORDERS | {"operation": "GET /orders/by-change"},
    "counted_whole": WHOLE
    | {"operation": "GET /orders/by-change", "deleted_when": "deleted"},
    "ahead": ORDERS | {"operation": "GET /orders/by-change", "prefetch": 3},
    "fed": ORDERS | {"operation": "GET /changes", "incremental": "cursor"},
    "recent_notes": NOTES
    | {
        "parent": NOTES["parent"] | {"stream": "fed", "all": True},
        "incremental": SINCE,
        "deleted_when": "deleted",
    },
}
FAILURES = [reply({}, 500), reply({}, 403), reply("no page"), HANG_UP]
RUNS = 12


def change(shop, chance):
    number = chance.randrange(12)
    lines = [
        {"sku": f"s{chance.random()}", "tags": ["t"] * chance.randint(1, 2)}
        for _ in range(chance.randrange(3))
    ]
    for _ in range(chance.choice([0, 0, 1, 4])):
        shop.put_note(number, chance.randrange(7), name=f"by {chance.random()}")
    is_deleted = chance.random() < 0.2
    shop.put(number, name=f"n{chance.random()}", lines=lines, deleted=is_deleted)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNC_SEEDS", 1))))
def test_the_tables_equal_the_server_after_every_complete_run(
    project, shop, place, seed
):
    chance, codes = random.Random(f"{seed}{place.kind}"), []
    project.write(**STREAMS)
    shop.fill(8)
    command = [sys.executable, Path(__file__).with_name("killer.py"), place.address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as runner:

        def run(steps=0):
            print(steps, file=runner.stdin, flush=True)
            codes.append(int(runner.stdout.readline()))
            return codes[-1]

        def disturb(seen):
            if chance.random() < 0.05:
                return chance.choice(FAILURES)

        for number in range(RUNS):
            for _ in range(chance.randrange(5)):
                change(shop, chance)
            trouble = ["kill", "failure", "kill", "none"][number % 4]
            shop.before = disturb if trouble == "failure" else lambda seen: None
            if run(chance.randint(1, 500) * (trouble == "kill")) == 0:
                for table in STREAMS.keys() - {"notes", "recent_notes", "likes"}:
                    shop.check_orders(place, table)
                shop.check_notes(place), shop.check_notes(place, "recent_notes")
                shop.check_likes(place)
            else:
                assert trouble != "none"
    assert {-9, 0} <= set(codes) <= {-9, 0, 1}
