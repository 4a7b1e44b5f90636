"""Loading a client, and finding the package and the runtime that it is made of.

A client has its own copy of the runtime, perhaps an older one. Its classes are taken
from that copy, and every use of a name that the runtime does not promise is here.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import click

import clientsmith_runtime
from clientsmith.diagnostics import InputError
from clientsmith.extract.job import AnyPath
from clientsmith_runtime.base.masking import SECRET_NAME

MANIFEST = "clientsmith.json"
# Losing these tokens costs a login by a person, or a refresh token that has rotated.
_KEPT_LOGINS = (
    "OAuth2AuthorizationCode",
    "OAuth2DeviceCode",
    "OAuth2Implicit",
    "OAuth2Token",
)
_AUTHORIZATION_PREFIXES = {
    "Basic": "Basic ",
    "BasicOrDigest": "",
    "Bearer": "Bearer ",
    "Digest": "Digest ",
    "OAuth1": "OAuth ",
    "OAuth1ThreeLegged": "OAuth ",
    "OAuth2": "Bearer ",
}


def connect(folder: AnyPath | None = None, *, factory: str | None = None) -> Any:
    """The client in `folder`, or one without a spec, set up from the environment.

    `factory`, as "module:function", returns a configured client in its place.
    """
    package = clientsmith_runtime if folder is None else _import_package(Path(folder))
    if factory is None:
        return _from_environment(package)
    client = _made_by(factory)
    if folder is not None and _folder_of(package_of(client)) != _folder_of(package):
        raise InputError(f"--client {factory} must return the Client of {folder}.")
    return client


@contextmanager
def _importing_from(*folders: Path) -> Iterator[None]:
    sys.path[:0] = map(str, folders)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for folder in folders:
            sys.path.remove(str(folder))


def _import_package(folder: Path) -> Any:
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a generated client: it has no {MANIFEST}. Give the folder"
            " that `clientsmith generate` wrote, or a method and a URL."
        )
    top = place = folder.resolve()
    while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
        top = top.parent
    name = ".".join(place.relative_to(top.parent).parts)
    try:
        with _importing_from(top.parent, Path.cwd()):
            package = importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"{folder} cannot be imported: {error}") from None
    if _folder_of(package) != place:
        raise InputError(
            f"{folder} cannot be imported: another module is named {name}."
        )
    return package


def _folder_of(module: Any) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).resolve().parent if file else None


def _made_by(factory: str) -> Any:
    module, _, name = factory.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), name)):
        raise InputError("Write --client as module:function, such as settings:client.")
    with _importing_from(Path.cwd()):
        try:
            client = getattr(importlib.import_module(module), name)()
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise InputError(f"--client {factory} failed: {problem}") from error
    runtime_of(client)
    return client


def _from_environment(package: Any) -> Any:
    try:
        client = package.Client.from_env()
        variable = f"{env_prefix(client)}_TOKEN_FILE"
        kinds = {type(each).__name__ for each in credentials_of(client)}
        if kinds.isdisjoint(_KEPT_LOGINS) or os.environ.get(variable, "").strip():
            return client
        client.close()
        home = Path(click.get_app_dir("clientsmith"), "tokens")
        os.environ[variable] = str(home / f"{env_prefix(client).lower()}.json")
        try:
            return package.Client.from_env()
        finally:
            del os.environ[variable]
    except package.ConfigError as error:
        raise InputError(str(error)) from None


def runtime_of(client: Any) -> Any:
    for kind in type(client).__mro__:
        runtime = sys.modules.get(kind.__module__.rpartition(".")[0])
        if kind is getattr(runtime, "BaseClient", None) and runtime:
            if isinstance(client, runtime.Client):
                return runtime
            break
    raise InputError(f"A Clientsmith Client is needed, not {type(client).__name__}.")


def package_of(client: Any) -> Any:
    """The generated package; None for a client without a spec."""
    for kind in type(client).__mro__:
        package = sys.modules.get(kind.__module__.rpartition(".")[0])
        if (folder := _folder_of(package)) and (folder / MANIFEST).is_file():
            return package
    return None


def env_prefix(client: Any) -> str:
    return str(client._api.env_prefix)


def key_headers(client: Any) -> set[str]:
    """The headers that the spec puts API keys in, in lower case."""
    return {s.header.lower() for s in client._api.schemes.values() if s.header}


def credentials_of(client: Any) -> list[Any]:
    return list(client._session.settings.options.get("auth") or ())


def routes_of(client: Any) -> dict[Any, Any]:
    return dict(client._session.settings.options.get("routes", {}))


def has_shared_quota(client: Any) -> bool:
    return getattr(client._session.settings.rate_limit, "_name", None) is not None


class Signer(NamedTuple):
    """A kind of credential, and where it goes. That is not known for the user's own."""

    kind: str
    prefix: str = ""
    header: str | None = None
    query: str | None = None
    cookie: str | None = None


def signers(client: Any, call: Any, url: str) -> list[Signer]:
    """Those that a call would carry. None is asked to sign, which could be a login."""
    settings = client._session.settings
    if not settings.trusts(url, call.operation):
        return []
    uses = settings.keyring.for_security(call.operation.security)
    return [_signer(credential, scheme) for credential, scheme in uses]


def _signer(credential: Any, scheme: Any) -> Signer:
    kind = type(credential).__name__
    family = [each.__name__ for each in type(credential).__mro__]
    if "ApiKey" in family:
        at = credential._place or scheme
        prefix = credential._value.removesuffix(credential._key)
        return Signer(kind, prefix, at.header, at.query, at.cookie)
    if "Login" in family:
        own = credential
        return Signer(kind, own._prefix, own._header, own._query, own._cookie)
    if "OAuth2" in family and credential._options.get("token_in") == "query":
        return Signer(kind, query="access_token")
    for name in filter(_AUTHORIZATION_PREFIXES.__contains__, family):
        return Signer(kind, _AUTHORIZATION_PREFIXES[name], "Authorization")
    return Signer(kind)


def is_routed_to_skip(error: Any) -> bool:
    return bool(error._skip)


def secrets_of(response: Any) -> set[str]:
    """With those that the user has put in the query, for want of a scheme."""
    query = parse_qsl(response.url.partition("?")[2])
    return {*response._secrets, *(v for name, v in query if SECRET_NAME.search(name))}


def plain_body(response: Any) -> Any:
    """A body of any media type as data, before models are built from it."""
    return response._decoded[0]
