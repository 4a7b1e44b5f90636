"""The runtime of clients made by Clientsmith. Only the names here are public."""

# These are also imported by name, as pyright misses submodules in a star import.
from . import auth as auth
from . import paging as paging
from . import polling as polling
from .blocks import *  # noqa: F403
from .public import *  # noqa: F403
