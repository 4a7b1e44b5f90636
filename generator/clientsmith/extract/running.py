"""Running a job: its pages go to a destination in order, until the end or a failure."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from clientsmith.extract.ordering import in_order
from clientsmith.extract.outcomes import Failure, failure_of
from clientsmith.extract.pages import Piece

AnyPiece = TypeVar("AnyPiece", bound=Piece)
_Taken = TypeVar("_Taken", bound=Piece, contravariant=True)


class Destination(Protocol[_Taken]):
    """Where the pages of a job go. It stores their rows together with their position."""

    def is_full(self, piece: _Taken | None) -> bool:
        """Return whether to stop before this piece or, for None, before the next fetch."""

    def write(self, piece: _Taken) -> None:
        """Take a page."""

    def may_skip(self, piece: _Taken) -> bool:
        """Return whether the job may go on without the rest of a failed task."""

    def skip(self, piece: _Taken, failure: Failure) -> None:
        """Record that a task was given up."""


def run_job(
    runtime: Any,
    sources: Iterable[Iterator[AnyPiece]],
    destination: Destination[AnyPiece],
    concurrency: int | None = None,
) -> Failure | None:
    """Give each source's pages to the destination, and return the failure that ended it.

    With `concurrency`, that many sources are read at once, in threads.
    """
    with closing(_fetch(sources, concurrency)) as pieces:
        for piece in pieces:
            if destination.is_full(piece):
                break
            if piece.error:
                failure = failure_of(runtime, piece.error, piece.task)
                failure = replace(failure, rows_kept=piece.start.rows)
                if not destination.may_skip(piece):
                    return failure
                destination.skip(piece, failure)
            else:
                destination.write(piece)
            if destination.is_full(None):
                break
    return None


def _fetch(
    sources: Iterable[Iterator[AnyPiece]], concurrency: int | None
) -> Generator[AnyPiece, None, None]:
    if concurrency:
        yield from in_order(sources, concurrency)
    else:
        for source in sources:
            yield from source
