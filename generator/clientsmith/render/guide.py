"""What a client's README and the generator's summary tell a new user."""

import re

from clientsmith import ir, names
from clientsmith.ir import Scalar
from clientsmith.render.python import quote
from clientsmith_runtime import Api, Scheme, Server
from clientsmith_runtime.auth import Auth
from clientsmith_runtime.auth.environment import variables
from clientsmith_runtime.base.urls import origin_of

REQUIREMENTS = ("httpx>=0.28.1,<1", "pydantic>=2.12,<3", "typing-extensions>=4.12")
_SAMPLES = {
    Scalar.INTEGER: "1",
    Scalar.NUMBER: "1",
    Scalar.BOOLEAN: "True",
    Scalar.DATE: '"2030-01-31"',
    Scalar.DATETIME: '"2030-01-31T12:00:00Z"',
}
# Some APIs take GET for everything.
_CHANGES = frozenset("""
    accept activate add apply associate attach buy cancel clear close copy create
    deactivate delete deregister destroy detach disable disassociate enable execute
    import invoke kill logout modify move pay purchase purge put reboot register reject
    release remove replace reset restart restore revoke run send set shutdown start
    stop submit terminate update upload
    """.split())  # noqa: SIM905
_FLOWS = {
    "clientCredentials": 'auth.OAuth2ClientCredentials("ID", "SECRET")',
    "password": 'auth.OAuth2Password("USER", "PASSWORD", client_id="ID")',
    "authorizationCode": 'auth.OAuth2AuthorizationCode("ID", "SECRET")',
    "deviceAuthorization": 'auth.OAuth2DeviceCode("ID")',
    "implicit": 'auth.OAuth2Implicit("ID")',
}


def markdown(text: str) -> str:
    """One line of text that Markdown shows as it is."""
    return re.sub(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))", r"\\\1", one_line(text))


def code_span(text: str) -> str:
    """Return text as Markdown code that is safe inside a table."""
    text = one_line(text).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def one_line(text: str) -> str:
    """Return text with single spaces, and without unprintable characters."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def env_prefix(package: str) -> str:
    """Return the prefix of the environment variables that a client reads."""
    return names.snake(package).upper()


def environment(api: ir.Api, package: str) -> dict[str, str]:
    """Return what each variable of `Client.from_env()` holds, by its name."""
    held = {each.name: each.default for each in api.client_parameters}
    prefix = env_prefix(package)
    return variables(
        Api(schemes=api.schemes, env_prefix=prefix, client_parameters=held)
    )


def place(scheme: Scheme) -> tuple[str, str] | None:
    """Where a key goes: such as "header", and the name there."""
    found = ((key, getattr(scheme, key)) for key in ("header", "query", "cookie"))
    return next(((key, name) for key, name in found if name), None)


def credential(scheme: Scheme, api: ir.Api) -> str | None:
    """The code that makes a credential for `scheme`, and for no other of the API's."""
    if where := place(scheme):
        is_alone = sum(each.kind == "apiKey" for each in api.schemes.values()) == 1
        selector = "" if is_alone else f", {where[0]}={quote(where[1])}"
        return f'auth.ApiKey("KEY"{selector})'
    if scheme.kind == "basic":
        return 'auth.Basic("USER", "PASSWORD")'
    if scheme.kind == "digest":
        return 'auth.Digest("USER", "PASSWORD")'
    if scheme.discovery_url:
        return _FLOWS["clientCredentials"]
    found = (code for flow, code in _FLOWS.items() if scheme.flows.get(flow))
    return next(found, None if scheme.kind == "other" else 'auth.Bearer("TOKEN")')


def first_call(api: ir.Api, package: str) -> str:
    """A program that makes the simplest call that only reads."""
    options = []
    server = api.servers[0] if api.servers else Server("")
    url = re.sub(r"\{(.*?)\}", lambda m: server.variables.get(m[1], m[0]), server.url)
    if "{" in url:  # a variable with no default
        options.append(f"base_url={quote(url)}")
    elif not origin_of(url):
        options.append(
            f"base_url={quote('https://HOST/' + url.strip('/'))}".replace('/"', '"')
        )
    operation = min(api.operations, key=_effort, default=None)
    found = _credentials(api, operation)
    options += [f"auth={found}"] if found else []
    line = 'client.request("GET", "/").status'
    if operation:
        options += _client_values(api, operation)
        given = [
            ("" if each.location == "path" else f"{each.name}=")
            + _sample(each.type, api)
            for each in operation.parameters
            if each.required
        ]
        given += ["body=..."] if operation.body and operation.body.required else []
        line = f"client.{operation.full_name}({', '.join(given)})"
    return (
        f"from {package} import Client{', auth' if found else ''}\n\n"
        f"with Client({', '.join(options)}) as client:\n"
        f"    print({line})"
    )


def _client_values(api: ir.Api, operation: ir.Operation) -> list[str]:
    """The client's keywords without which the operation cannot be called."""
    unset = {each.name for each in api.client_parameters if each.default is None}
    needed = [p for p in operation.parameters if p.is_needed and p.from_client in unset]
    samples = {each.from_client: _sample(each.type, api) for each in needed}
    return [f"{keyword}={sample}" for keyword, sample in samples.items()]


def _credentials(api: ir.Api, operation: ir.Operation | None) -> str | None:
    """For the best way to log in that the operation takes; else for any scheme."""
    security = (operation.security if operation else None) or api.security or ()
    ranks = {name: Auth().rank(scheme) for name, scheme in api.schemes.items()}
    stated = sorted(security, key=lambda needs: sum(ranks.get(n, 0) for n in needs))
    for needs in (*stated, *([name] for name in sorted(ranks, key=ranks.__getitem__))):
        codes = [credential(api.schemes[n], api) for n in needs if n in api.schemes]
        if found := list(dict.fromkeys(filter(None, codes))):
            return f"[{', '.join(found)}]" if found[1:] else found[0]
    return None


def _effort(operation: ir.Operation) -> tuple[object, ...]:
    required = sum(parameter.required for parameter in operation.parameters)
    is_dull = not ir.references([operation.result])
    words = operation.name.split("_")
    verb = words[1] if words[0] == "get" and words[1:] else words[0]
    return (
        operation.method != "GET",
        verb in _CHANGES,
        operation.deprecated,
        required,
        is_dull,
        len(operation.path),
    )


def _sample(kind: ir.Type, api: ir.Api) -> str:
    kind = ir.options(kind, api.definitions)[0]
    if isinstance(kind, ir.Constants):
        value = kind.values[0]
        return quote(value) if isinstance(value, str) else repr(value)
    if isinstance(kind, Scalar):
        return _SAMPLES.get(kind, '"..."')
    return "[...]" if isinstance(kind, ir.Array) else "{...}"
