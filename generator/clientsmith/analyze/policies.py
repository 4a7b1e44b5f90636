"""An operation's own routes, retry and rate limit: the user's, or else the spec's."""

from collections.abc import Mapping
from typing import Any

from clientsmith import ir, policies
from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.spec import Document, child
from clientsmith.spec.entries import Entry, EntryError

# In the order that the generated code has them.
EXTENSIONS = {
    "routes": "x-clientsmith-routes",
    "retry": "x-clientsmith-retry",
    "rate_limit": "x-clientsmith-rate-limit",
}
UNUSABLE = Flaw(
    "policy-invalid",
    "Correct the extension, or replace it under `operations` in clientsmith.yaml.",
)


def policies_of(
    operation: ir.Operation,
    pointer: str,
    document: Document,
    diagnostics: Diagnostics,
    configured: Mapping[str, Any],
) -> dict[str, Any]:
    """Return the policies that an operation has. `configured` replaces the spec's."""
    spec, chosen = document.at(pointer), dict(configured)
    for key, extension in EXTENSIONS.items():
        if key in configured or spec.get(extension) is None:
            continue
        entry = Entry(spec[extension], extension, child(pointer, extension))
        try:
            chosen |= policies.read_for_operation({key: entry})
        except EntryError as error:
            message = f"{operation.key} has no {key} of its own: {error.problem}"
            diagnostics.warn(UNUSABLE, entry.file, message)
    return {key: chosen[key] for key in EXTENSIONS if chosen.get(key)}
