from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import upload

MYPY = False


class _Typed(Group[Mode]):
    if TYPE_CHECKING:
        upload = upload.upload


class CoversApi(_Typed[Mode]):
    """Pictures of products."""

    # These lead an editor to each function. mypy cannot type them, and reads _Typed.
    if TYPE_CHECKING and not MYPY:
        from ..covers.upload import upload
