from .._runtime import Model


class Cover(Model):
    size: int
    """In bytes."""
