from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import upload_cover


class CoversApi(Group[Mode]):
    """Pictures of products."""

    if TYPE_CHECKING:
        upload_cover = upload_cover.upload_cover
