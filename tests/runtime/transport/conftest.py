from tests.support.tls import authority, tls_server, trust_file, trusting  # noqa: F401
