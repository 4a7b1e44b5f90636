"""Whether each model is sent, received or both."""

from collections.abc import Iterable, Iterator

from clientsmith.diff.changes import Use
from clientsmith.diff.surface import Model, Option, Surface, Type, nested

_HAVE_A_PLAIN_FORM = ("list", "dict", "date", "datetime")


def uses(surface: Surface) -> dict[str, Use]:
    """By the name of the class or alias as it is written."""
    found = {model.name: Use.NEITHER for model in surface.models.values()}
    visited: set[tuple[str, Use]] = set()

    def reach(kinds: Iterable[Type], use: Use) -> None:
        pending = list(kinds)
        while pending:
            for name in _names([pending.pop()]):
                model = surface.models[name]
                if (model.name, use) not in visited:
                    visited.add((model.name, use))
                    pending += _parts(model, use)
                    for each in (model.name, *model.bases):
                        found[surface.models[each].name] |= use

    def unreached() -> list[Type]:
        names = (name for name, use in found.items() if not use)
        return [(Option("named", n),) for n in names if not surface.models[n].is_plain]

    arguments = _arguments(surface)
    reach(arguments, Use.SENT)
    reach(_replies(surface), Use.RECEIVED)
    reach(_spelled_out(surface, unreached(), arguments), Use.SENT)
    # Webhook payloads, and whatever else no operation mentions.
    reach(unreached(), Use.RECEIVED)
    return found


def mentioned(surface: Surface) -> set[str]:
    """The models that an operation or another model names."""
    found = set(_names(_arguments(surface) | _replies(surface)))
    for model in surface.models.values():
        found |= set(_names(_parts(model, Use.BOTH))) - {model.name}
        found |= set(model.bases)
    return found


def _arguments(surface: Surface) -> set[Type]:
    return {a.type for o in surface.operations.values() for a in o.arguments.values()}


def _replies(surface: Surface) -> set[Type]:
    found = set()
    for each in surface.operations.values():
        found |= {each.result, each.reply_headers}
        found |= {kind for by in each.replies.values() for kind in by.values()}
    return found


def _spelled_out(
    surface: Surface, candidates: Iterable[Type], arguments: Iterable[Type]
) -> Iterator[Type]:
    """The aliases that signatures write in full, so as to take their plain forms."""
    options = {option for kind in arguments for option in nested(kind)}
    sent = surface.outline((*options, Option("plain", "None")))
    for kind in candidates:
        meaning = surface.expanded(kind)
        if surface.outline(kind) <= sent and any(
            (option.name or option.kind) in _HAVE_A_PLAIN_FORM for option in meaning
        ):
            yield kind


def _names(kinds: Iterable[Type]) -> Iterator[str]:
    return (o.name for kind in kinds for o in nested(kind) if o.kind == "named")


def _parts(model: Model, use: Use) -> Iterator[Type]:
    yield from (model.alias, model.additional)
    yield from (each.type for each in model.fields.values() if use & each.presence.use)
    if model.tags:
        yield from (model.tags.default, *model.tags.variants.values())
