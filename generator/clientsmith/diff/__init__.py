"""What regenerating a client would change for its callers."""

from collections.abc import Mapping
from pathlib import Path

from clientsmith.diff.access import client_changes
from clientsmith.diff.changes import Change
from clientsmith.diff.models import ModelComparison
from clientsmith.diff.operations import operation_changes
from clientsmith.diff.pagination import pagination_notes
from clientsmith.diff.reading import read_files, read_folder
from clientsmith.diff.renames import Renames, move_notes
from clientsmith.diff.report import FORMATS
from clientsmith.diff.webhooks import webhook_changes
from clientsmith.manifest import Manifest

__all__ = ["FORMATS", "Change", "compare", "move_notes", "pagination_notes"]


def compare(
    folder: Path, previous: Manifest, files: Mapping[str, str], manifest: Manifest
) -> list[Change]:
    """From the client in `folder` to the one in `files`, breaking changes first."""
    renames = Renames(previous, manifest)
    old, new = read_folder(folder, previous, renames), read_files(files, manifest)
    models = ModelComparison(old, new, renames)
    changes = [
        *client_changes(old, new),
        *renames.group_changes(),
        *operation_changes(old, new, models.types, renames),
        *webhook_changes(folder, previous, files, (old, new), renames, models.types),
        *models.changes(),
    ]
    return sorted(changes, key=lambda change: not change.is_breaking)
