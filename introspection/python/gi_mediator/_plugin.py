# SPDX-License-Identifier: LGPL-2.1-or-later

"""Plugins that are written in Python."""

import functools
import traceback
from collections.abc import Callable
from typing import Any

from gi.repository import GLib

from ._errors import DOMAIN
from ._outcomes import clean
from ._typelib import OVERRIDES, Raw, override


def _report_failure(activate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], bool]:
    """PyGObject passes on only a GLib.Error, and prints any other exception."""

    @functools.wraps(activate)
    def reporting(self: Any, context: Any) -> bool:
        try:
            return activate(self, context) is not False
        except GLib.Error:
            raise
        except Exception as error:
            text = clean("".join(traceback.format_exception(error)).rstrip())
            raise GLib.Error(text, DOMAIN, int(Raw.Error.EXCEPTION)) from error

    return reporting


@override
class Plugin(Raw.Plugin):
    """Adds to a dispatcher in `do_activate(context)`, which fails by raising."""

    __module__ = OVERRIDES

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "do_activate" in vars(cls):
            cls.do_activate = _report_failure(vars(cls)["do_activate"])
