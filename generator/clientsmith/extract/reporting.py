"""What a run tells its user besides its result."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

log = logging.getLogger("clientsmith.extract")
"""Takes notes at the level INFO, which the commands print to stderr."""
sync_log = logging.getLogger("clientsmith.sync")
"""Takes the notes and the warnings of a sync."""
# A run that had no room to begin has left nothing for --resume alone to find.
WHEN_THERE_IS_ROOM = "Once there is room, repeat the command with --resume added."


@contextmanager
def writing_to(path: str | PathLike[str]) -> Iterator[None]:
    """Put a file's name into an OSError that has none, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = os.fspath(path)
        raise


def write_stdout(content: bytes) -> None:
    """Write all of `content` to stdout, or raise OSError."""
    with writing_to("stdout"):
        sys.stdout.flush()
        # What a failed write left in the buffer would fail once more when Python exits.
        stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        rest = memoryview(content)
        # An unbuffered stream may take only a part, and raises no error for that.
        while rest:
            rest = rest[stream.write(rest) :]
