"""The bundled plugin. Like any other, it uses only evidframe's public API."""

from evidframe import Method, hookimpl
from evidframe_methods import (
    combinators,
    decisions,
    generators,
    mappings,
    measures,
    rules,
    steps,
    supports,
    transforms,
    weightings,
)


@hookimpl
def evidframe_methods() -> list[type[Method]]:
    """Every class with a registry name that the folder of a role exports."""
    folders = (
        combinators,
        decisions,
        generators,
        mappings,
        measures,
        rules,
        steps,
        supports,
        transforms,
        weightings,
    )
    exported = (getattr(folder, name) for folder in folders for name in folder.__all__)
    classes = (item for item in exported if isinstance(item, type) and issubclass(item, Method))
    return [method for method in classes if "name" in vars(method)]
