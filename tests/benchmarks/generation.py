"""What the measures of generation in peers.py need: edits to a spec, and true memory."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PATH = "/orgs/{org}/actions/runners"


def _describe(spec):
    spec["paths"][PATH]["get"]["description"] += " It has one more sentence."


def _add_parameter(spec):
    added = {"name": "busy", "in": "query", "schema": {"type": "boolean"}}
    spec["paths"][PATH]["get"]["parameters"].append(added)


def _add_property(spec):
    content = spec["paths"][PATH]["get"]["responses"]["200"]["content"]
    added = {"type": "string", "enum": ["east", "west"]}
    content["application/json"]["schema"]["properties"]["region"] = added


def _add_operation(spec):
    added = spec["paths"][PATH]["get"] | {"operationId": "actions/list-idle-runners"}
    spec["paths"][f"{PATH}/idle"] = {"get": added}


# Each changes one operation of GitHub's spec.
EDITS = {
    "a description": _describe,
    "a new parameter": _add_parameter,
    "a new property of a response": _add_property,
    "a new operation": _add_operation,
}


def peak_megabytes(command, cwd, **environment):
    """The most that a command and its children hold at once, counting shared pages once.

    Sampling takes time from the command, so this is never a run that is timed.
    """
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak = 0
    while process.poll() is None:
        with suppress(OSError, IndexError):  # One of them has just ended.
            peak = max(peak, _kilobytes(process.pid))
        time.sleep(0.02)
    return peak / 1024


def _kilobytes(pid):
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(own) + sum(map(_kilobytes, children))
