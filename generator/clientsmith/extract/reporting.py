"""What a run tells its user besides its result."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

log = logging.getLogger("clientsmith.extract")
"""Takes notes at the level INFO, which the commands print to stderr."""


@contextmanager
def writing_to(path: str | PathLike[str]) -> Iterator[None]:
    """Put a file's name into an OSError that has none, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = os.fspath(path)
        raise
