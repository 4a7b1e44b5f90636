"""Writing cookie parameters."""

import re
from functools import partial
from typing import Any

from ..errors import ArgumentError
from ..operations import Parameter
from . import styles

# This is the punctuation that a cookie's value may hold without percent-encoding.
_SAFE = "!#$&'()*+/:<=>?@[]^`{|}"
# A server sets a value either in quotes, or with what is not safe already escaped.
_ENCODED = re.compile(
    rf'"[ -:<-~]*"|(?:[-\w.~{re.escape(_SAFE)}]|%[0-9A-Fa-f]{{2}})*', re.ASCII
)


def cookie_pairs(
    parameter: Parameter, value: Any, is_declared: bool
) -> list[tuple[str, str]]:
    """Return the names and values that a parameter adds to the Cookie header."""
    escape: styles.Escape = partial(styles.escape, safe=_SAFE)
    if parameter.allow_reserved:
        escape = partial(styles.escape_allowing_reserved, safe=_SAFE + ",")
    # Outside the spec, a cookie is most likely one that the server has set.
    if parameter.style == "cookie" or not is_declared:
        escape = str
    pairs = styles.parameter_pairs(parameter, value, escape)
    is_plain = isinstance(value, str) and not (parameter.style or parameter.media_type)
    if is_plain and _ENCODED.fullmatch(value):
        pairs = [(escape(parameter.name), value)]
    for name, text in pairs:
        if not name or re.search(r"[;\x00-\x1f\x7f]|^ | $| =|= ", f"{name}={text}"):
            raise ArgumentError(
                f"the cookie {parameter.name} has an empty name, a ';', a control"
                " character or a space at one end"
            )
    return pairs
