"""What dlt's state holds of a stream, and which of its parts that makes due."""

from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.syncing.parts import Part

FORMAT = 1


class Stored(TypedDict):
    """What has been loaded of one part. Values from the server are JSON text."""

    inputs: NotRequired[str]
    watermark: NotRequired[str]
    fetch: NotRequired[int]
    """The fetch of its parent that it has caught up with."""
    rows: NotRequired[dict[str, list[Any]]]
    """By key, the number of each row's last fetch and the fields that children take.

    Only parents and incremental children keep it.
    """


@dataclass
class State:
    """What has been loaded of one stream. Without a subject, the tables are not known."""

    subject: str = ""
    parts: dict[str, Stored] = field(default_factory=dict)

    @classmethod
    def load(cls, stream: str, data: dict[str, Any]) -> "State":
        """Return the state in a resource's data, or raise InputError if it is too new."""
        if data.get("format", FORMAT) > FORMAT:
            raise InputError(
                f"The state of {stream} in dlt was written by a newer Clientsmith."
            )
        return cls(data.get("subject", ""), dict(data.get("parts", {})))

    def dump(self) -> dict[str, Any]:
        """Return the data for `load`."""
        return {"format": FORMAT, **vars(self)}

    def list_rows(self) -> dict[str, list[Any]]:
        """Return the fetch and the linked fields of every row, by its key."""
        parts = self.parts.values()
        return {key: row for part in parts for key, row in part.get("rows", {}).items()}

    def restore_part(self, key: str, inputs: str) -> Part:
        """Return a part to read. With other inputs, its watermark no longer holds."""
        stored = self.parts.get(key, {})
        text = stored.get("watermark") if stored.get("inputs") == inputs else None
        return Part(key, inputs, text and values.loads(text))

    def make_whole(self) -> None:
        """Have every part read from its beginning."""
        self.parts = {
            key: Stored(rows=part["rows"]) if "rows" in part else Stored()
            for key, part in self.parts.items()
        }
