"""Component names for the security schemes that requirements name by URI."""

from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.component_names import component_name
from clientsmith.spec.places import Place
from clientsmith.spec.resolver import Resolver
from clientsmith.spec.sources import UnreachableError
from clientsmith.spec.trail import Trail

SCHEMES = "#/components/securitySchemes"


class SchemeNames:
    """Rewrites security requirements so that they hold only component names."""

    def __init__(
        self, resolver: Resolver, root: Place, declared: dict[str, Place], trail: Trail
    ) -> None:
        self._root = root
        self._resolver, self._declared, self._trail = resolver, declared, trail
        self.added: dict[str, Place] = {}
        """The schemes that are not components yet, by the names that they will have."""

    def renamed(self, security: Any, place: Place) -> Any:
        """Return a copy of the `security` at `place`, with a name for each URI."""
        if isinstance(security, list):
            return [
                self.renamed(entry, place.below(str(index)))
                for index, entry in enumerate(security)
            ]
        if not isinstance(security, dict):
            return security
        renamed: dict[str, Any] = {}
        for written, scopes in security.items():
            name = self._name(written, place)
            earlier = renamed.get(name)
            if isinstance(earlier, list) and isinstance(scopes, list):
                scopes = earlier + [each for each in scopes if each not in earlier]
            renamed[name] = scopes
        return renamed

    def _name(self, written: str, place: Place) -> str:
        # Before OpenAPI 3.2, only a pointer is surely meant as a URI.
        is_3_2 = self._resolver.value(self._root).get("openapi") == "3.2.0"
        if written in self._declared or not (is_3_2 or "#" in written):
            return written
        try:
            target = self._resolver.find(written, place)
        except UnreachableError as error:
            # Anything else is more likely a misspelled name, which is reported later.
            if set(written) & set("#/"):
                pointer = self._resolver.describe(place)
                self._trail.warn(flaws.UNDEFINED_SECURITY_SCHEME, pointer, str(error))
            return written
        known = self._declared | self.added
        for name, entry in known.items():
            if entry == target:
                return name
        end = self._resolver.chain(target)[-1]
        for name, entry in known.items():
            if self._resolver.chain(entry)[-1] == end:
                return name
        if "type" not in self._resolver.entries(end):
            return written
        name = component_name(end.url, end.keys, known)
        self.added[name] = end
        return name
