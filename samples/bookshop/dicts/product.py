from typing import TypeAlias

from ..models.audiobook import Audiobook
from ..models.book import Book
from .audiobook import AudiobookDict
from .book import BookDict

ProductDict: TypeAlias = Book | BookDict | Audiobook | AudiobookDict
