# SPDX-License-Identifier: LGPL-2.1-or-later

"""The plugin host. Only the MediatorPeas override imports this."""

import os
from collections.abc import Mapping
from typing import Any

from gi.module import get_introspection_module
from gi.repository import GLib

from .._typelib import override

RawPeas: Any = get_introspection_module("MediatorPeas")

# A bool is an int too, so it comes first.
_SIGNATURES = {bool: "b", int: "i", float: "d", str: "s"}


def _to_variant(name: str, value: object) -> Any:
    if isinstance(value, GLib.Variant):
        return value
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    for cls, signature in _SIGNATURES.items():
        if isinstance(value, cls):
            return GLib.Variant(signature, value)
    raise TypeError(f"The setting “{name}” must be a string, path, number, bool or GLib.Variant")


@override
class Host(RawPeas.Host):
    """Loads plugins into a dispatcher."""

    __module__ = "gi.overrides.MediatorPeas"

    def load(self, name: str, settings: Any = None) -> bool:
        """Load a plugin. `settings` is a mapping, or a GLib.Variant of the type a{sv}."""
        if isinstance(settings, Mapping):
            variants = {key: _to_variant(key, value) for key, value in settings.items()}
            settings = GLib.Variant("a{sv}", variants)
        return bool(super().load(name, settings))
