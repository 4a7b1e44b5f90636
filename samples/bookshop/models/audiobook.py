from typing import Literal

from .listing import Listing


class Audiobook(Listing):
    """A book read aloud."""

    kind: Literal["audiobook"]
    minutes: int
