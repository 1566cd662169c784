import ast
from pathlib import Path

import paragen_core
from paragen_core.stages import code

PACKAGE = Path(paragen_core.__file__).parent


def imported_files(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    files = (PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in names)
    return {file for file in files if file.is_relative_to(PACKAGE) and file.is_file()}


def test_imports_are_found_as_pythons_parser_finds_them_but_without_it(monkeypatch):
    expected = {file: imported_files(file) for file in PACKAGE.rglob("*.py")}
    assert sum(map(len, expected.values())) > 100
    code._imports.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        found = {file: set(code._imports(file)) for file in expected}
    assert found == expected
