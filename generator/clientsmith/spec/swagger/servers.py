"""Servers from Swagger 2's host, basePath and schemes."""

from clientsmith.spec.pointers import Json
from clientsmith.spec.shapes import Shapes


def servers(shapes: Shapes, holder: Json, pointer: str) -> list[Json]:
    """One server for each scheme that `holder`, the root or an operation, lists."""
    data = shapes.data
    shapes.texts(data, "#", "host", "basePath")
    path = "/" + data.get("basePath", "").strip("/")
    host = data.get("host", "").rstrip("/")
    if not host:
        return [{"url": path}] if "basePath" in data else []
    address = host + path.rstrip("/")
    if "://" in host:
        return [{"url": address}]
    schemes = [
        scheme.strip().lower() for scheme in shapes.strings(holder, "schemes", pointer)
    ]
    prefixes = [f"{scheme}:" for scheme in ("https", "http") if scheme in schemes]
    return [{"url": f"{prefix}//{address}"} for prefix in prefixes or [""]]
