"""Changes to where requests go and the credentials that they need."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from clientsmith.diff.changes import Change, Finding, Use, about, policy_changes
from clientsmith.diff.surface import Surface
from clientsmith_runtime import Scheme, Server
from clientsmith_runtime.operations import Security


def client_changes(old: Surface, new: Surface) -> Iterator[Change]:
    """Return the changes to a client's servers, security and defaults."""
    found = [*server_changes(old.servers, new.servers)]
    for name in sorted(old.schemes.keys() | new.schemes.keys()):
        if name not in new.schemes:
            found.append(Finding(f"security scheme {name} removed", Use.SENT))
        elif name not in old.schemes:
            found.append(Finding(f"new security scheme {name}"))
        else:
            changed = _scheme(old.schemes[name], new.schemes[name])
            found += about(f"security scheme {name}", changed, Use.SENT)
    found += security_changes(old.security, new.security)
    for change in policy_changes(old.defaults, new.defaults):
        found.append(Finding(f"default {change.message}"))
    found += _keywords(old.client_parameters, new.client_parameters)
    return (Change("client", "Client", f.message, bool(f.breaks)) for f in found)


def _keywords(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[Finding]:
    for name in sorted(old.keys() | new.keys()):
        if name not in new:
            yield Finding(f"keyword {name} removed", Use.SENT)
        elif name not in old:
            yield Finding(f"new keyword {name}")
        elif old[name] != new[name]:
            breaks = Use.SENT if new[name] is None else Use.NEITHER
            yield Finding(f"default of {name}: {old[name]!r} -> {new[name]!r}", breaks)


def server_changes(old: Sequence[Server], new: Sequence[Server]) -> Iterator[Finding]:
    """Yield the changes to a list of servers, of which the first is the default."""
    before, after = ({each.url: each for each in side} for side in (old, new))
    was, now = next(iter(before), None), next(iter(after), None)
    if was != now:
        breaks = Use.SENT if was else Use.NEITHER
        yield Finding(f"default server: {was or 'none'} -> {now or 'none'}", breaks)
    for url in dict.fromkeys([*before, *after]):
        if url in before and url in after:
            yield from about(
                f"server {url}", _variables(before[url], after[url]), Use.SENT
            )
        elif url in before and url != was:
            yield Finding(f"server {url} removed", Use.SENT)
        elif url in after and url != now:
            yield Finding(f"new server {url}")


def _variables(old: Server, new: Server) -> Iterator[Finding]:
    for name in dict.fromkeys([*old.variables, *new.variables]):
        was, now = old.variables.get(name), new.variables.get(name)
        if was != now:
            yield Finding(f"default of {name}: {was!r} -> {now!r}", Use.SENT)
        before, after = (sorted(side.choices.get(name, ())) for side in (old, new))
        if before != after:
            is_wider = not after or (before and set(before) < set(after))
            yield Finding(
                f"choices of {name}: {before or 'any'} -> {after or 'any'}",
                Use.NEITHER if is_wider else Use.SENT,
            )


def _scheme(old: Scheme, new: Scheme) -> Iterator[Finding]:
    for name in (field.name for field in fields(old) if field.name != "flows"):
        if (was := getattr(old, name)) != (now := getattr(new, name)):
            # A scheme that is newly known as a signature still takes what it took.
            is_learned = was is None and name.startswith("aws_")
            breaks = Use.NEITHER if is_learned else Use.SENT
            yield Finding(f"{name} {was!r} -> {now!r}", breaks)
    for flow in dict.fromkeys([*old.flows, *new.flows]):
        if flow not in new.flows:
            yield Finding(f"flow {flow} removed", Use.SENT)
        elif flow not in old.flows:
            yield Finding(f"new flow {flow}")
        else:
            for key in dict.fromkeys([*old.flows[flow], *new.flows[flow]]):
                was, now = old.flows[flow].get(key), new.flows[flow].get(key)
                if was != now:
                    breaks = Use.SENT if was else Use.NEITHER
                    yield Finding(f"{flow} {key} {was!r} -> {now!r}", breaks)


def security_changes(old: Security | None, new: Security | None) -> Iterator[Finding]:
    """It breaks callers if credentials that were enough no longer are."""
    before, after = _alternatives(old), _alternatives(new)
    if before != after:
        is_enough = all(any(needs <= held for needs in after) for held in before)
        breaks = Use.NEITHER if is_enough else Use.SENT
        yield Finding(f"security: {_spelled(old)} -> {_spelled(new)}", breaks)


def _alternatives(security: Security | None) -> set[frozenset[tuple[str, str]]]:
    return {
        frozenset(
            (scheme, scope)
            for scheme, scopes in needs.items()
            for scope in ("", *scopes)
        )
        for needs in security or [{}]
    }


def _spelled(security: Security | None) -> str:
    return " or ".join(
        " and ".join(
            f"{scheme} ({', '.join(scopes)})" if scopes else scheme
            for scheme, scopes in needs.items()
        )
        or "none"
        for needs in security or [{}]
    )
