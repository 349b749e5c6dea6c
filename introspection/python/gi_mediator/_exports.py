# SPDX-License-Identifier: LGPL-2.1-or-later

"""The public names."""

# flake8: noqa: F401

from ._call import Call, Outcome
from ._dbus import DBusClient, to_dbus_error
from ._decorator import Arguments, current_call
from ._dispatcher import Dispatcher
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
from ._identity import Cache
from ._kinds import Request, kind_name
from ._loops import spawn
from ._ownership import Callback, Decider, Predicate
from ._pipeline import Pipeline, Resilient
from ._plugin import Plugin
from ._predicates import Attempt, predicate
from ._registry import Group
from ._settings import Strategy
from ._steps import step
from ._streams import Stream
from ._validation import Validation

__all__ = [name for name in dir() if not name.startswith("_")]
