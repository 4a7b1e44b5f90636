"""Which schemas a spec types and a client leaves as Any.

The spec's schemas are walked beside the client's types. Nothing of the generator's own
reading of schemas is used, nor are its warnings.
"""

from clientsmith import ir
from clientsmith.spec import child

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
NOT_DATA = (ir.Scalar.BYTES, ir.Scalar.UPLOAD, ir.Scalar.STRING)


def survey(document, api):
    """The pointers of the typed schemas, and of those among them that became Any.

    A schema also counts as Any if the client has no type at all in its place, as with
    everything inside a schema that became Any.
    """
    walk = _Walk(document, api.definitions)
    for name, schema in document.data["components"]["schemas"].items():
        location = child("schemas", name)
        kinds = [ir.Ref(location)] if location in api.definitions else []
        walk.add(schema, child("#/components/schemas", name), kinds)
    operations = {operation.key: operation for operation in api.operations}
    for method, path, spec, pointer in document.operations():
        walk.operation(spec, pointer, operations[f"{method} {path}"])
    walk.run()
    return walk.typed, walk.lost


class _Walk:
    def __init__(self, document, definitions):
        self.document, self.definitions = document, definitions
        self.typed, self.lost = set(), set()
        self._seen, self._pending = set(), []

    def operation(self, spec, pointer, operation):
        kinds = {each.key: each.type for each in operation.parameters}
        for index, entry in enumerate(spec["parameters"]):
            found, at = self.document.follow(entry, child(pointer, "parameters", index))
            kind = kinds[f"{found['in']}:{found['name']}"]
            self.add(found.get("schema"), child(at, "schema"), [kind])
            self._content(found, at, [ir.Content("", kind)])
        if operation.body:
            at = child(pointer, "requestBody")
            self._content(spec["requestBody"], at, operation.body.contents)
        for reply in operation.replies:
            at = child(pointer, "responses", reply.status)
            if reply.contents:  # a 204, or the reply to HEAD, has no body to type
                self._content(spec["responses"][reply.status], at, reply.contents)

    def _content(self, entry, pointer, contents):
        holder, pointer = self.document.follow(entry, pointer)
        for media_type, media in holder.get("content", {}).items():
            own = [each for each in contents if each.media_type == media_type]
            if own and own[0].type in NOT_DATA and "json" not in media_type:
                continue  # a CSV file or an image is text or bytes, whatever its schema
            kinds = [k for each in own or contents for k in (each.type, each.whole)]
            at = child(pointer, "content", media_type, "schema")
            self.add(media.get("schema"), at, kinds)

    def add(self, schema, pointer, kinds):
        options = frozenset(o for k in kinds for o in ir.options(k, self.definitions))
        if isinstance(schema, dict) and (pointer, options) not in self._seen:
            self._seen.add((pointer, options))
            self._pending.append((schema, pointer, options))

    def run(self):
        while self._pending:
            schema, pointer, options = self._pending.pop()
            if self._is_typed(schema):
                self.typed.add(pointer)
                if not options or ir.Scalar.ANY in options:
                    self.lost.add(pointer)
            self._descend(schema, pointer, options)

    def _descend(self, schema, pointer, options):
        models = [self.definitions[o.location] for o in options if type(o) is ir.Ref]
        if "$ref" in schema:
            self.add(self.document.at(schema["$ref"]), schema["$ref"], options)
        for keyword in ("allOf", "oneOf", "anyOf"):
            for index, member in enumerate(_part(schema, keyword, list)):
                self.add(member, child(pointer, keyword, index), options)
        models += [
            self.definitions[location]
            for model in models
            if model.tags
            for location in ir.references(dict(model.tags.variants).values())
        ]
        # Beside another type these keywords say nothing, as `items` on a string.
        if _may_be("array", schema):
            items = [o.item for o in options if type(o) is ir.Array]
            self.add(schema.get("items"), child(pointer, "items"), items)
        if _may_be("object", schema):
            self._members(schema, pointer, options, models)

    def _members(self, schema, pointer, options, models):
        for name, member in _part(schema, "properties", dict).items():
            kinds = [f.type for m in models for f in m.fields if f.wire_name == name]
            self.add(member, child(pointer, "properties", name), kinds)
        values = [o.item for o in options if type(o) is ir.Map]
        values += [model.additional for model in models if model.additional]
        keyword = "additionalProperties"
        self.add(schema.get(keyword), child(pointer, keyword), values)

    def _is_typed(self, schema, followed=()):
        if not isinstance(schema, dict):
            return False
        kind, target = schema.get("type"), schema.get("$ref")
        if kind in JSON_TYPES or (isinstance(kind, list) and kind):
            return True
        if any(map(schema.get, ("properties", "items", "enum"))) or "const" in schema:
            return True
        if target and target not in followed:
            return self._is_typed(self.document.at(target), (*followed, target))
        parts, *unions = (
            [self._is_typed(each, followed) for each in _part(schema, keyword, list)]
            for keyword in ("allOf", "oneOf", "anyOf")
        )
        return any(parts) or any(found and all(found) for found in unions)


def _part(schema, keyword, form):
    return schema[keyword] if isinstance(schema.get(keyword), form) else form()


def _may_be(kind, schema):
    return schema.get("type") == kind or schema.get("type") not in JSON_TYPES
