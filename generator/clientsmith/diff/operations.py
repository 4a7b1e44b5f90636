"""Changes to what an operation takes and returns."""

from collections.abc import Iterator

from clientsmith.diff.access import security_changes, server_changes
from clientsmith.diff.changes import Change, Finding, Use, about, policy_changes
from clientsmith.diff.pagination import pagination_changes
from clientsmith.diff.renames import Names, Renames, rename_message
from clientsmith.diff.surface import NONE, Operation, Surface, Type, spelled
from clientsmith.diff.types import TypeComparison


def operation_changes(
    old: Surface, new: Surface, types: TypeComparison, renames: Renames
) -> Iterator[Change]:
    """Yield the changes to every operation, in order of its old name."""
    fresh = new.operations.keys() - renames.heirs.values()
    for name in sorted(old.operations.keys() | fresh):
        found = []
        if heir := renames.heirs.get(name):
            was, now = old.operations[name], new.operations[heir]
            if heir != name:
                successor = "operation" if name in new.operations else ""
                message = rename_message(heir, successor)
                found.append(Finding(message, Use.BOTH, (name, heir)))
            if name in renames.replaced:
                found.append(Finding("another operation now has this name", Use.BOTH))
            found += _operation(was, now, types, renames.arguments[name])
            found += _access(was, now, old, new)
            found += _held(was, now, new, renames.arguments[name])
        elif name in old.operations:
            found.append(Finding("removed", Use.BOTH))
        if name in fresh:
            found.append(Finding("new operation"))
        for each in dict.fromkeys(found):
            is_breaking = bool(each.breaks)
            yield Change("operation", name, each.message, is_breaking, (), each.renamed)


def _operation(
    old: Operation, new: Operation, types: TypeComparison, renamed: Names
) -> Iterator[Finding]:
    if old.key != new.key:
        yield Finding(f"request {old.key} -> {new.key}")
    if old.deprecated != new.deprecated:
        yield Finding("deprecated" if new.deprecated else "no longer deprecated")
    yield from _arguments(old, new, types, renamed)
    yield from _body_media(old.media_types, new.media_types)
    # No code makes use of a result that is always None.
    use = Use.NEITHER if old.result == (NONE,) else Use.RECEIVED
    yield from about("result", types.compare(old.result, new.result, use), use)
    yield from _successes(old, new, types)
    yield from _errors(old, new, types)
    if old.reply_headers and new.reply_headers:
        found = types.compare(old.reply_headers, new.reply_headers, Use.RECEIVED)
        yield from about("reply headers", found, Use.RECEIVED)
    elif old.reply_headers:
        yield Finding("typed reply headers removed", Use.RECEIVED)
    elif new.reply_headers:
        yield Finding(f"new typed reply headers {spelled(new.reply_headers)}")
    yield from pagination_changes(old.pagination, new.pagination)
    yield from policy_changes(old.policies, new.policies)
    if (was := old.idempotency_header) != (now := new.idempotency_header):
        yield Finding(f"idempotency header: {was or 'none'} -> {now or 'none'}")


def _access(
    was: Operation, now: Operation, old: Surface, new: Surface
) -> Iterator[Finding]:
    """What an operation takes from the client on both sides is reported there, once."""
    if was.security is not None or now.security is not None:
        yield from security_changes(
            old.security if was.security is None else was.security,
            new.security if now.security is None else now.security,
        )
    if was.servers or now.servers:
        yield from server_changes(
            was.servers or old.servers, now.servers or new.servers
        )


def _held(
    was: Operation, now: Operation, new: Surface, renamed: Names
) -> Iterator[Finding]:
    """Yield the changes to the arguments that take their values from the client."""
    earlier = {renamed.get(name, name): each for name, each in was.arguments.items()}
    for name, after in now.arguments.items():
        before = earlier.get(name)
        if before and before.from_client and before.from_client != after.from_client:
            message = f"argument {name} no longer comes from the client's"
            yield Finding(f"{message} {before.from_client}", Use.SENT)
        if (
            after.from_client
            and after.is_needed
            and new.client_parameters[after.from_client] is None
            and not (before and before.is_needed)
        ):
            message = f"argument {name} is now required, of the call or the client"
            yield Finding(message, Use.SENT)


