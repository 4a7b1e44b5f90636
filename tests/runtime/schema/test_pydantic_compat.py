import re
from pathlib import Path

import pytest

import clientsmith_runtime

RUNTIME = Path(clientsmith_runtime.__file__).parent
# A documented `__get_pydantic_core_schema__` hook needs no more than `any_schema`.
INTERNALS = [r"__pydantic_", r"\bSchemaValidator\b", r"\bcore_schema\.(?!any_schema)"]


@pytest.mark.parametrize("internal", INTERNALS)
def test_only_one_module_touches_pydantics_internals(internal):
    modules = [
        path.relative_to(RUNTIME).as_posix()
        for path in RUNTIME.rglob("*.py")
        if re.search(internal, path.read_text(encoding="utf-8"))
    ]
    assert modules == ["schema/pydantic_compat.py"]
