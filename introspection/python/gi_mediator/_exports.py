# SPDX-License-Identifier: LGPL-2.1-or-later

"""The public names."""

# flake8: noqa: F401

from ._behaviors._dbus import DBusClient, to_dbus_error
from ._behaviors._decorator import Arguments, current_call
from ._behaviors._identity import Cache
from ._behaviors._pipeline import Pipeline, Resilient
from ._behaviors._predicates import Attempt, predicate
from ._behaviors._settings import Strategy
from ._behaviors._validation import Validation
from ._call import Call, Outcome
from ._dispatch._dispatcher import Dispatcher
from ._dispatch._plugin import Plugin
from ._dispatch._registry import Group
from ._dispatch._streams import Stream
from ._errors import (
    Aggregate,
    BadSetting,
    Cancelled,
    Conflict,
    Crashed,
    Invalid,
    Mismatched,
    Refusal,
    Refused,
    Rejected,
    TimedOut,
    Unhandled,
    Violation,
)
from ._events import log_events
from ._kinds import Request, kind_name
from ._loops import spawn
from ._ownership import Callback, Decider, Predicate
from ._steps import step

__all__ = [name for name in dir() if not name.startswith("_")]
