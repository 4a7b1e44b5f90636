"""Editions: the better defaults that would break a client of an earlier one.

Only this module knows what a number means. The rest of the generator asks for an option.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edition:
    """The options that an edition switches on."""

    number: int
    resource_names: bool = False
    """Operations are named by resource and verb, in groups that may nest."""
    typed_dicts: bool = False
    """A request takes a model or its TypedDict, in place of any mapping."""
    uuid_values: bool = False
    """A string with `format: uuid` is a UUID."""
    client_parameters_from_spec: bool = False
    """The client holds the parameters that the spec marks as the client's."""
    constants_by_keyword: bool = False
    """A path parameter with one legal value takes up no position among the arguments."""


FIRST = Edition(1)
"""The edition of a client whose user and manifest name none."""
LATEST = Edition(
    2,
    resource_names=True,
    typed_dicts=True,
    uuid_values=True,
    client_parameters_from_spec=True,
    constants_by_keyword=True,
)
BY_NUMBER = {edition.number: edition for edition in (FIRST, LATEST)}
