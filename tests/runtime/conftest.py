from tests.support.environment import plain_surroundings  # noqa: F401
