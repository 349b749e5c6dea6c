# SPDX-License-Identifier: LGPL-2.1-or-later

"""Registering steps, with a dispatcher or in a group."""

from collections.abc import Callable
from typing import Any, TypeVar

from .._kinds import KindName, ancestry, kind_name
from .._options import publish_mode
from .._ownership import Owner, adopt
from .._steps import to_behavior, to_handler
from .._typelib import OVERRIDES, Raw, override

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


def _decorator(add: Any, kind: KindName, *args: Any, **options: Any) -> Decorator[Any]:
    kind_name(kind)

    def decorate(func: Function) -> Function:
        add(kind, *args, func, **options)
        return func

    return decorate


class Registry:
    """What a dispatcher and a group have in common.

    A step is a function of the request and the call, or of fewer arguments. `where` is
    `thread_pool=True` or `context=` a GLib.MainContext. A dispatcher gives an id for `remove`.
    """

    def _register(self, kind: KindName, add: Any, *args: Any) -> int:
        raise NotImplementedError

    def _attach(self, add: Any, kind: KindName, *args: Any) -> int:
        return self._register(kind, add, kind_name(kind), *args)

    def declare(self, kind: Any, **properties: Any) -> int:
        """Declare a Mediator.Kind, or a name with properties such as `at_most_once`."""
        if isinstance(kind, Raw.Kind):
            return self._register(kind.get_name(), Raw.Group.declare, kind)
        return self._register(kind, Raw.Group.declare, Raw.Kind(name=kind_name(kind), **properties))

    def add_handler(self, kind: KindName, handler: Any, **where: Any) -> int:
        """Add the handler of a kind that has none."""
        return self._attach(Raw.Group.add_handler, kind, to_handler(handler, **where))

    def replace_handler(self, kind: KindName, handler: Any, **where: Any) -> int:
        """Add a handler that stands in for the kind's own until it is removed."""
        return self._attach(Raw.Group.replace_handler, kind, to_handler(handler, **where))

    def subscribe(self, kind: KindName, subscriber: Any, *, priority: int = 0, **where: Any) -> int:
        """Add a subscriber of a kind, and of its subclasses."""
        subscriber = to_handler(subscriber, **where)
        return self._attach(Raw.Group.subscribe_full, kind, subscriber, priority)

    def add_behavior(
        self,
        pattern: KindName,
        behavior: Any,
        *,
        priority: int = 0,
        wraps: int = Raw.Wraps.DEFAULT,
        **where: Any,
    ) -> int:
        """Add a behavior, such as a pipeline. A lower priority is further out."""
        args = to_behavior(behavior, **where), priority, wraps
        return self._attach(Raw.Group.add_behavior_full, pattern, *args)

    def add_hook(
        self,
        pattern: KindName,
        hook: int,
        handler: Any,
        *,
        priority: int = 0,
        wraps: int = Raw.Wraps.REQUEST,
        **where: Any,
    ) -> int:
        """Add a function as a Mediator.Hook."""
        args = hook, to_handler(handler, **where), priority, wraps
        return self._attach(Raw.Group.add_hook_full, pattern, *args)

    def set_publish_mode(self, pattern: KindName, mode: str | int, limit: int = 0) -> int:
        """Say how subscribers run: "sequential", "continuing", "parallel" or "bounded"."""
        args = publish_mode(mode, limit)
        return self._attach(Raw.Group.set_publish_mode, pattern, *args)

    def set_publisher(self, pattern: KindName, publisher: Any) -> int:
        """Have a behavior decide how subscribers run."""
        return self._attach(Raw.Group.set_publisher, pattern, to_behavior(publisher))

    def handler(self, kind: KindName, **where: Any) -> Callable[[Function], Function]:
        """Decorate the handler of a kind."""
        return _decorator(self.add_handler, kind, **where)

    def subscriber(self, kind: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a subscriber."""
        return _decorator(self.subscribe, kind, **options)

    def behavior(self, pattern: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a behavior."""
        return _decorator(self.add_behavior, pattern, **options)

    def pre_processor(self, pattern: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a hook that runs before the behaviors."""
        return _decorator(self.add_hook, pattern, Raw.Hook.PRE_PROCESSOR, **options)

    def post_processor(self, pattern: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a hook that sees `call.last_value`."""
        return _decorator(self.add_hook, pattern, Raw.Hook.POST_PROCESSOR, **options)

    def failure_handler(self, pattern: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a hook that replaces `call.last_error` with what it returns, unless None."""
        return _decorator(self.add_hook, pattern, Raw.Hook.FAILURE_HANDLER, **options)

    def failure_observer(self, pattern: KindName, **options: Any) -> Callable[[Function], Function]:
        """Decorate a hook that sees `call.last_error`."""
        return _decorator(self.add_hook, pattern, Raw.Hook.FAILURE_OBSERVER, **options)


@override
class Group(Owner, Registry, Raw.Group):
    """Registrations that are added to a dispatcher, and removed, all at once."""

    __module__ = OVERRIDES

    def _register(self, kind: KindName, add: Any, *args: Any) -> int:
        add(self, *args)
        adopt(self, args)
        if names := ancestry(kind):
            self.declare_ancestry(names)
        return 0
