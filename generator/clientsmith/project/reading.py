"""The project file to jobs."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from clientsmith import editions, policies
from clientsmith.diagnostics import InputError
from clientsmith.job import PROJECT_RUNTIME, Job, Override, is_module, is_name
from clientsmith.project.publishing import read_distributions
from clientsmith.project.renames import read_renames
from clientsmith.project.streams import read_streams
from clientsmith.project.styles import read_style
from clientsmith.spec.download import is_url
from clientsmith.spec.entries import Entry
from clientsmith.streams import Stream
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.base.headers import check_header
from clientsmith_runtime.errors import ConfigError

FILE_NAME = "clientsmith.yaml"
FORMAT = 1
_API_KEYS = (
    *("spec", "edition", "headers", "allow_refs", "overlays", "include", "exclude"),
    *("operations", *policies.READERS, "templates", "strict"),
    *("rename", "client_parameters", "idempotency_header", "publish", "streams"),
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Project:
    """A project file that has been read and checked."""

    file: Path
    out: Path
    runtime: str
    _jobs: Mapping[str, Job]
    _settings: Mapping[str, Mapping[str, Entry]]
    streams: Sequence[Stream] = ()
    """The streams of all its APIs, each after its parent."""

    @property
    def names(self) -> list[str]:
        """The import names of its APIs, in the file's order."""
        return list(self._jobs)

    def defaults(self, name: str) -> Mapping[str, Any]:
        """Return an API's `retry`, `rate_limit` and `routes`, as the runtime's objects."""
        return self._jobs[name].defaults

    def job(self, name: str) -> Job:
        """Only now is the environment read: one API needs no other's secrets."""
        if name not in self._jobs:
            hint = did_you_mean(name, self._jobs) or f"; it has {', '.join(self._jobs)}"
            raise InputError(f"{self.file} has no API {name!r}{hint}")
        settings = self._settings[name]
        listed = settings["headers"].mapping() if "headers" in settings else {}
        return replace(
            self._jobs[name],
            spec=_source(_expanded(settings["spec"]), self.file),
            headers={key: _header(entry) for key, entry in listed.items()},
        )


def job_for(folder: Path) -> Job | None:
    """The job that ./clientsmith.yaml defines for the client in `folder`, if any."""
    if not Path(FILE_NAME).is_file():
        return None
    project = read(Path(FILE_NAME))
    for name in project.names:
        if (project.out / name).resolve() == folder.resolve():
            return project.job(name)
    return None


def job_named(name: str) -> Job | None:
    """The job of that API in ./clientsmith.yaml, unless `name` is a file or a URL."""
    if not is_name(name) or Path(name).is_file() or not Path(FILE_NAME).is_file():
        return None
    return read(Path(FILE_NAME)).job(name)


def read(file: Path) -> Project:
    """Read a project file, and raise InputError at the line of any mistake."""
    root = Entry.read(file.read_bytes(), str(file))
    if stated := root.mapping().get("format"):
        _check_format(stated)
    keys = ["format", "out", "runtime", "apis"]
    top = root.settings(keys, ["format", "out", "apis"], extensions=True)
    out = _path(top["out"].text(), file)
    runtime = top["runtime"].text() if "runtime" in top else PROJECT_RUNTIME
    if not is_module(runtime):
        raise top["runtime"].error(f"{runtime!r} is not the name of a module")
    jobs: dict[str, Job] = {}
    settings = {}
    for name, entry in top["apis"].mapping().items():
        if not is_name(name) or name == PROJECT_RUNTIME:
            raise entry.error(
                f"an API's name is its import name, so {name!r} will not do;"
                " use letters, digits and underscores"
            )
        if name.casefold() in map(str.casefold, jobs):
            raise entry.error(f"{name!r} differs from another API only in case")
        settings[name] = entry.settings(_API_KEYS, ["spec"])
        jobs[name] = _job(settings[name], file, out / name, runtime)
    if not jobs:
        raise top["apis"].error("apis lists no API")
    for name, distribution in read_distributions(settings, runtime).items():
        jobs[name] = replace(jobs[name], distribution=distribution)
    streams = [
        stream
        for name, own in settings.items()
        if "streams" in own
        for stream in read_streams(name, own["streams"])
    ]
    return Project(file, out, runtime, jobs, settings, streams)


