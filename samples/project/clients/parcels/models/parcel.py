from typing import Literal

from .._runtime import Model


class Parcel(Model):
    state: Literal["underway", "delivered"]
