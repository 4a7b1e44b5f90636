"""Servers: a URL that is as complete as the spec allows, and usable variables."""

import re
from urllib.parse import urljoin

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_SCHEME = re.compile(r"[\w+.{}-]+://")
_BARE_HOST = re.compile(
    r"(([\w{}-]+\.)+[a-zA-Z{][\w{}-]+|localhost|[\d.]{7,})(:[\w{}]+)?(/|$)"
)


def repair_servers(
    shapes: Shapes, holder: Json, pointer: str, spec_url: str | None
) -> None:
    """Complete the URLs and variables of servers, and drop those with no URL."""
    servers = []
    for entry, place in shapes.items(holder, "servers", pointer):
        server = {"url": entry} if isinstance(entry, str) else entry
        if not isinstance(server, dict) or not isinstance(server.get("url"), str):
            shapes.warn(
                flaws.INVALID_SERVER, place, "A server has no URL; it is dropped."
            )
            continue
        shapes.texts(server, place, "name", "description")
        _repair_variables(shapes, server, place)
        server["url"] = _complete_url(shapes, server, place, spec_url)
        servers.append(server)
    holder["servers"] = servers


def _repair_variables(shapes: Shapes, server: Json, pointer: str) -> None:
    written = shapes.object(server, "variables", pointer)
    server["variables"] = variables = {}
    for name in dict.fromkeys([*written, *PLACEHOLDER.findall(server["url"])]):
        place = child(pointer, "variables", name)
        entry = written.get(name)
        variables[name] = dict(entry) if isinstance(entry, dict) else {"default": entry}
        variable = variables[name]
        shapes.texts(variable, place, "default", "description")
        if "enum" in variable:
            variable["enum"] = shapes.strings(variable, "enum", place)
        if "default" not in variable:
            # A guessed value could send credentials to somebody else's host.
            variable["default"] = (variable.get("enum") or [f"{{{name}}}"])[0]
            message = f"{name!r} has no default; {variable['default']!r} is used."
            shapes.warn(flaws.INVALID_SERVER, place, message)


def _complete_url(
    shapes: Shapes, server: Json, pointer: str, spec_url: str | None
) -> str:
    url: str = server["url"].strip()
    expanded = PLACEHOLDER.sub(lambda m: server["variables"][m[1]]["default"], url)
    if _SCHEME.match(expanded):
        return url
    if _BARE_HOST.match(expanded):
        message = f"{url!r} has no scheme; it is read as a host, with https."
        shapes.warn(flaws.INVALID_SERVER, pointer, message)
        return f"https://{url}"
    if url.startswith("//"):
        return f"{(spec_url or 'https').partition(':')[0]}:{url}"
    if spec_url and not url.startswith("{"):
        return urljoin(spec_url, url or "/")
    return url