def _check_format(stated: Entry) -> None:
    if stated.text() != str(FORMAT):
        is_newer = type(stated.value) is int and stated.value > FORMAT
        raise stated.error(
            f"format {stated.text()} needs a newer Clientsmith; upgrade yours"
            if is_newer
            else f"format must be {FORMAT}"
        )


def _job(settings: Mapping[str, Entry], file: Path, out: Path, runtime: str) -> Job:
    def listed(key: str) -> list[Entry]:
        return settings[key].items() if key in settings else []

    templates, operations = settings.get("templates"), settings.get("operations")
    return Job(
        spec=settings["spec"].text(),
        out=out,
        runtime=runtime,
        project_folder=file.parent,
        edition=_edition(settings["edition"]) if "edition" in settings else None,
        overlays=[_path(entry.text(), file) for entry in listed("overlays")],
        allow_refs=[_source(entry.text(), file) for entry in listed("allow_refs")],
        templates=_path(templates.text(), file) if templates else None,
        strict="strict" in settings and settings["strict"].flag(),
        defaults=policies.read_for_client(settings) | policies.read_key(settings),
        client_parameters=_held(listed("client_parameters"), settings),
        overrides=(
            [*map(_override, operations.mapping().values())] if operations else ()
        ),
        renames=read_renames(settings["rename"]) if "rename" in settings else (),
        **_filters(settings),
    )


def _held(entries: list[Entry], settings: Mapping[str, Entry]) -> dict[str, str]:
    """Return the names under `client_parameters`, each with its file and line."""
    key_header = policies.read_key(settings).get("idempotency_header") or ""
    for entry in entries:
        if entry.text().removeprefix("header:").lower() == key_header.lower() != "":
            raise entry.error(
                f"the client cannot hold {entry.text()!r}, since the server would take"
                " each write with that key for a repeat of the first"
            )
    return {entry.text(): entry.origin for entry in entries}


def _edition(entry: Entry) -> int:
    numbers = {str(number): number for number in editions.BY_NUMBER}
    if entry.text() not in numbers:
        raise entry.error(f"edition must be {' or '.join(numbers)}")
    return numbers[entry.text()]


def _path(text: str, file: Path) -> Path:
    # The file is shared by a team, so a path typed on Windows must work everywhere.
    return file.parent / os.path.expanduser(text.replace("\\", "/"))


def _source(text: str, file: Path) -> str:
    return text if is_url(text) else str(_path(text, file))


def _filters(settings: Mapping[str, Entry]) -> dict[str, Any]:
    found: dict[str, Any] = {"origins": {}}
    for verb in ("include", "exclude"):
        if verb not in settings:
            continue
        lists = settings[verb].mapping(["tags", "operations", "paths"])
        for key, patterns in lists.items():
            found[f"{verb}_{key}"] = [each.text() for each in patterns.items()]
            for each in patterns.items():
                found["origins"][verb, key.removesuffix("s"), each.text()] = each.origin
    return found


def _override(entry: Entry) -> Override:
    settings = entry.settings(["name", "pagination", "polling", *policies.READERS])
    paging = settings.get("pagination")
    return Override(
        entry.label,
        entry.origin,
        name=settings["name"].text() if "name" in settings else None,
        pagination=read_style(paging) if paging else None,
        polling=settings.get("polling"),
        policies=policies.read_for_operation(settings),
    )


def _expanded(entry: Entry) -> str:
    def from_environment(found: re.Match[str]) -> str:
        if not (value := os.environ.get(found[1], "").strip()):
            raise entry.error(f"the environment variable {found[1]} is not set")
        return value

    return _VARIABLE.sub(from_environment, entry.text())


def _header(entry: Entry) -> str:
    value = _expanded(entry)
    with policies.blamed_on(entry):
        check_header(entry.label, value, ConfigError)
    return value
