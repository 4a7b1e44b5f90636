from typing import Literal

from .listing import Listing


class Book(Listing):
    """A printed book."""

    kind: Literal["book"]
    pages: int
