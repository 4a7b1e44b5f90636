"""Reading several slow iterators at once, with their values in order.

The runtime's `map` gives results only; a resumable run needs each response and checkpoint.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
# How far an iterator may run ahead of its turn. This bounds the memory.
_AHEAD = 4


def in_order(
    sources: Iterable[Iterator[T]], concurrency: int
) -> Generator[T, None, None]:
    """Yield the values of each source in turn, reading `concurrency` sources at once."""
    waiting, stopping = iter(sources), threading.Event()
    running: deque[tuple[Iterator[T], Future[list[T]]]] = deque()
    try:
        while True:
            for source in islice(waiting, concurrency - len(running)):
                running.append((source, _read_ahead(source, stopping)))
            if not running:
                return
            source, future = running.popleft()
            chunk = future.result()
            if len(chunk) == _AHEAD:
                running.appendleft((source, _read_ahead(source, stopping)))
            yield from chunk
    except GeneratorExit:
        stopping.set()
        wait([future for _, future in running])
        raise
    finally:
        stopping.set()


def _read_ahead(source: Iterator[T], stopping: threading.Event) -> Future[list[T]]:
    future: Future[list[T]] = Future()

    def read() -> None:
        chunk = []
        try:
            for value in islice(source, _AHEAD):
                chunk.append(value)
                if stopping.is_set():
                    break
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(chunk)

    # The thread is a daemon, so that Ctrl-C need not wait for a request's retries.
    threading.Thread(target=read, daemon=True).start()
    return future
