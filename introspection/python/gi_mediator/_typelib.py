# SPDX-License-Identifier: LGPL-2.1-or-later

"""The library as its typelib has it, and the way to override a class of it."""

import sys
from typing import Any, TypeVar

from gi.module import get_introspection_module
from gi.repository import GLib

import _gi_mediator as native

Raw: Any = get_introspection_module("Mediator")
Class = TypeVar("Class", bound=type)

# The `__module__` by which PyGObject knows not to register a new GType for a class.
OVERRIDES = "gi.overrides.Mediator"

native.hooks["Variant"] = GLib.Variant


def override(cls: Class) -> Class:
    """Do what gi.overrides.override does, which accepts no class from another package."""
    namespace = cls.__module__.rpartition(".")[2]
    getattr(get_introspection_module(namespace), cls.__name__).__gtype__.pytype = cls
    setattr(sys.modules[f"gi.repository.{namespace}"], cls.__name__, cls)
    return cls
