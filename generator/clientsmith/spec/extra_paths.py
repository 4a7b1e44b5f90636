"""Operations under x-ms-paths, where a spec keeps keys that `paths` may not hold."""

from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes
from clientsmith.spec.trail import Trail

_SECTION = "x-ms-paths"


def merge_extra_paths(data: Json, trail: Trail) -> None:
    """Move the entries of `x-ms-paths` into `paths`."""
    if _SECTION not in data:
        return
    shapes = Shapes(data, trail)
    paths = shapes.object(data, "paths", "#")
    for written, item in shapes.object(data, _SECTION, "#").items():
        key = written
        while key in paths:  # a fragment tells the two apart, and is never sent
            key += f"#{_SECTION}"
        paths[key] = item
        trail.moved(child("#", _SECTION, written), child("#/paths", key))
    del data[_SECTION]
    trail.end_pass()
