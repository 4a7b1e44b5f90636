"""The faults that reading a spec repairs or reports."""

from clientsmith.diagnostics import Flaw

INVALID_SPEC = Flaw("invalid-spec", "Correct it to follow the OpenAPI specification.")
DUPLICATE_KEY = Flaw("duplicate-key", "Write each key once.")
WRONG_TYPE = Flaw("wrong-type", "Give the field the type that OpenAPI requires.")
MISSING_INFO = Flaw("missing-info", "Set info.title and info.version.")
METHOD_CASE = Flaw("method-case", "Write the method in lower case.")
REFERENCE_LOOP = Flaw("reference-loop", "Define one of the schemas in the loop.")
REFERENCE_KIND = Flaw("reference-kind", "Refer to the kind of object expected here.")
DANGLING_MAPPING = Flaw("dangling-mapping", "Map the value to a schema that exists.")
DYNAMIC_REFERENCE = Flaw(
    "dynamic-reference", "Define the $dynamicAnchor once on the way here, or use $ref."
)
INVALID_PARAMETER = Flaw(
    "invalid-parameter", "Give it a name, a location and a schema or one media type."
)
DUPLICATE_PARAMETER = Flaw("duplicate-parameter", "Declare each parameter once.")
PATH_PARAMETER = Flaw(
    "path-parameter", "Declare one required path parameter for each {placeholder}."
)
INVALID_STYLE = Flaw("invalid-style", "Use a style that the location allows.")
INVALID_BODY = Flaw("invalid-body", "Describe one body, under its media type.")
INVALID_STATUS = Flaw("invalid-status", "Use a code (200), a range (2XX) or default.")
MEDIA_TYPE = Flaw("media-type", "List the media types that the server really uses.")
INVALID_SERVER = Flaw(
    "invalid-server", "Give the server a full URL and each of its variables a default."
)
INVALID_SECURITY_SCHEME = Flaw(
    "invalid-security-scheme", "Give the scheme a known type and that type's fields."
)
UNDEFINED_SECURITY_SCHEME = Flaw(
    "undefined-security-scheme", "Define the scheme, or correct its name."
)
CONVERTED_SPEC = Flaw(
    "converted-spec",
    "Nothing, unless a call is refused; an overlay can then correct it.",
)
OVERLAY_NO_MATCH = Flaw(
    "overlay-no-match", "Correct the JSONPath, or delete the action if it is obsolete."
)
