"""State that stays one thing in a process, however often it is pickled or copied."""

import threading
import uuid
from collections import OrderedDict
from typing import Any, Self
from weakref import WeakValueDictionary

# A worker unpickles its arguments for each task and drops them after it, so the latest
# arrivals are kept alive for the next task.
_MOST_KEPT = 256
_kept: OrderedDict[str, object] = OrderedDict()
_known: WeakValueDictionary[str, Any] = WeakValueDictionary()
_lock = threading.Lock()


class OnePerProcess:
    """A copy is the object itself. In another process, all its copies are one object."""

    def __init__(self) -> None:
        self._serial = uuid.uuid4().hex

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        with _lock:
            _known[self._serial] = self
        return get_or_create_shared, (type(self), self._serial), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        with _lock:
            if not vars(self):
                vars(self).update(state)


def get_or_create_shared(kind: type[Any], serial: str, new: object = None) -> Any:
    """This process's object of that serial. Failing one, `new` or else a blank one."""
    with _lock:
        found = _kept[serial] = _known.setdefault(serial, new or object.__new__(kind))
        _kept.move_to_end(serial)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
        return found
