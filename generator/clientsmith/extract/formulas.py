"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import re

# A formula that has apostrophes already gets one more, so that taking one off always
# gives the text back.
_FORMULA = re.compile(r"'*([\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


def needs_guard(text: str) -> bool:
    """Return whether a text needs an apostrophe in front."""
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)


def is_guarded(cell: str) -> bool:
    """Return whether a cell begins with an apostrophe that was put there as a guard."""
    return cell.startswith("'") and needs_guard(cell[1:])


def unguard(cell: str) -> str:
    """Return the text that a cell was written for."""
    return cell[1:] if is_guarded(cell) else cell
