"""What type checkers say of a program that uses a generated client."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path


def flagged_lines(checker, package, program):
    """Return the lines that mypy or pyright flags, and those that end in `# wrong`.

    The program knows the package as `api`.
    """
    folder = Path(package.__file__).parents[1]
    text = re.sub(r"\bfrom api\b", f"from {package.__name__}", textwrap.dedent(program))
    (folder / "program.py").write_text(text, encoding="utf-8")
    options = {
        "mypy": ["--strict", "--config-file="],
        "pyright": ["--outputjson", "--pythonpath", sys.executable],
    }
    command = [sys.executable, "-m", checker, *options[checker], "program.py"]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    lines = text.splitlines()
    if checker == "pyright":
        found = json.loads(said)["generalDiagnostics"]
        flagged = {lines[each["range"]["start"]["line"]] for each in found}
    else:
        errors = re.findall(r"^(.+):(\d+): error: (.*)", said, re.MULTILINE)
        flagged = {
            lines[int(number) - 1] if file == "program.py" else f"{file}: {message}"
            for file, number, message in errors
        }
    return flagged, {line for line in lines if line.endswith("# wrong")}
