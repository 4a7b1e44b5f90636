"""Objects that stay one instance in a process, however often they are pickled."""

import uuid
from typing import Any, Self

from .lock import state_lock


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
        from .instances import get_or_create_shared, register

        register(self._instance_id, self)
        arguments = type(self), self._instance_id
        return get_or_create_shared, arguments, self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        with state_lock:
            if not vars(self):
                vars(self).update(state)
