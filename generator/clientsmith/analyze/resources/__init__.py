"""Names by resource and verb, such as `checkout.sessions.create`."""

from clientsmith.analyze.resources.arguments import argument_name
from clientsmith.analyze.resources.routes import PLACEHOLDER
from clientsmith.analyze.resources.wishes import Wishes, resource_wishes

__all__ = ["PLACEHOLDER", "Wishes", "argument_name", "resource_wishes"]
