"""Which models a module holds, in what order, and which imports it defers."""

from collections.abc import Iterator, Mapping, Sequence

from clientsmith import ir

# Imports nest, and Python's stack is short: a longer chain of them is broken.
LONGEST_CHAIN = 30
# Python and pydantic spell out an alias at each use, so aliases that each use the next
# one twice double in size. Past this many aliases and containers, it gets a stand-in.
LARGEST_ALIAS = 200


def written(location: str, definitions: ir.Definitions) -> ir.Definition:
    """Return the definition whose code serves `location`: its own, or its twin's."""
    return definitions[definitions[location].same_as or location]


def own_fields(
    definition: ir.Definition, definitions: ir.Definitions
) -> list[ir.Field]:
    """Return the fields that a class does not inherit unchanged."""
    inherited = set(definitions[definition.base].fields) if definition.base else ()
    return [field for field in definition.fields if field not in inherited]


def lay_out(definitions: ir.Definitions) -> list[ir.ModelModule]:
    """Arrange models in modules, deferring imports in cycles and in long chains."""
    uses: dict[str, list[str]] = {}
    members: dict[str, list[str]] = {}
    for location, definition in definitions.items():
        if not definition.same_as:
            kinds = [ir.Ref(definition.base)] if definition.base else []
            found = ir.references(
                [
                    *kinds,
                    *(f.type for f in own_fields(definition, definitions)),
                    *definition.expressions(),
                ]
            )
            uses[location] = [written(at, definitions).location for at in found]
            members.setdefault(definition.module, []).append(location)
    imports = {
        module: [definitions[used].module for at in locations for used in uses[at]]
        for module, locations in members.items()
    }
    heights: dict[str, int] = {}
    sizes: dict[str, int] = {}
    modules = []
    for cycle in _components(imports):
        eager = {
            m
            for each in cycle
            for m in imports[each]
            if heights.get(m, LONGEST_CHAIN) < LONGEST_CHAIN
        }
        heights |= dict.fromkeys(cycle, 1 + max((heights[m] for m in eager), default=0))
        for name in cycle:
            aliases = [definitions[at] for at in members[name] if definitions[at].alias]
            large = {
                definitions[used].module
                for alias in aliases
                for used in uses[alias.location]
                if sizes.get(used, 0) > LARGEST_ALIAS
            }
            for alias in aliases:
                own = 1 + ir.count_containers(alias.alias)
                inner = [sizes.get(at, 0) for at in _mentions(alias)]
                sizes[alias.location] = own + sum(
                    n for n in inner if n <= LARGEST_ALIAS
                )
            modules.append(
                _module(name, members[name], uses, eager - large, definitions)
            )
    return sorted(modules, key=lambda module: module.name)


def _mentions(definition: ir.Definition) -> list[str]:
    leaves = (leaf for kind in definition.expressions() for leaf in ir.leaves(kind))
    return [leaf.location for leaf in leaves if isinstance(leaf, ir.Ref)]


def _module(
    name: str,
    locations: list[str],
    uses: Mapping[str, list[str]],
    eager: set[str],
    definitions: ir.Definitions,
) -> ir.ModelModule:
    local = {at: [used for used in uses[at] if used in locations] for at in locations}
    order = list(_post_order(local, locations, set()))
    bases = {definitions[at].base for at in order}
    imported, deferred, ahead = (dict[str, ir.Definition]() for _ in range(3))
    for position, location in enumerate(order):
        evaluated = ir.references(definitions[location].expressions())
        for used in uses[location]:
            other = definitions[used]
            if other.module != name:
                (imported if other.module in eager or used in bases else deferred)[
                    used
                ] = other
            elif used in order[position + 1 :] or (
                used == location and used in evaluated
            ):
                ahead[used] = other
    return ir.ModelModule(
        name,
        tuple(definitions[location] for location in order),
        *(
            tuple(sorted(found.values(), key=lambda d: d.name))
            for found in (imported, deferred, ahead)
        ),
    )


def _post_order(
    edges: Mapping[str, Sequence[str]], starts: Sequence[str], seen: set[str]
) -> Iterator[str]:
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(starts))]
    while stack:
        following = next((node for node in stack[-1][1] if node not in seen), None)
        if following is not None:
            seen.add(following)
            stack.append((following, iter(edges[following])))
        elif (finished := stack.pop()[0]) is not None:
            yield finished


def _components(edges: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """The strongly connected components, each after those that it leads to."""
    backwards: dict[str, list[str]] = {node: [] for node in edges}
    for node, targets in edges.items():
        for target in targets:
            backwards[target].append(node)
    seen: set[str] = set()
    for node in reversed(list(_post_order(backwards, list(edges), set()))):
        if node not in seen:
            yield list(_post_order(edges, [node], seen))
