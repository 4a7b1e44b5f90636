from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import track


class ParcelsApi(Group[Mode]):
    if TYPE_CHECKING:
        track = track.track
