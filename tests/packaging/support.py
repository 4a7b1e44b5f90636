"""Clean environments, and programs run in them."""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def environment(folder, *requirements):
    """The programs of a new environment that has only `requirements`, and no pip."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    pins = ["--constraint", ROOT / "constraints.txt"]
    run(folder, *pip, "install", "--no-compile", *pins, *requirements)
    return folder / "bin"
