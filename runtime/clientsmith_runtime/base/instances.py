"""This process's instances of objects that have been pickled, by their ids."""

from collections import OrderedDict
from typing import Any
from weakref import WeakValueDictionary

from .lock import state_lock

# A worker unpickles its arguments for each task and drops them after it, so the most
# recent instances are kept alive for the next task.
_MAX_KEPT_ALIVE = 256
_kept_alive: OrderedDict[str, object] = OrderedDict()
_instances: WeakValueDictionary[str, Any] = WeakValueDictionary()


def register(instance_id: str, instance: object) -> None:
    """Make `instance` the one that its pickles give in this process."""
    with state_lock:
        _instances[instance_id] = instance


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
