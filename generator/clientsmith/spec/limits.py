"""Bounds on a spec, far above any real one, so that a hostile file fails quickly."""

from clientsmith.diagnostics import InputError

MAX_BYTES = 200_000_000
MAX_CODINGS = 5
MAX_DEPTH = 200
MAX_EXPANSION = 2_000_000  # values that YAML aliases, or references, may add
MAX_FILES = 20_000
MAX_REDIRECTS = 10
TIMEOUT_SECONDS = 60


def check_size(size: int, name: str) -> None:
    """Refuse a file of more than `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise InputError(
            f"{name} is over the limit of {MAX_BYTES:,} bytes. Split it into files."
        )
