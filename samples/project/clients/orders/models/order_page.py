from .._runtime import Model
from .order import Order


class OrderPage(Model):
    orders: list[Order]
    resume: str | None = None
