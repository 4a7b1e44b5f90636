"""Work on a second core, in a fork of this process.

The fork only ever saves time. Where it is not safe, or gives no whole result, this process
does the work itself. So results and errors are the same on any number of cores.
"""

import gc
import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TypeVar

FEWEST_ITEMS = 200
"""With fewer operations, events or files than this, a fork costs more than it saves."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_halves(
    work: Callable[[Sequence[_Item]], list[_Result]], items: Sequence[_Item]
) -> list[_Result]:
    """Return the results of `work` for the first half of `items` and then the second."""
    if len(items) < FEWEST_ITEMS:
        return work(items)
    middle = len(items) // 2
    with meanwhile(lambda: work(items[middle:]), len(items)) as second_half:
        return work(items[:middle]) + second_half()


@contextmanager
def meanwhile(
    work: Callable[[], _Result], size: int
) -> Iterator[Callable[[], _Result]]:
    """Start `work` on `size` items, and yield a function that waits for its result.

    `work` may run in another process, or twice, so it must have no other effect.
    """
    with ExitStack() as cleanup:
        channel = None
        if size >= FEWEST_ITEMS and _can_fork():
            # A sandbox or a subinterpreter may refuse, and memory may be short.
            with suppress(OSError, RuntimeError):
                channel = _fork(work, cleanup)
        yield lambda: _receive(channel, work) if channel else work()


def _can_fork() -> bool:
    """macOS's libraries do not survive a fork, and another thread may hold a lock."""
    # With green threads, the fork would go on with the program's other tasks.
    if sys.platform != "linux" or "greenlet" in sys.modules:
        return False
    try:
        # Unlike `threading`, this also lists the threads of native libraries.
        is_alone = len(os.listdir("/proc/self/task")) == 1
        return is_alone and len(os.sched_getaffinity(0)) > 1
    except OSError:
        return False


def _fork(work: Callable[[], object], cleanup: ExitStack) -> socket.socket:
    """Start a process that sends the result of `work`, and that `cleanup` ends."""
    ours, theirs = map(cleanup.enter_context, socket.socketpair())
    ours.settimeout(None)  # The program may have set a default.
    # They stay blocked in the fork, which must run none of the program's handlers.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        if (pid := os.fork()) == 0:
            _serve(work, theirs, ours)
        cleanup.callback(_end, pid)
        theirs.close()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return ours


def _serve(
    work: Callable[[], object], channel: socket.socket, other_end: socket.socket
) -> NoReturn:
    def exit_with_parent() -> None:
        try:
            channel.recv(1)  # It returns when the other end closes, even by a kill.
        finally:
            os._exit(0)

    try:
        gc.disable()  # The program's garbage may have finalizers, which remove files.
        other_end.close()
        channel.settimeout(None)
        threading.Thread(target=exit_with_parent).start()
        result = work()
        channel.sendall(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        channel.shutdown(socket.SHUT_WR)
    finally:
        os._exit(0)


def _receive(channel: socket.socket, work: Callable[[], _Result]) -> _Result:
    # A pickle that is cut short never loads, and only our own fork can have written it.
    with (
        suppress(EOFError, ConnectionError, pickle.UnpicklingError),
        channel.makefile("rb") as stream,
    ):
        result: _Result = pickle.loads(stream.read())
        return result
    return work()


def _end(pid: int) -> None:
    # The program may have its children reaped for it.
    with suppress(ChildProcessError, ProcessLookupError):
        if os.waitpid(pid, os.WNOHANG) == (0, 0):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
