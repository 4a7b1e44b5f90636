"""Changes as text, Markdown or JSON."""

import json
from collections.abc import Callable, Iterator, Sequence

from clientsmith.diff.changes import Change, listed
from clientsmith.render.guide import code_span

JSON_FORMAT = 1
_NOTHING = "No changes for callers."


def _sections(changes: Sequence[Change]) -> Iterator[tuple[str, list[Change]]]:
    for title, is_breaking in ("Breaking changes", True), ("Other changes", False):
        if found := [each for each in changes if each.is_breaking is is_breaking]:
            yield f"{title} ({len(found):,})", found


def _line(change: Change) -> str:
    """A spec's text must not start a line or steer the terminal."""
    also = f" (also in {listed(change.also, 2)})" if change.also else ""
    return "".join(
        c if c.isprintable() else ascii(c)[1:-1] for c in change.message + also
    )


def _text(changes: Sequence[Change]) -> str:
    blocks = [
        "\n".join([title, *(f"  {each.subject}: {_line(each)}" for each in found)])
        for title, found in _sections(changes)
    ]
    return "\n\n".join(blocks) or _NOTHING


def _markdown(changes: Sequence[Change]) -> str:
    """In a code span, a spec's text cannot become a link, a mention or markup."""
    blocks = []
    for title, found in _sections(changes):
        rows = (f"| {code_span(c.subject)} | {code_span(_line(c))} |" for c in found)
        head = [f"## {title}", "", "| Where | Change |", "| --- | --- |"]
        blocks.append("\n".join([*head, *rows]))
    return "\n\n".join(blocks) or _NOTHING


def _json(changes: Sequence[Change]) -> str:
    entries = [
        {
            "breaking": change.is_breaking,
            "scope": change.scope,
            "subject": change.subject,
            "message": change.message,
            "also": change.also,
            **_renamed(change),
        }
        for change in changes
    ]
    return json.dumps({"format": JSON_FORMAT, "changes": entries}, indent=2)


def _renamed(change: Change) -> dict[str, dict[str, str]]:
    if change.renamed is None:
        return {}
    return {"renamed": {"from": change.renamed[0], "to": change.renamed[1]}}


FORMATS: dict[str, Callable[[Sequence[Change]], str]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
