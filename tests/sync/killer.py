"""Runs a sync for each line of stdin, and prints its exit code.

    python killer.py DESTINATION

A line has the number of statements after which SIGKILL ends the run, or 0 for no kill.
A timer would mostly catch it waiting for the network.
"""

import os
import signal
import sys
import time
import traceback

import clientsmith
from clientsmith.extract.databases import Database, database_at
from clientsmith.locking import LockedError


def die_after(steps):
    def counted(method):
        def call(*arguments):
            nonlocal steps
            result, steps = method(*arguments), steps - 1
            if steps == 0:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    Database.execute, Database.insert = map(
        counted, (Database.execute, Database.insert)
    )


def run(destination):
    # A server needs a moment to notice that the run before has died.
    for _ in range(100):
        try:
            return int(not clientsmith.sync(to=destination).ok)
        except LockedError:
            time.sleep(0.1)
        except clientsmith.SyncFailed as error:
            print(error, file=sys.stderr)
            return 1
    raise TimeoutError("the lock was never freed")


if __name__ == "__main__":
    # This spares each run the imports. DuckDB's would start threads, which do not fork.
    assert clientsmith.sync and (".duckdb" in sys.argv[1] or database_at(sys.argv[1]))
    for line in sys.stdin:
        if not (child := os.fork()):
            die_after(int(line))
            try:
                os._exit(run(sys.argv[1]))
            except BaseException:
                traceback.print_exc()
                os._exit(99)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
