"""What generated code is built from. Older clients run on newer runtimes, so it stays."""

from .client import BaseClient
from .drivers import Async, Sync
from .endpoints import Group, Mode, endpoint, import_on_first_use, paged_endpoint
from .markers import (
    ABSENT,
    IsoText,
    JsonObject,
    ReadOnly,
    Tagged,
    WriteOnly,
    Xml,
    forward,
)
from .operation import (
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
from .wire.uploads import RawBody, Upload

__all__ = [
    "ABSENT",
    "Api",
    "Async",
    "BaseClient",
    "Body",
    "Cookie",
    "Group",
    "Header",
    "IsoText",
    "JsonObject",
    "Mode",
    "Operation",
    "Part",
    "Path",
    "Query",
    "QueryString",
    "RawBody",
    "ReadOnly",
    "Scheme",
    "Server",
    "Sync",
    "Tagged",
    "Upload",
    "WriteOnly",
    "Xml",
    "endpoint",
    "forward",
    "import_on_first_use",
    "paged_endpoint",
]