def _arguments(
    old: Operation, new: Operation, types: TypeComparison, renamed: Names
) -> Iterator[Finding]:
    renamed = {
        was: now
        for was, now in zip(old.positional, new.positional, strict=False)
        if was not in new.arguments and now not in old.arguments
    } | renamed
    heirs = {name: name for name in old.arguments if name not in renamed.values()}
    heirs |= {was: now for was, now in renamed.items() if was in old.arguments}
    for name, before in old.arguments.items():
        after = new.arguments.get(heirs.get(name, ""))
        if after is None:
            yield Finding(f"argument {name} removed", Use.SENT)
            continue
        if name in renamed:
            successor = "argument" if name in new.arguments else ""
            message = f"argument {name} {rename_message(renamed[name], successor)}"
            yield Finding(message, Use.SENT, (name, renamed[name]))
        elif before.place != after.place and name not in new.positional:
            yield Finding(f"argument {name}: sent as {before.place} -> {after.place}")
        if after.required and not before.required:
            yield Finding(f"argument {name} is now required", Use.SENT)
        elif before.required and not after.required:
            yield Finding(f"argument {name} is now optional")
        # An optional argument takes None, though its type here leaves that out.
        extra = () if before.required and after.required else (NONE,)
        was, now = (*before.type, *extra), (*after.type, *extra)
        yield from about(
            f"argument {name}", types.compare(was, now, Use.SENT), Use.SENT
        )
    for name, argument in new.arguments.items():
        if name not in heirs.values():
            if argument.required:
                yield Finding(f"new required argument {name}", Use.SENT)
            elif argument.from_client:
                yield Finding(f"new argument {name}, which the client can hold")
            else:
                yield Finding(f"new optional argument {name}")
    if any(
        heirs.get(name) in new.arguments
        and new.positional[index : index + 1] != (heirs[name],)
        for index, name in enumerate(old.positional)
    ):
        orders = (f"({', '.join(side.positional)})" for side in (old, new))
        yield Finding(f"positional arguments {' -> '.join(orders)}", Use.SENT)


def _body_media(old: tuple[str, ...], new: tuple[str, ...]) -> Iterator[Finding]:
    if not (old and new):
        return
    if old[0] != new[0]:
        breaks = Use.NEITHER if old[0] in new else Use.SENT
        yield Finding(f"body: sent as {old[0]} -> {new[0]}", breaks)
    for media in old[1:]:
        if media not in new:
            yield Finding(f"body: media type {media} removed", Use.SENT)
    for media in new[1:]:
        if media not in old:
            yield Finding(f"body: new media type {media}")


def _is_success(status: str, operation: Operation) -> bool:
    if any(each.startswith("2") for each in operation.replies):
        return status.startswith("2")
    return status == "default" or status.startswith("3")


def _successes(
    old: Operation, new: Operation, types: TypeComparison
) -> Iterator[Finding]:
    was, now = ([s for s in o.replies if _is_success(s, o)] for o in (old, new))
    if was and now and set(was) != set(now):
        yield Finding(f"success status {', '.join(was)} -> {', '.join(now)}")
    before, after = (
        {media: kind for s in statuses for media, kind in side.replies[s].items()}
        for side, statuses in ((old, was), (new, now))
    )
    if not (before and after):
        return
    for media in dict.fromkeys([*before, *after]):
        if media not in after:
            yield Finding(f"result: media type {media} removed", Use.RECEIVED)
        elif media not in before:
            yield Finding(f"result: new media type {media}")
        elif media != next(iter(before)):  # the first is the result itself
            found = types.compare(before[media], after[media], Use.RECEIVED)
            yield from about(f"result as {media}", found, Use.RECEIVED)


def _errors(old: Operation, new: Operation, types: TypeComparison) -> Iterator[Finding]:
    before, after = _error_types(old), _error_types(new)
    for status in sorted(before.keys() | after.keys()):
        was, now = (_error_type(status, side) for side in (old, new))
        if was and now:
            found = types.compare(was, now, Use.RECEIVED)
            yield from about(f"error {status}", found, Use.RECEIVED)
    if lost := sorted(before.keys() - after.keys()):
        yield Finding(f"no longer declares a body for error {', '.join(lost)}")
    if gained := sorted(after.keys() - before.keys()):
        errors = (f"{status} ({spelled(after[status])})" for status in gained)
        yield Finding(f"new error {', '.join(errors)}")


def _error_types(operation: Operation) -> dict[str, Type]:
    return {
        status: next(iter(contents.values()))
        for status, contents in operation.replies.items()
        if contents and not _is_success(status, operation)
    }


def _error_type(status: str, operation: Operation) -> Type | None:
    """A status without a reply of its own is read as its range's, or the default."""
    covering = (status, f"{status[0]}XX", "default")
    nearest = next((each for each in covering if each in operation.replies), status)
    return _error_types(operation).get(nearest)
