# SPDX-License-Identifier: LGPL-2.1-or-later

"""The libraries, typelibs, plugins and tool that a wheel brings along."""

import importlib
import os
import pathlib
import sys
from typing import Any

import gi

# Where meson-python puts what would go into `libdir`.
_FOLDER = pathlib.Path(__file__).parent.parent / ".libmediator.mesonpy.libs"


def add_search_paths() -> None:
    """Have PyGObject find the wheel's typelibs and libraries, if this is a wheel."""
    if not _FOLDER.is_dir():
        return

    # Search paths count only in the libgirepository that PyGObject uses, which is GLib's from 3.51.
    uses_glib_s = gi.version_info >= (3, 51)
    gi.require_version("GIRepository", "3.0" if uses_glib_s else "2.0")
    repository: Any = importlib.import_module("gi.repository.GIRepository").Repository
    if uses_glib_s:
        repository = repository.dup_default()

    repository.prepend_search_path(str(_FOLDER / "girepository-1.0"))
    repository.prepend_library_path(str(_FOLDER))


def run_policy_tool() -> None:
    """Become mediator-policy."""
    tool = _FOLDER / "mediator-policy"
    if not tool.exists():
        sys.exit("This wheel has no mediator-policy, because json-glib was missing at its build")
    os.execv(tool, ["mediator-policy", *sys.argv[1:]])
