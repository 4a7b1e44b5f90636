from tests.support.environment import plain_surroundings  # noqa: F401
from tests.support.tls import authority, tls_server, trust_file  # noqa: F401
