"""The session in which a credential makes requests of its own, such as for a token."""

from collections.abc import Mapping
from typing import Any

from ..operations import Api
from ..policies.rate_limit import RateLimit
from .options import merge_options
from .session import Session
from .settings import CallerChoices, Settings

# A login outlives its call's deadline, but one that never ended would hold up all calls.
_LOGIN_GRACE_SECONDS = 60


def session_for_login(session: Session, options: Mapping[str, Any]) -> Session:
    """Return a session for a credential's own requests.

    It connects and retries like `session`. It has no credentials, routes or hooks,
    and is outside the limiter, whose last slot the caller may be holding.
    """
    names = {"retry", "timeout", "debug", "tracing", *vars(session.settings.connection)}
    names -= session.settings.api.client_parameters.keys()
    kept = {k: v for k, v in session.settings.options.items() if k in names}
    kept |= {"rate_limit": RateLimit(), "max_redirects": 0}
    if session.settings.deadline:
        kept["deadline"] = session.settings.deadline + _LOGIN_GRACE_SECONDS
    api = Api(user_agent=session.settings.api.user_agent)
    merged = merge_options(kept, options, api)
    settings = Settings(merged, api, CallerChoices(), is_login=True)
    return Session(session.driver, settings, session.shared)
