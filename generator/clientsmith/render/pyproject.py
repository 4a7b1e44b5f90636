"""The pyproject.toml that builds a client as a wheel, from the folder above it."""

import json
import re
from importlib import metadata

import clientsmith_runtime
from clientsmith import ir
from clientsmith.diagnostics import InputError
from clientsmith.render import guide
from clientsmith.render.target import Target

_EXTRAS = {"http2": "h2>=4", "pkcs12": "cryptography>=42", "socks": "socksio>=1"}


def pyproject_text(api: ir.Api, target: Target) -> str:
    """Return the text of a client's pyproject.toml."""
    folders, requirements = [target.package], list(guide.REQUIREMENTS)
    if target.runtime == clientsmith_runtime.__name__:
        requirements.insert(0, f"clientsmith>={metadata.version('clientsmith')}")
    elif target.runtime and target.runtime.startswith("."):
        raise InputError(
            f"{target.package} imports its runtime as {target.runtime}, so it works only"
            " inside the package around it and cannot be a wheel of its own"
        )
    elif target.runtime:
        folders.append(target.runtime.partition(".")[0])
    summary = f"A client for {guide.one_line(api.title)}"
    tables: dict[str, dict[str, object]] = {
        "build-system": {
            "requires": ["hatchling>=1.27"],
            "build-backend": "hatchling.build",
        },
        "project": {
            "name": "-".join(re.findall("[a-z0-9]+", target.package.lower())) or "api",
            "version": _version(api.version),
            "description": summary,
            "readme": f"{target.package}/README.md",
            "requires-python": ">=3.11",
            "dependencies": requirements,
        },
        "project.optional-dependencies": {k: [v] for k, v in _EXTRAS.items()},
        # A line such as "*.json" in a .gitignore must not thin out the wheel.
        "tool.hatch.build": {"only-include": folders, "ignore-vcs": True},
    }
    # JSON's strings, lists and booleans are TOML's too.
    return "\n".join(
        f"[{name}]\n"
        + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in t.items())
        for name, t in tables.items()
    )


def _version(text: str) -> str:
    """The first run of numbers: 1.2 for "v1.2-beta", 2024.1.31 for a date."""
    found = re.search(r"\d{4}-\d\d-\d\d|\d{1,18}(\.\d{1,18})*", text, re.ASCII)
    return ".".join(str(int(n)) for n in re.split("[.-]", found[0])) if found else "0"
