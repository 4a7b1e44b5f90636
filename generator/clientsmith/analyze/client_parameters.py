"""The parameters that the client holds for all its calls, and their keywords."""

import keyword
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from clientsmith import ir, names
from clientsmith.analyze.access import schemes
from clientsmith.analyze.client_marks import GlobalHeader, Mark, Marks
from clientsmith.analyze.operations import is_managed_header
from clientsmith.diagnostics import InputError
from clientsmith.editions import Edition
from clientsmith.ir import Scalar
from clientsmith.spec import Document
from clientsmith_runtime import Options
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.base.headers import check_header
from clientsmith_runtime.errors import ArgumentError

# A client could hold a parameter named `tracing` before there was such an option.
_TAKEN = {*Options.__annotations__, "self", "cls"} - {"tracing"}


def hold_parameters(
    operations: Sequence[ir.Operation],
    document: Document,
    definitions: ir.Definitions,
    configured: Mapping[str, str],
    edition: Edition,
) -> tuple[list[ir.Operation], tuple[ir.ClientParameter, ...]]:
    """Return the operations with their held parameters marked, and the client's keywords.

    `configured` has the names from the project file, each with its file and line.
    """
    marks = Marks(document) if edition.client_parameters_from_spec else None
    headers = list(_usable(marks.headers, document)) if marks else []
    changed = []
    uses: dict[str, list[tuple[ir.Parameter, Mark]]] = {}
    for operation in operations:
        added = _added_headers(operation, headers)
        found = (marks.of(operation.key) if marks else {}) | {
            each.key: mark for each, mark in added
        }
        parameters = []
        for each in (*operation.parameters, *(each for each, _ in added)):
            is_named = any(_is_called(each, name) for name in configured)
            mark = found.get(each.key) or (Mark(each.wire_name) if is_named else None)
            if mark and each.key != f"header:{operation.idempotency_header}":
                name = _keyword(mark.label)
                each = replace(each, from_client=name, is_needed=each.required)
                each = replace(each, required=False, by_keyword=True)
                uses.setdefault(name, []).append((each, mark))
            parameters.append(each)
        changed.append(replace(operation, parameters=tuple(parameters)))
    _check_names(configured, changed)
    _check_keywords(configured, uses)
    held = (_client_parameter(name, uses[name], definitions) for name in sorted(uses))
    return changed, tuple(held)


def _is_called(parameter: ir.Parameter, name: str) -> bool:
    """Return whether `name` is the parameter's, alone or as in "query:id"."""
    fold = str.lower if parameter.location == "header" else str
    return fold(name) in (fold(parameter.wire_name), fold(parameter.key))


def _check_names(
    configured: Mapping[str, str], operations: Sequence[ir.Operation]
) -> None:
    parameters = [each for operation in operations for each in operation.parameters]
    for name, origin in configured.items():
        named = [each for each in parameters if _is_called(each, name)]
        if not named:
            known = {each.name: each.wire_name for each in parameters}
            hint = did_you_mean(
                known.get(name, name), {p.wire_name for p in parameters}
            )
            raise InputError(
                f"{origin}: none of the client's operations has a parameter {name!r}{hint}"
            )
        if not all(each.from_client for each in named):
            raise InputError(
                f"{origin}: the client cannot hold {name!r}, since the server would take"
                " each write with that key for a repeat of the first"
            )


def _check_keywords(
    configured: Mapping[str, str],
    uses: Mapping[str, Sequence[tuple[ir.Parameter, Mark]]],
) -> None:
    """Refuse a name whose keyword the spec's marks have given to something else."""
    for name, origin in configured.items():
        own = _keyword(name.partition(":")[2] or name)
        found = uses.get(own, ())
        others = [each for each, _ in found if _keyword(each.wire_name) != own]
        if others and any(_is_called(each, name) for each, _ in found):
            raise InputError(
                f"{origin}: the client cannot hold {name!r}, since the spec gives its"
                f" keyword {own} to the parameter {others[0].wire_name}"
            )


def _keyword(label: str) -> str:
    name = names.snake(label, "param")
    if name in _TAKEN:
        return f"{name}_param"
    return f"{name}_" if keyword.iskeyword(name) else name


def _usable(
    headers: Sequence[GlobalHeader], document: Document
) -> Iterator[GlobalHeader]:
    """Yield each header once, except those that the client or a credential sets."""
    seen = {s.header.lower() for s in schemes(document.data).values() if s.header}
    for header in headers:
        if header.name.lower() not in seen and not is_managed_header(header.name):
            seen.add(header.name.lower())
            with suppress(ArgumentError):
                check_header(header.name, "")
                yield header


def _added_headers(
    operation: ir.Operation, headers: Sequence[GlobalHeader]
) -> list[tuple[ir.Parameter, Mark]]:
    """Return a parameter for each global header that the operation does not list."""
    missing = {
        f"header:{header.name}": header
        for header in headers
        if not any(_is_called(p, f"header:{header.name}") for p in operation.parameters)
    }
    space = names.Namespace()
    for name in ("body", *(each.name for each in operation.parameters)):
        space.claim(name)
    words = {key: names.snake(header.name, "param") for key, header in missing.items()}
    chosen = space.assign({key: [w, f"{w}_header"] for key, w in words.items()}, {})
    return [
        (
            ir.Parameter(
                name=chosen[key],
                wire_name=header.name,
                location="header",
                type=Scalar.STRING,
                required=header.required,
            ),
            header.mark,
        )
        for key, header in missing.items()
    ]


def _client_parameter(
    name: str, uses: Sequence[tuple[ir.Parameter, Mark]], definitions: ir.Definitions
) -> ir.ClientParameter:
    kinds = [_without_models(each.type, definitions) for each, _ in uses]
    # A text that fits only one operation, such as "The account to delete", would mislead.
    descriptions = [each.description for each, _ in uses]
    usual = max(dict.fromkeys(descriptions), key=descriptions.count)
    if descriptions.count(usual) * 2 <= len(uses):
        usual = f"The parameter {uses[0][0].wire_name}."
    defaults = {mark.default for _, mark in uses}
    return ir.ClientParameter(
        name,
        ir.union([*kinds, Scalar.NULL]),
        usual,
        defaults.pop() if len(defaults) == 1 else None,
    )


def _without_models(
    kind: ir.Type, definitions: ir.Definitions, depth: int = 2
) -> ir.Type:
    """Return a type with its aliases spelled out. Each call still checks the whole."""
    found: list[ir.Type] = []
    for option in ir.options(kind, definitions):
        if isinstance(option, ir.Scalar | ir.Constants):
            found.append(option)
        elif isinstance(option, ir.Array) and depth:
            found.append(ir.Array(_without_models(option.item, definitions, depth - 1)))
        else:
            found.append(Scalar.ANY)
    return ir.union(found or [Scalar.ANY])
