from typing import TypedDict


class ProductPatchDict(TypedDict, total=False):
    """A field that is left out keeps its value."""

    priceCents: int
    note: str | None
    """Null removes the note."""
