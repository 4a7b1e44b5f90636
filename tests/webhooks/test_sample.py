"""The sample receiver runs."""

from pathlib import Path

import pytest

from tests.support.clients import import_from

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "samples"


def test_the_receiver_takes_good_deliveries_and_refuses_bad_ones(capsys):
    import_from(SAMPLES, "bookshop_receiver").main()
    added, changed, unknown, forged, stale = capsys.readouterr().out.splitlines()
    assert (added, changed) == ("Added: Persuasion", "Product 1 now costs 999")
    assert unknown == "Kept for later: {'type': 'shop.closed'}"
    assert forged.startswith("Refused: no signature matches")
    assert stale.startswith("Refused: the timestamp is 360")
