"""The passes that make a Document, in order."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import Diagnostics, InputError
from clientsmith.spec.aws import restore_protocol
from clientsmith.spec.bundling import bundle
from clientsmith.spec.document import Document
from clientsmith.spec.download import is_url, public
from clientsmith.spec.entries import Entry
from clientsmith.spec.extra_paths import merge_extra_paths
from clientsmith.spec.repair import repair
from clientsmith.spec.sources import Sources
from clientsmith.spec.swagger import upgrade
from clientsmith.spec.trail import Trail


def load(
    source: str,
    diagnostics: Diagnostics,
    *,
    headers: Mapping[str, str] = {},
    allow_refs: Sequence[str] = (),
    overlays: Sequence[Path] = (),
    strict: bool = False,
    may_restore: bool = True,
) -> Document:
    """Read the spec at a path or URL. Raises InputError if it cannot be used.

    `headers` go to the spec's own origin only. `allow_refs` are the folders and URL
    prefixes that references may reach besides the spec's own folder or origin.
    Without `may_restore`, a spec that was converted from a service model stays as it is.
    """
    # Slow to import, and the project file is read with this package too.
    from clientsmith.spec.validation import validate

    trail = Trail()
    sources = Sources(source, headers, allow_refs, trail)
    # The root document as written. Changes made to it here are seen by every pass.
    root = sources.documents[sources.root]
    for path in overlays if isinstance(root, dict) else ():
        from clientsmith.spec.overlays import apply  # slow to import too

        content = sources.read_file(path, str(path), "the path of an overlay")
        apply(Entry.read(content, str(path)), root, diagnostics)

    version = _settle_version(root, sources.name)
    data, schema_links = bundle(sources, trail)
    validate(data, version, trail, strict=strict)
    merge_extra_paths(data, trail)
    if version == "2.0":
        data = upgrade(data, trail)
    repair(data, trail, public(sources.root) if is_url(sources.root) else None)
    schema_links.update(data, trail)
    is_restored = may_restore and restore_protocol(data, trail)
    trail.report(diagnostics, sources.name)
    inputs = sources.inputs if sources.is_local else None
    return Document(data, trail, inputs, is_restored)


def _settle_version(root: Any, name: str) -> str:
    """The major and minor version. The field is rewritten in its standard form."""
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger"}:
        problem = (
            "it is empty" if root is None else "it has no 'openapi' or 'swagger' field"
        )
        raise InputError(
            f"{name} is not an OpenAPI document: {problem}."
            " Give the main file of an OpenAPI 3 or Swagger 2 spec."
        )
    field = "openapi" if "openapi" in root else "swagger"
    written = str(root[field])
    version = ".".join([*written.strip().removeprefix("v").split("."), "0"][:2])
    if version not in ("2.0", "3.0", "3.1", "3.2"):
        raise InputError(
            f"{name}, at #/{field}: version {written[:20]!r} is not supported."
            " Convert the spec to Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2."
        )
    root.pop("swagger", None)
    root.pop("openapi", None)
    root.update(
        {"swagger": version} if version == "2.0" else {"openapi": f"{version}.0"}
    )
    return version
