"""Taking a file from the client's folder, if it would be rendered as it is there.

A receipt binds a file's text to all that it was rendered from. It holds no text, so
nothing in the cache can become code.
"""

import hashlib
import io
import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from clientsmith import ir
from clientsmith_runtime import RateLimit

Receipt = Sequence[str]
"""A digest of a file and of all that it was made from, and the locations of its models."""


@dataclass(frozen=True)
class Earlier:
    """A client's folder, with the receipts of a run with the same program and options."""

    folder: Path
    receipts: Mapping[str, Receipt]


class Reuse:
    """Writes receipts, and finds the files whose receipts still hold."""

    def __init__(
        self, earlier: Earlier, definitions: ir.Definitions, shared: object
    ) -> None:
        """`shared` is whatever else any file is made from."""
        self._earlier, self._definitions = earlier, definitions
        self._shared = _fingerprint(shared)
        # Each entry holds its object, or another could get that one's id.
        self._known: dict[int, tuple[object, bytes]] = {}

    def find(self, name: str, subject: object) -> tuple[str, Receipt] | None:
        """Return the text and the receipt of a file, if the folder has it up to date."""
        receipt = self._earlier.receipts.get(name)
        path = os.path.join(self._earlier.folder, name)
        if receipt and os.path.isfile(path):
            with suppress(OSError, UnicodeError), open(path, "rb") as file:
                text = file.read().decode().replace("\r\n", "\n")
                if self.receipt(subject, text, receipt[1:]) == receipt:
                    return text, receipt
        return None

    def receipt(self, subject: object, text: str, locations: Iterable[str]) -> Receipt:
        """Return the receipt for a file's text, for which `locations` were looked up."""
        locations = sorted(locations)
        models = [self._digest(self._definitions.get(at)) for at in locations]
        facts = self._shared, self._digest(subject), models, text
        return [_fingerprint(facts).hex(), *locations]

    def _digest(self, value: object) -> bytes:
        """Many files share a model, a field or an operation, so each is read once."""
        if id(value) not in self._known:
            outline = value
            if isinstance(value, ir.ModelModule | ir.Definition | ir.Group):
                outline = [
                    [*map(self._digest, each)] if type(each) is tuple else each
                    for each in vars(value).values()
                ]
            self._known[id(value)] = value, _fingerprint(outline)
        return self._known[id(value)][1]


def _fingerprint(value: object) -> bytes:
    """Unlike a `repr`, a pickle leaves nothing out. This one is never loaded."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.fast = True  # or equal values would differ by which objects they share
    # A rate limit has a state of its own in each process, and warns when it is pickled.
    pickler.dispatch_table = {RateLimit: lambda limit: (str, (repr(limit),))}
    pickler.dump(value)
    return hashlib.sha256(buffer.getvalue()).digest()[:16]
