from clientsmith_runtime import *  # noqa: F403
