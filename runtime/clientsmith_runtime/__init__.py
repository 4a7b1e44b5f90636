"""The runtime of clients made by Clientsmith. Only the names here are public."""

from .blocks import *  # noqa: F403
from .public import *  # noqa: F403
