"""Objects that stay one instance in a process, however often they are pickled."""

import uuid
from collections import OrderedDict
from typing import Any, Self
from weakref import WeakValueDictionary

from .lock import state_lock

# A worker unpickles its arguments for each task and drops them after it, so the most
# recent instances are kept alive for the next task.
_MAX_KEPT_ALIVE = 256
_kept_alive: OrderedDict[str, object] = OrderedDict()
_instances: WeakValueDictionary[str, Any] = WeakValueDictionary()


class OnePerProcess:
    """A base class for objects whose state must not be duplicated within a process.

    Copying one returns the object itself. Unpickling it again and again in one process
    gives the same instance each time.
    """

    def __init__(self) -> None:
        self._instance_id = uuid.uuid4().hex

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        with state_lock:
            _instances[self._instance_id] = self
        arguments = type(self), self._instance_id
        return get_or_create_shared, arguments, self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        with state_lock:
            if not vars(self):
                vars(self).update(state)


def get_or_create_shared(cls: type[Any], instance_id: str, new: object = None) -> Any:
    """Return the instance with this id. If this process has none, register `new`.

    Without `new`, register a blank instance of `cls`, for unpickling to fill.
    """
    with state_lock:
        instance = _instances.setdefault(instance_id, new or object.__new__(cls))
        _kept_alive[instance_id] = instance
        _kept_alive.move_to_end(instance_id)
        if len(_kept_alive) > _MAX_KEPT_ALIVE:
            _kept_alive.popitem(last=False)
        return instance
