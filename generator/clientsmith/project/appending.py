"""Fitting a proposed `streams` block to the end of a project file."""

import textwrap
from contextlib import suppress
from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.spec.entries import Entry


def fit_to_file(block: str, file: Path, api: str, is_appended: bool) -> str:
    """Return a block with the indentation of an API's keys.

    If it is about to be appended, raise InputError unless that gives the API its streams.
    """
    content = file.read_bytes()
    node = _entry_of(api, content, file).node
    column = node.start_mark.column if node else 4
    block = textwrap.indent(textwrap.dedent(block), " " * column)
    if not is_appended:
        return block
    with suppress(InputError):
        had_streams = "streams" in _entry_of(api, content, file).value
        if (
            not had_streams
            and "streams" in _entry_of(api, content + block.encode(), file).value
        ):
            return block
    raise InputError(
        f"{file} must end with the settings of {api}, and those must have no `streams` yet."
        " Nothing was added; print the proposal, and paste what you need."
    )


def _entry_of(api: str, content: bytes, file: Path) -> Entry:
    return Entry.read(content, str(file)).mapping()["apis"].mapping()[api]
