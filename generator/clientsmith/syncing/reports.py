"""What a sync tells of each stream."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

_JSON_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class StreamReport:
    """How far a stream has come in one run."""

    api: str
    stream: str
    status: Literal["running", "complete", "failed", "blocked"] = "running"
    """A stream is blocked, and is not read, if its parent has not completed."""
    fetched: int = 0
    """The rows that the server has sent, tombstones and unchanged ones too."""
    added: int = 0
    changed: int = 0
    deleted: int = 0
    rows: int = 0
    """The rows in the stream's table."""
    requests: int = 0
    skipped: int = 0
    """The parents whose children the server refused. Their earlier ones are kept."""
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class SyncReport:
    """How a run went, for each of its streams."""

    streams: dict[str, StreamReport] = field(default_factory=dict)
    """By the stream's name, each after its parent."""

    @property
    def ok(self) -> bool:
        """Whether every stream is complete."""
        return all(each.status == "complete" for each in self.streams.values())

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON data that `--json` prints."""
        streams = [
            asdict(each) | {"warnings": list(each.warnings)}
            for each in self.streams.values()
        ]
        return {"format": _JSON_FORMAT, "ok": self.ok, "streams": streams}


class SyncFailed(Exception):
    """Some streams have failed. The others are complete, and `report` has them all."""

    def __init__(self, report: SyncReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        failed = (s for s in self.report.streams.values() if s.status == "failed")
        return "\n".join(f"{each.stream}: {each.error}" for each in failed)


class StreamError(Exception):
    """The server's rows contradict a stream's settings."""
