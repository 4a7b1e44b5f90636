"""The names that generated code imports.

None may be removed or changed, because older clients run on newer runtimes.
"""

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
