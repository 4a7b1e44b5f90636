"""Loading a client, and finding the package and the runtime that it is made of.

A client has its own copy of the runtime, perhaps an older one. Its classes are taken
from that copy.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import clientsmith_runtime
from clientsmith.diagnostics import InputError
from clientsmith.extract.job import AnyPath
from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.tooling import ClientFacts

MANIFEST = "clientsmith.json"
# Losing these tokens costs a login by a person, or a refresh token that has rotated.
_KEPT_LOGINS = (
    "OAuth1ThreeLegged",
    "OAuth2AuthorizationCode",
    "OAuth2DeviceCode",
    "OAuth2Implicit",
    "OAuth2Token",
)


def connect(folder: AnyPath | None = None, *, factory: str | None = None) -> Any:
    """Return the client in `folder`, or one without a spec, set up from the environment.

    `factory`, as "module:function", returns a configured client in its place.
    """
    package = clientsmith_runtime if folder is None else _import_package(Path(folder))
    if factory is None:
        return _create_from_environment(package)
    client = _call_factory(factory)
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


def _call_factory(factory: str) -> Any:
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


def _create_from_environment(package: Any) -> Any:
    """Create a client, with a default token file if its login is worth keeping."""
    try:
        client = package.Client.from_env()
        facts = facts_of(client)
        variable = f"{facts.env_prefix}_TOKEN_FILE"
        needs_file = any(name in _KEPT_LOGINS for name in facts.credential_classes)
        if not needs_file or os.environ.get(variable, "").strip():
            return client
        client.close()
        home = Path(click.get_app_dir("clientsmith"), "tokens")
        os.environ[variable] = str(home / f"{facts.env_prefix.lower()}.json")
        try:
            return package.Client.from_env()
        finally:
            del os.environ[variable]
    except package.ConfigError as error:
        raise InputError(str(error)) from None


def runtime_of(client: Any) -> Any:
    """Return the copy of the runtime that a sync client is built on."""
    # This is how `tooling` is found, so it cannot be asked. Every runtime must define
    # BaseClient in a module directly inside its package.
    for cls in type(client).__mro__:
        runtime = sys.modules.get(cls.__module__.rpartition(".")[0])
        if cls is getattr(runtime, "BaseClient", None) and runtime:
            if isinstance(client, runtime.Client):
                return runtime
            break
    raise InputError(f"A Clientsmith Client is needed, not {type(client).__name__}.")


def package_of(client: Any) -> Any:
    """Return the generated package; None for a client without a spec."""
    for cls in type(client).__mro__:
        package = sys.modules.get(cls.__module__.rpartition(".")[0])
        if (folder := _folder_of(package)) and (folder / MANIFEST).is_file():
            return package
    return None


def facts_of(client: Any) -> ClientFacts:
    """Return how a client is set up."""
    return tooling_of(runtime_of(client)).describe_client(client)
