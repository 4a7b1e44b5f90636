"""The pagination style of a job, in the classes of the client's own runtime."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract.tasks import Tasks
from clientsmith_runtime import ConfigError
from clientsmith_runtime.paging.paths import EACH, is_readable, steps_of
from clientsmith_runtime.paging.style_data import style_from
from clientsmith_runtime.schema.json_data import split_path

_PATHS = (
    *("items", "cursor", "url", "id", "previous"),
    *("total", "total_pages", "has_more", "is_last"),
)
# These settings may be added to mend what has stopped a run. They keep its position.
_MENDS = ("key", "end_statuses", "alone", "keep", "step")


def style_of(tasks: Tasks) -> Any:
    """Return the style that the job asks for, or None for no paging."""
    job = tasks.job
    if job.items:
        _check_readable("--items", job.items)
    if job.pagination is None:
        style = _with_job_items(tasks, tasks.operation.style)
    else:
        style = _build(tasks, job.pagination)
    if style and job.wait:
        raise InputError(
            "--wait reads a job's result in one response, and cannot page it. If it has"
            " no pages, --pagination 'none' says so."
        )
    return style


def styles_to_resume(tasks: Tasks, stored: Any) -> Iterator[Any]:
    """Yield each style that a stopped run of this job may have begun with.

    `stored` is the style in the run's state, which a state of format 1 lacks.
    """
    asked = style_of(tasks)
    styles = [asked, _without_mends(asked), None]
    for data in filter(None, (stored, tasks.operation.earlier_style)):
        with suppress(InputError):
            styles.append(_build(tasks, data))
    for style in styles:
        if tasks.job.pagination is None or _pages_alike(style, asked):
            yield style


def mended(style: Any, tasks: Tasks) -> Any:
    """Return a run's style, or the job's if that differs only by a mend."""
    asked = style_of(tasks)
    return asked if _pages_alike(style, asked) else style


def _pages_alike(style: Any, other: Any) -> bool:
    return bool(_without_mends(style) == _without_mends(other))


def _without_mends(style: Any) -> Any:
    if not dataclasses.is_dataclass(style) or isinstance(style, type):
        return style
    defaults = {
        f.name: f.default for f in dataclasses.fields(style) if f.name in _MENDS
    }
    return dataclasses.replace(style, **defaults)


def is_auto(style: Any) -> bool:
    """Return whether the first response settles a style."""
    return getattr(style, "name", None) == "auto"


def has_auto(runtime: Any) -> bool:
    """Return whether a runtime has the style `auto`, and with it paths such as `a.*`."""
    return hasattr(runtime.paging, "Auto")


def style_data(style: Any) -> Any:
    """Return a style of any runtime as `Job.pagination` takes it."""
    if not dataclasses.is_dataclass(style):
        return False
    data = {"style": getattr(style, "name", None), **_settings(style)}
    if "otherwise" in data:
        data["otherwise"] = style_data(data["otherwise"])
    return data


def style_identity(style: Any) -> Any:
    """Return a style as it goes into a run's subject. Stored digests depend on this."""
    if not dataclasses.is_dataclass(style):
        return style
    settings = {name: style_identity(v) for name, v in _settings(style).items()}
    return [type(style).__name__, settings]


def _settings(style: Any) -> dict[str, Any]:
    """Return the fields of a style that differ from their defaults."""
    pairs = ((f, getattr(style, f.name)) for f in dataclasses.fields(style))
    return {f.name: value for f, value in pairs if value != f.default}


def _build(tasks: Tasks, data: Any) -> Any:
    if data is False:
        return None
    try:
        style = style_from(data)
    except ConfigError as error:
        raise InputError(str(error)) from None
    return _with_job_items(tasks, _rebuild(style, tasks.runtime))


def _with_job_items(tasks: Tasks, style: Any) -> Any:
    if not (style and tasks.job.items):
        return style
    _check_path("--items", tasks.job.items, tasks.runtime)
    return dataclasses.replace(style, items=tasks.job.items)


def _rebuild(style: Any, runtime: Any) -> Any:
    """Return a copy of one of our styles that is made of the classes of `runtime`."""
    cls = getattr(runtime.paging, type(style).__name__, None)
    if cls is None:
        raise _too_old(f"the style {style.name}")
    settings = _settings(style)
    known = {field.name for field in dataclasses.fields(cls)}
    for name, value in settings.items():
        if name not in known:
            raise _too_old(f"the pagination setting {name}")
        if name in _PATHS:
            _check_path(f"pagination: {name}", value, runtime)
    if "otherwise" in settings:
        settings["otherwise"] = _rebuild(settings["otherwise"], runtime)
    return cls(**settings)


def _check_path(option: str, path: Any, runtime: Any) -> None:
    """Raise InputError unless the pager of `runtime` can read a path."""
    _check_readable(option, path)
    steps = list(steps_of(path))
    if not has_auto(runtime) and (EACH in steps or steps != split_path(path)):
        raise _too_old(f"paging with the path {path}")


def _check_readable(option: str, path: Any) -> None:
    # jq writes "data[]" for the items of "data", and so may our users.
    if not is_readable(path.removesuffix("[]") if isinstance(path, str) else path):
        raise InputError(
            f"{option}: the path {path} cannot be read. A path is made of keys, indexes"
            """ and *, as in data.items, edges[*].node or meta["a.b"][-1]. The only"""
            """ filter is the one for a first match, as in links[?(@.rel=="next")]."""
        )


def _too_old(feature: str) -> InputError:
    return InputError(f"This client is too old for {feature}. Generate it again.")
