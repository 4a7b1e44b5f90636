"""The runtime of clients made by Clientsmith. Only the names here are public."""

# By name too: pyright does not follow a submodule through a star import.
from . import auth as auth
from . import paging as paging
from .blocks import *  # noqa: F403
from .public import *  # noqa: F403
