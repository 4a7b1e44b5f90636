"""The way back from the finished document to what its author wrote."""

from clientsmith.diagnostics import Diagnostic, Diagnostics, Flaw
from clientsmith.spec.pointers import relocate


class Trail:
    """What each pass moved and what it warned about.

    A pass names places as they are in its input, and ends with `end_pass`.
    """

    def __init__(self) -> None:
        self._passes: list[dict[str, str]] = []
        self._moves: dict[str, str] = {}
        self._warnings: list[Diagnostic] = []

    def moved(self, old: str, new: str) -> None:
        """Record that this pass moves the value at `old` to `new`."""
        self._moves[new] = old

    def end_pass(self) -> None:
        """End a pass, after which places are named as it has left them."""
        self._passes.append(self._moves)
        self._moves = {}

    def origin(self, pointer: str) -> str:
        """Return where a place was written, before the passes that have ended."""
        for moves in reversed(self._passes):
            pointer = relocate(pointer, moves)
        return pointer

    def warn(self, flaw: Flaw, pointer: str, message: str) -> None:
        """Record a warning at the place where the author wrote the value."""
        self._warnings.append(Diagnostic(flaw, self.origin(pointer), message))

    def report(self, diagnostics: Diagnostics, spec_name: str) -> None:
        """Hand over the warnings, with pointers into the finished document."""
        forward = [{old: new for new, old in moves.items()} for moves in self._passes]
        for warning in self._warnings:
            pointer = written = warning.pointer
            for moves in forward:
                pointer = relocate(pointer, moves)
            if self.origin(pointer) != written:
                # The place was dropped, and something else has its pointer now.
                pointer = spec_name + written if written.startswith("#") else written
            diagnostics.warn(warning.flaw, pointer, warning.message)
