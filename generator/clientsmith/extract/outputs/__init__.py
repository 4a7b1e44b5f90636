"""The formats that an extract is written in."""

from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.extract.outputs.base import Output
from clientsmith.extract.outputs.database import Sqlite
from clientsmith.extract.outputs.parquet import Parquet, TypedParquet
from clientsmith.extract.outputs.text import Csv, ExactCsv, GzipJsonLines, JsonLines

STDOUT = Path("-")
_BY_ENDING: dict[str, type[Output]] = {
    ".jsonl": JsonLines,
    ".ndjson": JsonLines,
    ".jsonl.gz": GzipJsonLines,
    ".ndjson.gz": GzipJsonLines,
    ".csv": Csv,
    ".sqlite": Sqlite,
    ".sqlite3": Sqlite,
    ".db": Sqlite,
    ".parquet": Parquet,
}


def format_of(path: Path, typed: bool = False, exact: bool = False) -> type[Output]:
    """Return the output class for a path's ending and the options, or raise InputError."""
    found = JsonLines if path == STDOUT else _named_by_ending(path)
    if typed and found is not Parquet:
        raise InputError("--typed is for a .parquet file.")
    if exact and found is not Csv:
        raise InputError("--exact is for a .csv file. No other format changes text.")
    return TypedParquet if typed else ExactCsv if exact else found


def _named_by_ending(path: Path) -> type[Output]:
    for ending, output_class in _BY_ENDING.items():
        if path.name.lower().endswith(ending):
            return output_class
    raise InputError(
        f"{path}: the ending picks the format. Use one of {', '.join(_BY_ENDING)}, or -"
        " for JSON Lines on stdout."
    )
