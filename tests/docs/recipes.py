"""A page of docs/recipes/, followed in a folder as its reader would follow it."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from tests.support.clients import cli
from tests.support.environment import python_path

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "samples"


class Recipe:
    """Saves each block that begins with a comment such as `# app.py` as that file."""

    def __init__(self, name, folder, **variables):
        self.folder = folder
        self.text = (ROOT / "docs/recipes" / name).read_text(encoding="utf-8")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.variables = os.environ | {"PATH": path} | variables
        for block in self.blocks(r"\w+"):
            if named := re.match(r"# (\S+\.\w+)\n", block):
                self.write(named[1], block)

    def blocks(self, language):
        return re.findall(rf"(?ms)^```{language}\n(.*?)^```", self.text)

    def command(self, start):
        """The page's first line of shell that starts so."""
        lines = "".join(self.blocks("sh")).splitlines()
        return next(line for line in lines if line.startswith(start))

    def export(self):
        """Set the variable of the page's `export` line."""
        _, assignment = shlex.split(self.command("export "), comments=True)
        self.variables.update([assignment.split("=", 1)])

    def use_the_sample_client(self):
        self.variables |= python_path(SAMPLES)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def generate(self, command=None):
        """Run the page's `clientsmith generate` in this process, which saves a second."""
        command = command or self.command("clientsmith generate")
        with contextlib.chdir(self.folder):
            result = cli(*shlex.split(command)[1:])
        assert result.exit_code == 0, result.output

    def run(self, script, status=0):
        """Return what a script prints on both streams, once it has ended with `status`."""
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == status, done.stdout
        return done.stdout
