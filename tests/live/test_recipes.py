"""The recipe that needs pandas and polars. The others are in tests/docs/."""

import re

from tests.docs.recipes import SAMPLES, Recipe
from tests.support.clients import import_from


def test_dataframe(tmp_path):
    with import_from(SAMPLES, "bookshop_server").serve() as url:
        recipe = Recipe("dataframe.md", tmp_path, BOOKSHOP_BASE_URL=url)
        (tmp_path / "bookshop").symlink_to(SAMPLES / "bookshop")
        recipe.export()
        recipe.run(recipe.command("clientsmith extract"))
        recipe.edit("batches.py", "items=50_000", "items=2")
        # One process imports the libraries once.
        output = recipe.run("cat frames.py scan.py batches.py | python -W error")
    assert re.search(r"Middlemarch +1299 .*\+00:00\n.*Flatland +499", output)
    assert re.search(r"(?s) book\W+899\.0 .*price_cents.* book\W+1798 ", output)
    assert output.endswith("\n2797\n")
