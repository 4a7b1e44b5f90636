from clientsmith_runtime.webhooks import *  # noqa: F403
