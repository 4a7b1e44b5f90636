"""The `publish` key of a project's APIs."""

from collections.abc import Callable, Mapping

import clientsmith_runtime
from clientsmith.distribution import CHECKS, Distribution, check_url, normalized
from clientsmith.job import PROJECT_RUNTIME
from clientsmith.spec.entries import Entry


def read_distributions(
    settings: Mapping[str, Mapping[str, Entry]], runtime: str
) -> dict[str, Distribution]:
    """Return the distribution of each API that is published, by its import name."""
    found: dict[str, Distribution] = {}
    owners: dict[str, str] = {}
    for package, own in settings.items():
        entry = own.get("publish")
        if entry is None or entry.value is False:
            continue
        if runtime not in (PROJECT_RUNTIME, clientsmith_runtime.__name__):
            raise entry.error(
                f"a wheel could not find the runtime {runtime}; to publish a client,"
                f" leave `runtime` out or set it to {clientsmith_runtime.__name__}"
            )
        found[package] = Distribution() if entry.value is True else _read(entry)
        name = found[package].name_for(package)
        owner = owners.setdefault(normalized(name), package)
        if owner != package:
            raise entry.error(f"{owner} is already published as {name}")
    return found


def _read(entry: Entry) -> Distribution:
    members = entry.mapping([*CHECKS, "urls"])
    texts = {}
    for key, check in CHECKS.items():
        if key in members and members[key].value is not None:
            texts[key] = members[key].text().strip()
            _checked(members[key], check, texts[key])
    urls = {}
    for label, each in (members["urls"].mapping() if "urls" in members else {}).items():
        urls[label] = each.text()
        _checked(each, check_url, label, urls[label])
    return Distribution(**texts, urls=urls)


def _checked(entry: Entry, check: Callable[..., None], *texts: str) -> None:
    try:
        check(*texts)
    except ValueError as error:
        raise entry.error(str(error)) from None
