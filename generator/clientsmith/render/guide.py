"""What a client's README and reference say, and text that is safe in their Markdown."""

import re
from functools import lru_cache

from clientsmith import ir, names
from clientsmith.render.html import to_markdown
from clientsmith.render.python import quote
from clientsmith_runtime import Api, Scheme
from clientsmith_runtime.auth.aws import secure_server_for
from clientsmith_runtime.auth.environment import variables

REQUIREMENTS = ("httpx>=0.28.1,<1", "pydantic>=2.12,<3", "typing-extensions>=4.12")
_FLOWS = {
    "clientCredentials": 'auth.OAuth2ClientCredentials("ID", "SECRET")',
    "password": 'auth.OAuth2Password("USER", "PASSWORD", client_id="ID")',
    "authorizationCode": 'auth.OAuth2AuthorizationCode("ID", "SECRET")',
    "deviceAuthorization": 'auth.OAuth2DeviceCode("ID")',
    "implicit": 'auth.OAuth2Implicit("ID")',
}
_OAUTH2 = ("oauth2", "openIdConnect")
_BROWSER_FLOWS = ("authorizationCode", "implicit")
# Each variable is listed for an API that has one of these kinds of scheme, or flows.
_SERVES = {
    "TOKEN": ("bearer", *_OAUTH2),
    **dict.fromkeys(("USERNAME", "PASSWORD"), ("basic", "digest", "password")),
    **dict.fromkeys(("API_KEY", "API_KEY_PREFIX"), ("apiKey",)),
    **dict.fromkeys(("API_KEY_HEADER", "API_KEY_QUERY", "API_KEY_COOKIE"), ("apiKey",)),
    **dict.fromkeys(("AUTHORIZATION_URL", "REDIRECT_URI"), _BROWSER_FLOWS),
    "DEVICE_URL": ("deviceAuthorization",),
}
_CODE_OR_MARKUP = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))"
    r"|\\[^|]|<https?://[^\s<>|]+>|\\?(?P<mark>[<`|])"
)
# A link that is relative to the vendor's site leads nowhere from a client's folder.
_LOCAL_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?!https?://|mailto:)[^()]*\)")


def markdown(text: str) -> str:
    """One line of text that Markdown shows as it is."""
    return re.sub(r"([\\`*\[\]<>|&]|(?<!\w)_|_(?!\w))", r"\\\1", one_line(text))


def code_span(text: str) -> str:
    """Return text as Markdown code that is safe inside a table."""
    text = one_line(text).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


@lru_cache(maxsize=4096)
def prose(text: str) -> str:
    """Return a description's first paragraph as one line of Markdown, for a table too."""
    paragraphs = re.split(r"\n\s*\n", re.sub(r"(?ms)^ *(#|```.*?```)[^\n]*", "", text))
    line = one_line(next(filter(str.strip, paragraphs), ""))

    def shown(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0].replace("|", "\\|")
        return f"\\{found['mark']}" if found["mark"] else found[0]

    line = _CODE_OR_MARKUP.sub(shown, _LOCAL_LINK.sub(r"\1", line))
    return re.sub(r"^(?=~~~|\[[^]]*\]:)", r"\\", line)


def summary(operation: ir.Operation) -> str:
    """Return an operation's summary, or else the first sentence of its description."""
    first = re.split(r"(?<=[a-z)]\.) (?=[A-Z])", prose(operation.description))[0]
    return prose(operation.summary) or first


def server_note(description: str) -> str:
    """Return a server's description, which the client keeps as the spec has it."""
    return prose(to_markdown(description))


def one_line(text: str) -> str:
    """Return text with single spaces, and without unprintable characters."""
    line = " ".join(text.split())
    return line if line.isprintable() else "".join(filter(str.isprintable, line))


def env_prefix(package: str) -> str:
    """Return the prefix of the environment variables that a client reads."""
    return names.snake(package).upper()


def environment(api: ir.Api, package: str) -> dict[str, str]:
    """Return the variables of `Client.from_env()` that the API has a use for."""
    prefix = env_prefix(package)
    has: set[str] = {each.kind for each in api.schemes.values() if not each.aws_service}
    for scheme in api.schemes.values():
        # Only the discovery document tells which flows there are.
        has.update(_FLOWS if scheme.discovery_url else scheme.flows)
    held = {each.name: each.default for each in api.client_parameters}
    found = variables(
        Api(schemes=api.schemes, env_prefix=prefix, client_parameters=held)
    )
    if "password" not in has:
        found[f"{prefix}_USERNAME"] = "The user"
    if flows := [flow for flow in _FLOWS if flow in has]:
        found[f"{prefix}_OAUTH_FLOW"] = f"The flow to use: {', '.join(flows)}"
    return {
        name: purpose
        for name, purpose in found.items()
        if (serves := _SERVES.get(name.removeprefix(f"{prefix}_"))) is None
        or has.intersection(serves)
    }


def signature(api: ir.Api) -> Scheme | None:
    """Return the first scheme that is a signature for AWS, if there is one."""
    return next((each for each in api.schemes.values() if each.aws_service), None)


def server_to_sign_for(api: ir.Api) -> int | None:
    """Return the index of the server to use, if the default one would expose a signature."""
    if not (signature(api) and api.servers):
        return None
    first = api.servers[0]
    url = re.sub(r"\{(.*?)\}", lambda m: first.variables.get(m[1], m[0]), first.url)
    return secure_server_for(url, Api(servers=api.servers))


def has_oauth2(api: ir.Api) -> bool:
    """Return whether a token server may take a signed JWT for this API."""
    return any(each.kind in _OAUTH2 for each in api.schemes.values())


def place(scheme: Scheme) -> tuple[str, str] | None:
    """Where a key goes: such as "header", and the name there."""
    found = ((key, getattr(scheme, key)) for key in ("header", "query", "cookie"))
    return next(((key, name) for key, name in found if name), None)


def credential(scheme: Scheme, api: ir.Api) -> str | None:
    """The code that makes a credential for `scheme`, and for no other of the API's."""
    if scheme.aws_service:
        region = "" if scheme.aws_region else ', region="REGION"'
        return f'auth.AwsSigV4("KEY_ID", "SECRET"{region})'
    if where := place(scheme):
        is_alone = sum(each.kind == "apiKey" for each in api.schemes.values()) == 1
        selector = "" if is_alone else f", {where[0]}={quote(where[1])}"
        return f'auth.ApiKey("KEY"{selector})'
    if scheme.kind == "basic":
        return 'auth.Basic("USER", "PASSWORD")'
    if scheme.kind == "digest":
        return 'auth.Digest("USER", "PASSWORD")'
    flows = ["clientCredentials"] if scheme.discovery_url else scheme.flows
    for flow, code in _FLOWS.items():
        if flow in flows and (scheme.discovery_url or scheme.flows[flow]):
            has_scopes = any(api.schemes[name] == scheme for name in api.scopes)
            return f"{code[:-1]}, spec_scopes=True)" if has_scopes else code
    return None if scheme.kind == "other" else 'auth.Bearer("TOKEN")'
