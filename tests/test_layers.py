"""Each layer imports only from those before it, and no circle of imports leaves its folder."""

import ast

import pytest

import paddle_core as pc
from tests.imports import PACKAGE, files, folder_of, imports, reachable

LAYERS = [
    *("platform", "core", "kernels", "ops", "graph", "runtime", "planner"),
    *("framework", "formats", "surgery", "export", "model", "static_io", "standin", "inference", "cli"),
]


def layer_of(module):
    """None for the package itself and its private modules."""
    name = module.partition(".")[2].partition(".")[0]
    return name if name in LAYERS else None


def test_every_part_of_the_package_is_a_layer():
    parts = {path.stem for path in PACKAGE.iterdir() if not path.name.startswith("_") and path.name != "py.typed"}
    assert parts == set(LAYERS)


@pytest.mark.parametrize(
    ("module", "imported"),
    [
        ("planner.passes", "graph.lowering"),  # at the top
        ("framework.program", "framework.prune"),  # within a function
        ("model", "surgery"),  # by name
        ("framework", "framework.builders"),  # by a name that is put together
        ("runtime.engine", "core.value"),  # by cimport
    ],
)
def test_every_kind_of_import_is_seen(module, imported):
    assert f"paddle_core.{imported}" in imports()[f"paddle_core.{module}"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_no_later_one(layer):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    for module in (module for module in files() if layer_of(module) == layer):
        assert not [name for name in imports()[module] if layer_of(name) in later], module


def test_the_layers_that_the_package_exports_do_not_import_it():
    assert {layer_of(module) for module in files() if "paddle_core" in imports()[module]} <= {"inference", "cli", None}


def test_no_circle_of_imports_crosses_a_folder():
    reached = {module: reachable(module) for module in files()}
    for module, others in reached.items():
        circle = [other for other in others if module in reached[other]]
        assert len(set(map(folder_of, circle))) <= 1, sorted(circle)


def test_type_checkers_see_the_names_that_the_package_exports():
    statements = ast.parse((PACKAGE / "__init__.py").read_text("utf-8")).body
    typed = next(statement for statement in statements if isinstance(statement, ast.If))
    assert sorted(alias.asname for statement in typed.body for alias in statement.names) == pc.__all__


def test_kernels_are_plain_c():
    sources = [path for module, paths in files().items() if layer_of(module) == "kernels" for path in paths]
    assert not [path.name for path in sources if "Python.h" in path.read_text("utf-8")]
