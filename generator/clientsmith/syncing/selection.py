"""Which streams a command means, and the client of each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from clientsmith.diagnostics import InputError
from clientsmith.extract.job import AnyPath
from clientsmith.project import Project, read
from clientsmith.streams import Stream
from clientsmith_runtime.base.checks import did_you_mean


class Selection(NamedTuple):
    """The streams of one run, each after its parent."""

    streams: list[Stream]
    asked: list[Stream]
    """Those that were named. The others are their ancestors."""


def read_project(file: AnyPath) -> Project:
    """Read a project file, or raise InputError if it is missing or wrong."""
    if not Path(file).is_file():
        raise InputError(f"There is no {file}. `clientsmith init SPEC` writes one.")
    return read(Path(file))


def select(project: Project, names: Sequence[str]) -> Selection:
    """Return the streams that names such as "shop" and "shop.orders" stand for."""
    named = [stream for name in names for stream in _find(project, name)]
    if not (named := named if names else list(project.streams)):
        raise InputError(
            f"{project.file} has no streams. `clientsmith sync --discover"
            f" {project.names[0]}` proposes some."
        )
    needed = [each for stream in named for each in _lineage(project, stream)]
    return Selection([s for s in project.streams if s in needed], named)


def check_distinct(streams: Sequence[Stream]) -> None:
    """Raise InputError if two of the streams would write the same table."""
    owners: dict[str, str] = {}
    for stream in streams:
        if (
            owner := owners.setdefault(stream.name.casefold(), stream.api)
        ) != stream.api:
            raise stream.error(
                "",
                f"{owner} has a stream {stream.name} too. Rename one, or sync each API"
                " to a place of its own",
            )


def family_of(project: Project, api: str) -> list[Stream]:
    """Return all the streams of an API."""
    return [stream for stream in project.streams if stream.api == api]


def _find(project: Project, name: str) -> list[Stream]:
    if not isinstance(name, str):
        raise InputError(
            "Give each name as an argument of its own, as in sync(*names)."
        )
    known = {f"{stream.api}.{stream.name}": stream for stream in project.streams}
    if found := [known[name]] if name in known else family_of(project, name):
        return found
    if name in project.names:
        raise InputError(
            f"{name} has no streams in {project.file}. `clientsmith sync --discover"
            f" {name}` proposes some."
        )
    # It is not repeated, because it may hold a password.
    if "://" in name or "=" in name:
        raise InputError("Write --to before the destination's URL.")
    meant = [full for full, stream in known.items() if stream.name == name]
    hint = did_you_mean(name, meant, 0) or did_you_mean(name, [*project.names, *known])
    raise InputError(f"{project.file} has no API or stream {name!r}{hint}")


def _lineage(project: Project, stream: Stream) -> list[Stream]:
    if not stream.parent:
        return [stream]
    by_name = {each.name: each for each in family_of(project, stream.api)}
    return [stream, *_lineage(project, by_name[stream.parent.stream])]
