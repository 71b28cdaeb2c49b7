"""Carry the methods that a script registered to other processes, such as parallel workers."""

import pickle
import threading
from collections.abc import Mapping
from typing import TypeAlias

from evidframe.errors import PluginError
from evidframe.roles.method import Method

Key: TypeAlias = tuple[str, str]
"""The role and the name of a method."""
Parcels: TypeAlias = dict[Key, bytes | str]
"""For each method its pickle, or why there is none, which matters only if a worker asks for it."""

_thread = threading.local()


def packed(methods: Mapping[Key, type[Method]]) -> Parcels:
    """The methods as parcels, or none where a method that is being packed holds the registry."""
    if getattr(_thread, "is_packing", False):
        return {}
    _thread.is_packing = True
    try:
        return {key: _parcel(method) for key, method in methods.items()}
    finally:
        _thread.is_packing = False


def unpacked(parcel: bytes | str) -> type[Method]:
    """The method in a parcel."""
    if isinstance(parcel, str):
        raise PluginError(f"{parcel} Move it to a module, or run with one job.")
    method: type[Method] = pickle.loads(parcel)
    return method


def _parcel(method: type[Method]) -> bytes | str:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(method))
    except (pickle.PicklingError, TypeError) as error:
        return f"{method.__name__} could not be sent to this process: {error}."
