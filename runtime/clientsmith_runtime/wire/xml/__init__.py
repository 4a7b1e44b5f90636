"""Converting between XML and a model's JSON data, guided by the spec's `xml` objects.

What the spec does not declare is kept under keys that writing understands: "name" for
an element, "@name" for an attribute, "#text" for text, and "price/@currency" for what
is inside a property that is not an object.
"""

from .reading import read
from .writing import write

__all__ = ["read", "write"]
