"""The names that generated code imports.

None may be removed or changed, because older clients run on newer runtimes.
"""

import typing

from .base.drivers import Async, Sync
from .base.lazy import import_on_first_use
from .client import BaseClient
from .endpoints import Group, Mode, endpoint, paged_endpoint
from .operations import (
    Api,
    Body,
    Cookie,
    Header,
    Operation,
    Part,
    Path,
    Query,
    QueryString,
    Scheme,
    Server,
)
from .schema.markers import (
    ABSENT,
    AnyKeys,
    FromIndex,
    IsoText,
    JsonObject,
    ListLike,
    ReadOnly,
    SequenceOrSet,
    Tagged,
    Timedelta,
    WriteOnly,
    Xml,
    forward,
)
from .wire.uploads import RawBody, Upload

# Type checkers take this name for true, and Jedi goes by its value. So only Jedi follows
# the import below, which never runs.
TYPE_CHECKING = False
if not TYPE_CHECKING and typing.TYPE_CHECKING:
    from .for_jedi import endpoint, paged_endpoint

__all__ = [
    "ABSENT",
    "AnyKeys",
    "Api",
    "Async",
    "BaseClient",
    "Body",
    "Cookie",
    "FromIndex",
    "Group",
    "Header",
    "IsoText",
    "JsonObject",
    "ListLike",
    "Mode",
    "Operation",
    "Part",
    "Path",
    "Query",
    "QueryString",
    "RawBody",
    "ReadOnly",
    "Scheme",
    "SequenceOrSet",
    "Server",
    "Sync",
    "Tagged",
    "Timedelta",
    "Upload",
    "WriteOnly",
    "Xml",
    "endpoint",
    "forward",
    "import_on_first_use",
    "paged_endpoint",
]
