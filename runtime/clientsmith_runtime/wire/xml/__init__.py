"""XML to and from the JSON data of a model, by the spec's `xml` objects.

What the spec does not declare is kept under keys that writing understands: "name" for
an element, "@name" for an attribute, "#text" for text, and "price/@currency" for what
is inside a property that is no object.
"""

from .reading import read
from .writing import write

__all__ = ["read", "write"]
