"""Runs a command again and again, each time killed by SIGKILL, until it gets to its end.

    python killer.py SEED ARGUMENT...

A run dies just before or after one of its steps on disk, picked by the seed: a timer
would mostly catch it waiting for the network. Prints the number of kills.
An unbroken run is made first, in the folder `unbroken`.
"""

import contextlib
import os
import random
import re
import signal
import sys

from clientsmith.cli import main

STEPS = {"fsync", "replace", "truncate", "unlink", "write", "executemany", "execute"}


def run_for(steps, arguments):
    def watch(frame, event, function):
        nonlocal steps
        if event in ("c_call", "c_return") and function.__name__ in STEPS:
            is_ours = (
                re.search("outputs|databases", frame.f_code.co_filename) is not None
            )
            steps -= is_ours or "pathlib" in frame.f_code.co_filename
            if not steps:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    main(arguments, standalone_mode=False)
    os._exit(0)


if __name__ == "__main__":
    seed, *arguments = sys.argv[1:]
    chance = random.Random(seed)
    # The unbroken run also spares the others their imports.
    os.mkdir("unbroken")
    with contextlib.chdir("unbroken"):
        main(arguments, standalone_mode=False)
    most = 8
    for kills in range(200):
        most += 3  # so that the longest stretch between two commits is passed at last
        steps = chance.randint(1, most)
        if not (child := os.fork()):
            run_for(steps, arguments)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code != -signal.SIGKILL:
            print(kills)
            sys.exit(code)
    sys.exit("the run never ended")
