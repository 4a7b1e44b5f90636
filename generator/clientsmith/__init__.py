"""Typed Python clients from OpenAPI documents.

The command line is the main interface. `clientsmith.sync`, `clientsmith.extract` and
`clientsmith.dlt` are for programs, and each is imported on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clientsmith.diagnostics import InputError
    from clientsmith.syncing.command import sync
    from clientsmith.syncing.reports import StreamReport, SyncFailed, SyncReport

__all__ = ["InputError", "StreamReport", "SyncFailed", "SyncReport", "sync"]
_MODULES = {"InputError": "diagnostics", "sync": "syncing.command"}


def __getattr__(name: str) -> Any:
    if name in ("dlt", "extract"):
        return importlib.import_module(f"{__name__}.{name}")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, "syncing.reports")
    return getattr(importlib.import_module(f"{__name__}.{module}"), name)
