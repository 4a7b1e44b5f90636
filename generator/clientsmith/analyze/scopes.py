"""The OAuth 2 scopes that a client's operations need."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from clientsmith import ir
from clientsmith.spec import Document

_Choices = list[frozenset[str]]
"""The sets of scopes of which one operation needs any one."""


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
        needs = [_choices(operation, name, document) for operation in kept]
        reach = Counter(
            scope
            for operation in every
            for scope in set[str]().union(*_choices(operation, name, document))
        )
        listed = set[str]().union(*offers.values())
        by_flow = {
            # Where no operation names a scope, the flow's list is all that the spec says.
            flow: _cover(needs, listed - own if own else set(), reach) if reach else own
            for flow, own in offers.items()
        }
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


def _cover(
    needs: Iterable[_Choices], foreign: set[str], reach: Counter[str]
) -> set[str]:
    """Return scopes that serve each operation, with the narrowest where it has a choice.

    `foreign` has the scopes that only other flows offer, which a server would refuse.
    """
    possible = ([each for each in choices if not each & foreign] for choices in needs)
    chosen: set[str] = set()
    for choices in sorted(filter(None, possible), key=len):
        chosen |= min(choices, key=lambda each: sum(reach[s] for s in each - chosen))
    return chosen
