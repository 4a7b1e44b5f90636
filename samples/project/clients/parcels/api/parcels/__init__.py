from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import track

MYPY = False


class _Typed(Group[Mode]):
    if TYPE_CHECKING:
        track = track.track


class ParcelsApi(_Typed[Mode]):
    # These lead an editor to each function. mypy cannot type them, and reads _Typed.
    if TYPE_CHECKING and not MYPY:
        from ..parcels.track import track
