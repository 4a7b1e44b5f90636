from typing import Literal

from .._runtime import Model


class Problem(Model):
    """Why a request was refused."""

    code: Literal["unauthorized", "not_found"]
    detail: str
