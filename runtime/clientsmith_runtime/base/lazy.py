"""Importing modules, and computing attributes, on first use."""

import functools
import importlib
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from ..errors import ConfigError
from .checks import did_you_mean

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """A cached property without the lock that Python 3.11 has for all instances.

        A forked child could inherit that lock held, and a user's callback ran under it.
        """

        def __init__(self, function):
            super().__init__(function)
            self.lock = nullcontext()


def require(module: str, purpose: str, install: str = "") -> Any:
    """Import a package that only some features need, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        install = install or module.partition(".")[0]
        message = f"{purpose} needs the " + install.strip("'") + " package"
        raise ConfigError(f"{message}: pip install {install}") from error


def list_submodules(package: str) -> list[str]:
    """Return the names of a package's modules, without importing them."""
    import pkgutil

    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [module.name for module in modules]


def import_submodule(package: str, name: str) -> Any:
    """Import the module that an attribute stands for, or raise AttributeError."""
    try:
        if name.isidentifier() and not name.startswith("_"):
            module = importlib.import_module(f"{package}.{name}")
            # A removed group's folder may linger, and imports as a namespace package.
            if getattr(module, "__file__", None):
                return module
    except ModuleNotFoundError as error:
        if error.name != f"{package}.{name}":
            raise
    hint = "" if name.startswith("_") else did_you_mean(name, list_submodules(package))
    raise AttributeError(f"{package} has no {name!r}{hint}")


def import_on_first_use(package: str, places: dict[str, str]) -> None:
    """Give a package names whose modules are imported when they are first used.

    `places` maps each name to "module", or to "module.OtherName" for an alias.
    """
    module = sys.modules[package]

    def load(name: str) -> Any:
        if name not in places:
            raise AttributeError(
                f"{package} has no {name!r}{did_you_mean(name, places)}"
            )
        submodule, _, original = places[name].partition(".")
        source = importlib.import_module(f"{package}.{submodule}")
        setattr(module, name, getattr(source, original or name))
        return getattr(module, name)

    vars(module).update(
        __getattr__=load, __dir__=lambda: list(places), __all__=list(places)
    )
