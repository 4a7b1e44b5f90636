from typing import Annotated, TypeAlias

from .._runtime import Tagged
from .audiobook import Audiobook
from .book import Book

Product: TypeAlias = Annotated[
    Book | Audiobook,
    Tagged("kind", {"audiobook": Audiobook, "book": Book}),
]
