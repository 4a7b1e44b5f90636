"""The number of cases in the parsers' property tests, which `FUZZ_SEEDS` raises."""

import os

from hypothesis import settings


def seeds(usual):
    return range(int(os.environ.get("FUZZ_SEEDS", usual)))


SEEDED = settings(
    max_examples=len(seeds(60)), derandomize=True, database=None, deadline=None
)
