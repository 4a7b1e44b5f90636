"""Changes to the events that `webhooks.parse` knows."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from clientsmith.diagnostics import InputError
from clientsmith.diff.changes import Change, Finding, Use, about
from clientsmith.diff.renames import Renames
from clientsmith.diff.source import Source, assigned, entries, expect, keywords
from clientsmith.diff.surface import Surface, Type, spelled
from clientsmith.diff.types import TypeComparison
from clientsmith.manifest import Manifest

_FILE = "webhooks.py"


class _Event(NamedTuple):
    payload: Type
    signs: str
    """The code of the headers and fields that name it."""


def webhook_changes(
    folder: Path,
    previous: Manifest,
    files: Mapping[str, str],
    surfaces: tuple[Surface, Surface],
    renames: Renames,
    types: TypeComparison,
) -> Iterator[Change]:
    """Yield the changes to each event, from the client in `folder` to that in `files`."""
    path, old = folder / _FILE, {}
    # A client from an earlier release has no such module.
    if _FILE in previous.files and path.exists():
        old = _read(path, path.read_bytes(), surfaces[0], renames.model_names())
    new = _read(path, files[_FILE], surfaces[1], {}) if _FILE in files else {}
    for name in sorted(old.keys() | new.keys()):
        if name not in old:
            found = [Finding("new webhook")]
        elif name not in new:
            found = [Finding("removed; it is now an UnknownEvent", Use.RECEIVED)]
        else:
            was, now = old[name], new[name]
            changed = _payload_changes(was.payload, now.payload, types)
            found = list(about("payload", changed, Use.RECEIVED))
            if was.signs != now.signs:
                found.append(Finding(f"recognized by {was.signs} -> {now.signs}"))
        # An event's name is the spec's own text, which must not start a line.
        subject = name if name.isprintable() else ascii(name)
        for each in found:
            yield Change("webhook", subject, each.message, bool(each.breaks))


def _payload_changes(old: Type, new: Type, types: TypeComparison) -> list[Finding]:
    """A receiver goes by an event's class, so another breaks it even if it is alike."""
    before, after = ([o.name for o in kind if o.kind == "named"] for kind in (old, new))
    if all(any(types.is_same_model(was, now) for now in after) for was in before):
        return types.compare(old, new, Use.RECEIVED)
    return [Finding(f"{spelled(old)} -> {spelled(new)}", Use.RECEIVED)]


def _read(
    path: Path, text: str | bytes, surface: Surface, renamed: Mapping[str, str]
) -> dict[str, _Event]:
    """Return the events that have a model."""
    found = {}
    try:
        table = expect(assigned(ast.parse(text).body)["EVENTS"], ast.Call).args[0]
        for name, node in entries(table).items():
            call = expect(node, ast.Call)
            if call.args:
                code = ast.unparse(expect(call.args[0], ast.Lambda).body)
                source = Source(
                    re.sub(r"\bmodels\.", "", code), surface.models, renamed
                )
                payload = source.type(expect(source.statements[0], ast.Expr).value)
                facts = keywords(call)
                signs = [
                    ast.unparse(facts[k]) for k in ("headers", "fields") if k in facts
                ]
                found[name] = _Event(payload, " and ".join(signs) or "its properties")
    except (KeyError, IndexError, SyntaxError, TypeError, ValueError):
        raise InputError(f"{path}: cannot be read as generated code") from None
    return found
