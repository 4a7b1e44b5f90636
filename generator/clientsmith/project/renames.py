"""The `rename` key of a project file."""

from clientsmith.job import Rename
from clientsmith.spec.entries import Entry


def read_renames(section: Entry) -> list[Rename]:
    """Return the rules in the file's order, and raise InputError for a malformed one."""
    renames = []
    for key, rules in section.mapping(["groups", "operations", "models"]).items():
        for old, entry in rules.mapping().items():
            new = entry.text()
            if new.count("*") > old.count("*"):
                raise entry.error(
                    f"{new!r} has more stars than {old!r}; each * in the new name"
                    " stands for what a * in the old one matched"
                )
            renames.append(Rename(key.removesuffix("s"), old, new, entry.origin))
    return renames
