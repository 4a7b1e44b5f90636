"""The OAuth 2 scopes that a client's operations need."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from clientsmith import ir
from clientsmith.spec import Document

_Choices = list[frozenset[str]]
"""The sets of scopes of which one operation needs any one."""
_Reach = Counter[tuple[str, bool]]
"""How many operations take a scope, by the scope and by whether they only read."""
_READS = ("GET", "HEAD", "QUERY")


def needed_scopes(
    kept: Sequence[ir.Operation], every: Collection[ir.Operation], document: Document
) -> dict[str, dict[str, list[str]]]:
    """Return the scopes that the `kept` operations need, by scheme and by flow.

    `every` has the spec's other operations too, which show how much each scope allows.
    """
    found = {}
    for name, scheme in document.data["components"]["securitySchemes"].items():
        if scheme.get("type") not in ("oauth2", "openIdConnect"):
            continue
        offers = _offers(scheme)
        reach: _Reach = Counter(
            (scope, operation.method in _READS)
            for operation in every
            for scope in set[str]().union(*_choices(operation, name, document))
        )
        listed = set[str]().union(*offers.values())
        by_flow = {}
        for flow, own in offers.items():
            # A server refuses a scope that only its other flows offer.
            foreign = listed - own if own else set()
            chosen = (
                _best(operation, _choices(operation, name, document), foreign, reach)
                for operation in kept
            )
            # Where no operation names a scope, the flow's list is all that the spec says.
            by_flow[flow] = set[str]().union(*chosen) if reach else own
        if any(by_flow.values()):
            found[name] = {flow: sorted(scopes) for flow, scopes in by_flow.items()}
    return found


def _offers(scheme: dict[str, Any]) -> dict[str, set[str]]:
    """Return the scopes that each flow lists. OpenID Connect counts as one flow."""
    flows = scheme.get("flows")
    return {
        name: _names(flow.get("scopes"))
        for name, flow in (flows.items() if isinstance(flows, dict) else ())
        if isinstance(flow, dict) and not name.startswith("x-")
    } or {"any": set()}


def _names(scopes: Any) -> set[str]:
    items = scopes if isinstance(scopes, dict | list | tuple) else ()
    return {name for item in items for name in str(item).split()}


def _choices(operation: ir.Operation, scheme: str, document: Document) -> _Choices:
    security = operation.security
    if security is None:
        security = document.data.get("security") or ()
    return [frozenset(_names(needs[scheme])) for needs in security if scheme in needs]


def _best(
    operation: ir.Operation, choices: _Choices, foreign: set[str], reach: _Reach
) -> frozenset[str]:
    """Return the choice that allows most, except that writes count against it for a read.

    The narrowest is not safe: a scope for some of the rows hides the rest with no error.
    """
    weight = -1 if operation.method in _READS else 1
    return max(
        (scopes for scopes in choices if not scopes & foreign),
        key=lambda scopes: sum(
            reach[s, True] + weight * reach[s, False] for s in scopes
        ),
        default=frozenset(),
    )
