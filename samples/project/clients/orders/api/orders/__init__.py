from typing import TYPE_CHECKING

from ..._runtime import Group, Mode

if TYPE_CHECKING:
    from . import search


class OrdersApi(Group[Mode]):
    if TYPE_CHECKING:
        search = search.search
