"""The statements of a module of models."""

from clientsmith import ir
from clientsmith.ir import Scalar
from clientsmith.models.arguments import as_static, without_limits
from clientsmith.models.declarations import Slot
from clientsmith.models.modules import own_fields, written
from clientsmith.models.sending import is_filled_in
from clientsmith.render import python
from clientsmith.render.imports import import_lines, module_order
from clientsmith.render.python import Code, call, literal, mapping, statement
from clientsmith.render.scope import Scope


def field_slot(field: ir.Field) -> Slot:
    """Return what a field's annotation has to say."""
    optional = not field.required or (field.write_only and not field.read_only)
    alias = None if field.name == field.wire_name else field.wire_name
    is_open = field.type is Scalar.ANY
    return Slot(field.type, optional and not is_open, alias, field.deprecated)


def slots(definition: ir.Definition, definitions: ir.Definitions) -> list[Slot]:
    """Return every type that a model's code annotates or evaluates."""
    kinds = [*definition.expressions(), *_keywords(definition, definitions).values()]
    return [*map(field_slot, definition.fields), *map(Slot, kinds)]


def _keywords(
    model: ir.Definition, definitions: ir.Definitions
) -> dict[ir.Field, ir.Type]:
    """Return what a constructor takes, unless type checkers can tell from the fields."""
    if not model.is_sent:
        return {}
    own = {field: without_limits(field.type) for field in model.fields}
    taken = {f: as_static(f.type, definitions) for f in own} if model.has_dict else own
    if taken == own and not any(is_filled_in(field, definitions) for field in own):
        return {}
    return {
        field: kind if field.required else ir.union([kind, Scalar.NULL])
        for field, kind in taken.items()
    }


def constructor_models(
    module: ir.ModelModule, definitions: ir.Definitions
) -> list[ir.Definition]:
    """Return the models that only a module's constructors name, as for inherited fields."""
    kinds = (k for d in module.definitions for k in _keywords(d, definitions).values())
    known = {
        d.location for d in (*module.definitions, *module.imported, *module.deferred)
    }
    used = (written(location, definitions) for location in ir.references(kinds))
    return [model for model in used if model.location not in known]


class ModelCode:
    """Writes the parts of one module of models."""

    def __init__(self, module: ir.ModelModule, scope: Scope) -> None:
        self._module, self._scope = module, scope
        self._definitions = scope.definitions
        for other in module.imported:
            scope.add_import(f".{other.module}", other.name)

    @property
    def looks_ahead(self) -> bool:
        """Whether an annotation names a class that is not defined at that point."""
        return any(
            location
            in (each.location, *(ahead.location for ahead in self._module.ahead))
            for each in self._module.definitions
            for location in map(
                self._written, ir.references(f.type for f in each.fields)
            )
        )

    def _written(self, location: str) -> str:
        return self._definitions[location].same_as or location

    @property
    def unchecked(self) -> list[str]:
        """The mypy errors that the schemas make unavoidable here."""
        codes = set()
        ahead = {each.location for each in self._module.ahead}
        for each in self._module.definitions:
            inherited = self._definitions[each.base].fields if each.base else ()
            if len(self.fields(each)) + len(inherited) > len(each.fields):
                codes.add("assignment")  # a child may give a field any other type
            if ahead & set(map(self._written, ir.references(each.expressions()))):
                codes.add("used-before-def")
        return sorted(codes)

    def deferred_imports(self) -> list[str]:
        """Return the indented imports of the models that are loaded on first use."""
        by_module: dict[str, list[str]] = {}
        for other in self._module.deferred:
            by_module.setdefault(other.module, []).append(other.name)
        modules = sorted(by_module, key=module_order)
        return [import_lines(f".{name}", by_module[name], 1) for name in modules]

    def stand_in(self, other: ir.Definition) -> str:
        """Return the statement that binds a model's name to a forward reference."""
        function = f"{other.name} = {self._scope.name('forward')}"
        return statement(call(function, "__name__", literal(other.name)), 1)

    def heading(self, model: ir.Definition) -> str:
        """Return a model's `class` line."""
        base = ir.Ref(model.base) if model.base else "Model"
        return statement(f"class {model.name}({self._scope.name(base)}):")

    def fields(self, model: ir.Definition) -> list[ir.Field]:
        """Return the fields that a model's class declares itself."""
        return own_fields(model, self._definitions)

    def field(self, field: ir.Field) -> str:
        """Return the statement that declares a field."""
        scope = self._scope
        text = scope.annotation(field_slot(field))
        if not field.required:
            text += " = None"
        elif field.read_only:
            text = f"{scope.name('ReadOnly')}[{text}] = {scope.name('ABSENT')}"
        elif field.write_only:
            text = f"{scope.name('WriteOnly')}[{text}] = None"
        return statement(f"{field.name}: {text}", 1)

    def constructor(self, model: ir.Definition) -> str:
        """Return the `__init__` that type checkers see, if the fields do not imply it."""
        if not (keywords := _keywords(model, self._definitions)):
            return ""
        owner = "_self" if any(field.name == "self" for field in keywords) else "self"
        parameters = [owner, "*"]
        for field, kind in keywords.items():
            is_needed = field.required and not (field.read_only or field.write_only)
            is_needed &= not is_filled_in(field, self._definitions)
            default = "" if is_needed else " = ..."
            parameters.append(f"{field.name}: {self._scope.annotation(kind)}{default}")
        return statement(
            python.brackets("def __init__(", parameters, ") -> None: ..."), 2
        )

    def facts(self, model: ir.Definition) -> list[str]:
        """What the runtime needs to know of a class beyond its fields."""
        found: dict[str, Code] = {}
        if model.additional:
            found["additional"] = self._scope.annotation(model.additional)
        if model.tags:
            found["variants"] = self._tagged(model.tags)
        inherited = self._definitions[model.base].conditions if model.base else ()
        if model.conditions != inherited:
            table = {key: [*map(dict, tests)] for key, tests in model.conditions}
            found["conditions"] = self._scope.literal(table)
        if model.xml:
            found["xml"] = self._scope.literal(model.xml)
        return [
            statement(python.prefixed(f"__{k}__ = ", v), 1) for k, v in found.items()
        ]

    def alias(self, definition: ir.Definition) -> str:
        """Return the statement that defines a type alias."""
        assert definition.alias
        scope = self._scope
        value: Code = scope.annotation(definition.alias)
        if definition.tags:
            opening = f"{scope.name('Annotated')}["
            value = python.brackets(
                opening, [value, self._tagged(definition.tags)], "]"
            )
        return statement(
            python.prefixed(f"{definition.name}: {scope.name('TypeAlias')} = ", value)
        )

    def _tagged(self, tags: ir.Tags) -> Code:
        annotation = self._scope.annotation
        return call(
            self._scope.name("Tagged"),
            literal(tags.key),
            mapping((tag, annotation(kind)) for tag, kind in tags.variants),
            default=annotation(tags.default) if tags.default else None,
            implied=literal(tags.implied) if tags.implied else None,
        )
