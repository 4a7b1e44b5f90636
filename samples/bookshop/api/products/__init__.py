from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import create, delete, get, list, update

MYPY = False


class _Typed(Group[Mode]):
    if TYPE_CHECKING:
        create = create.create
        delete = delete.delete
        get = get.get
        list = list.list
        update = update.update


class ProductsApi(_Typed[Mode]):
    """What the shop sells."""

    # These lead an editor to each function. mypy cannot type them, and reads _Typed.
    if TYPE_CHECKING and not MYPY:
        from ..products.create import create
        from ..products.delete import delete
        from ..products.get import get
        from ..products.list import list
        from ..products.update import update
