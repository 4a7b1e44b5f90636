from clientsmith_runtime.testing import *  # noqa: F403
