"""The program that a client's README and the generator's summary open with."""

import re
from dataclasses import replace

from clientsmith import ir
from clientsmith.render import guide, python
from clientsmith.render.python import Code, quote
from clientsmith.render.samples import Samples
from clientsmith_runtime import Scheme, Server
from clientsmith_runtime.auth import Auth
from clientsmith_runtime.base.urls import origin_of

# Some APIs take GET for everything.
_CHANGES = frozenset("""
    accept activate add apply associate attach buy cancel clear close copy create
    deactivate delete deregister destroy detach disable disassociate enable execute
    import invoke kill logout modify move pay purchase purge put reboot register reject
    release remove replace reset restart restore revoke run send set shutdown start
    stop submit terminate update upload
    """.split())  # noqa: SIM905
# Of the simplest operations, this many are tried for one whose arguments can be made up.
_MOST_TRIED = 20
_BEARER = 'auth.Bearer("TOKEN")'


def first_call(api: ir.Api, module: str) -> str:
    """Return a program that makes the simplest call, one that only reads if there is one."""
    operation, line = _simplest(api)
    credentials = _credentials(api, operation)
    base_url = _base_url(api, operation)
    server = None if base_url else guide.server_to_sign_for(api)
    client = python.call(
        "with Client",
        base_url=base_url and quote(base_url),
        server=str(server) if server else None,
        auth=credentials,
        **_client_values(api, operation),
    )
    call = python.call("print", line).lines(python.INDENT)
    if call[1:] and isinstance(line, python.Brackets):
        named = replace(line, opening=f"result = {line.opening}")
        call = [*named.lines(python.INDENT), f"{python.INDENT}print(result)"]
    lines = [
        f"from {module} import Client{', auth' if credentials else ''}",
        "",
        *client.lines("", " as client:"),
        *call,
    ]
    return "\n".join(lines)


def has_placeholders(program: str) -> bool:
    """Return whether a first call has words in capitals for its user to replace."""
    return bool(re.search(r'"(?!GET")[A-Z][A-Z0-9_]*"|//HOST', program))


def paged_call(api: ir.Api) -> str | None:
    """Return a loop over the items of the simplest operation that pages, if one does."""
    paged = [each for each in api.operations if each.pagination]
    if not paged:
        return None
    operation = min(paged, key=_effort)
    given = _arguments(operation, Samples(api.definitions))
    head = python.call(f"for item in client.{operation.full_name}.paginate", *given)
    return "\n".join([*head.lines("", ":"), f"{python.INDENT}print(item)"])


def _simplest(api: ir.Api) -> tuple[ir.Operation | None, Code]:
    """Return the operation to show, and its call."""
    tried = []
    for operation in sorted(api.operations, key=_effort)[:_MOST_TRIED]:
        samples = Samples(api.definitions)
        given = _arguments(operation, samples)
        code = python.call(f"client.{operation.full_name}", *given)
        tried.append((_is_write(operation), not samples.are_valid, operation, code))
    if not tried:
        return None, 'client.request("GET", "/").status'
    return min(tried, key=lambda each: each[:2])[2:]


def _arguments(operation: ir.Operation, samples: Samples) -> list[Code]:
    given: list[Code] = []
    for each in operation.parameters:
        if each.required:
            prefix = "" if each.location == "path" else f"{each.name}="
            value = samples.code(each.type, each.name, each.default)
            given.append(python.prefixed(prefix, value))
    if operation.body and operation.body.required:
        value = samples.code(operation.body.contents[0].whole, "body")
        given.append(python.prefixed("body=", value))
    return given


def _client_values(api: ir.Api, operation: ir.Operation | None) -> dict[str, Code]:
    """Return the client's keywords without which the operation cannot be called."""
    unset = {each.name for each in api.client_parameters if each.default is None}
    return {
        each.from_client: Samples(api.definitions).code(each.type, each.name)
        for each in (operation.parameters if operation else ())
        if each.is_needed and each.from_client and each.from_client in unset
    }


def _base_url(api: ir.Api, operation: ir.Operation | None) -> str | None:
    """Return a URL for the user to complete, unless the spec has a whole one."""
    servers = (operation.servers if operation else ()) or api.servers
    server = servers[0] if servers else Server("")
    url = re.sub(r"\{(.*?)\}", lambda m: server.variables.get(m[1], m[0]), server.url)
    if "{" not in url and origin_of(url):
        return None
    path = re.sub(r"^(\{.*?\}|[^/]*//)[^/]*|^\.+", "", url)
    path = re.sub(r"\{(.*?)\}", lambda m: m[1].upper(), path).strip("/")
    return f"https://HOST/{path}".rstrip("/")


def _credentials(api: ir.Api, operation: ir.Operation | None) -> Code | None:
    """For the best way to log in that the operation takes; else for any scheme."""
    security = (operation.security if operation else None) or api.security or ()
    ranks = {name: Auth().rank(scheme) for name, scheme in api.schemes.items()}
    basic = {name for name, scheme in api.schemes.items() if scheme.kind == "basic"}
    # Among equals, a token is simpler to show than a user and a password.
    stated = sorted(security, key=lambda needs: not basic.isdisjoint(needs))
    stated.sort(key=lambda needs: sum(ranks.get(n, 0) for n in needs))
    for needs in (*stated, *([name] for name in sorted(ranks, key=ranks.__getitem__))):
        codes = [_credential(api.schemes[n], api) for n in needs if n in api.schemes]
        if found := list(dict.fromkeys(filter(None, codes))):
            return python.brackets("[", found, "]") if found[1:] else found[0]
    return None


def _credential(scheme: Scheme, api: ir.Api) -> str | None:
    """Return a token in place of a login that needs a person, or that has no URL."""
    if scheme.kind not in ("oauth2", "openIdConnect"):
        return guide.credential(scheme, api)
    flow = scheme.flows.get("clientCredentials") or scheme.flows.get("password") or {}
    url = flow.get("tokenUrl", "")
    is_usable = "{" not in url and (origin_of(url) or url.startswith("/"))
    return guide.credential(scheme, api) if is_usable else _BEARER


def _is_write(operation: ir.Operation) -> bool:
    words = operation.name.split("_")
    verb = words[1] if words[0] == "get" and words[1:] else words[0]
    return operation.method != "GET" or verb in _CHANGES


def _effort(operation: ir.Operation) -> tuple[object, ...]:
    required = sum(parameter.required for parameter in operation.parameters)
    required += bool(operation.body and operation.body.required)
    words = operation.name.split("_")
    return (
        _is_write(operation),
        # Where every call is a POST, some still only read.
        operation.method == "DELETE" or words[0] in _CHANGES,
        operation.method != "GET",
        # A stream of events may never end.
        operation.record is not None,
        operation.deprecated,
        required,
        not ir.references([operation.result]),
        len(operation.path),
    )
