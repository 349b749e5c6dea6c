# SPDX-License-Identifier: LGPL-2.1-or-later

import dataclasses
import enum
import math
import typing

from support import Mediator, TestCase

from gi.repository import Gio, GLib, GObject


class Colour(enum.IntEnum):
    RED = 1


class Text(str):
    pass


class Thing(GObject.Object):
    pass


@dataclasses.dataclass
class Event:
    number: int = 0


class Audited:
    pass


class OrderEvent(Event):
    pass


class Shipped(Audited, OrderEvent):
    pass


class Delivered(Shipped):
    pass


EQUAL = [
    0,
    -1,
    2**31,
    -(2**31) - 1,
    2**63 - 1,
    0.1,
    -math.inf,
    "",
    "thé ☕",
    GLib.Variant("i", 1),
]
IDENTICAL = [None, True, 2**63, -(10**40), "a\0b", "\ud800", b"\xff\0", {}, [1], (), Colour.RED]
IDENTICAL += [Text("a"), Thing(), Event(), len, Event, ValueError(), Gio.IOErrorEnum.BUSY]


class Values(TestCase):
    def setUp(self):
        super().setUp()
        self.dispatcher.add_handler("echo", lambda request: request)

    def check(self, sent, received):
        self.assertIs(type(received), type(sent))
        if any(sent is each for each in IDENTICAL):
            self.assertIs(received, sent)
        self.assertEqual(received, sent)

    def test_any_value_comes_back_whole(self):
        for value in EQUAL + IDENTICAL:
            self.check(value, self.dispatcher.send("echo", value))

    async def test_any_value_comes_back_whole_from_a_coroutine(self):
        @self.dispatcher.handler("later")
        async def later(request, call):
            return call.get_request()

        for value in EQUAL + IDENTICAL:
            self.check(value, await self.dispatcher.send_async("later", value))

    def test_any_value_is_an_item_and_a_fallback(self):
        self.dispatcher.add_handler("item", lambda request, call: call.get_item("x", "absent"))
        self.assertEqual(self.dispatcher.send("item"), "absent")

        for value in EQUAL + IDENTICAL:
            self.check(value, self.dispatcher.send("item", items={"x": value}))
            pipeline = Mediator.Pipeline(Mediator.Fallback(value=value))
            self.check(value, pipeline.execute(lambda call: 1 / 0))

    def test_c_sees_plain_values_as_its_own(self):
        for gtype, value in [(int, 1), (str, "a"), (bool, True), (float, 0.5), (Thing, Thing())]:
            with Mediator.Dispatcher() as dispatcher:
                dispatcher.declare("typed", request_type=gtype, response_type=gtype)
                dispatcher.add_handler("typed", lambda request: request)
                self.assertEqual(dispatcher.send("typed", value), value)
                self.assertRaises(Mediator.Mismatched, dispatcher.send, "typed", [value])

    def test_a_number_takes_the_declared_type_only_if_it_fits(self):
        self.dispatcher.declare("echo", request_type=GObject.TYPE_UINT64, response_type=float)

        self.check(float(2**63), self.dispatcher.send("echo", 2**63))
        for misfit in (-1, 2**64, 1.5, True):
            self.assertRaises(Mediator.Mismatched, self.dispatcher.send, "echo", misfit)

    def test_boxed_values_and_gvalues_travel(self):
        self.assertEqual(self.dispatcher.send("echo", GLib.Bytes.new(b"ab")).get_data(), b"ab")
        self.assertEqual(self.dispatcher.send("echo", GObject.Value(GObject.TYPE_UINT, 7)), 7)

    def test_raw_senders_reach_python_handlers(self):
        self.assertEqual(self.dispatcher.send_variant("echo", GLib.Variant("i", 3)).unpack(), 3)


class Classes(TestCase):
    def test_a_request_goes_to_the_handler_of_its_nearest_class(self):
        self.dispatcher.add_handler(Event, lambda event: ("event", event))
        self.assertEqual(self.dispatcher.send(OrderEvent(1)), ("event", OrderEvent(1)))

        self.dispatcher.add_handler(OrderEvent, lambda event: "order")
        self.assertEqual(self.dispatcher.send(OrderEvent(1)), "order")
        self.assertEqual(self.dispatcher.send(Event(2)), ("event", Event(2)))
        self.assertRaisesRegex(Mediator.Unhandled, "Audited", self.dispatcher.send, Audited())

    def test_a_handler_is_found_through_any_base(self):
        self.dispatcher.add_handler(Event, lambda event: "event")
        self.assertEqual(self.dispatcher.send(Delivered()), "event")

    def test_a_gobject_and_a_named_tuple_go_by_their_classes(self):
        class Point(typing.NamedTuple):
            x: int

        self.dispatcher.add_handler(Thing, lambda thing: "thing")
        self.dispatcher.add_handler(Point, lambda point: point.x)
        self.assertEqual([self.dispatcher.send(each) for each in (Thing(), Point(4))], ["thing", 4])

    def test_more_classes_than_there_are_spare_stand_ins_stay_apart(self):
        classes = [type(f"Kind{number}", (), {}) for number in range(100)]
        for cls in classes:
            self.dispatcher.add_handler(cls, lambda request, cls=cls: [cls])
        for cls in classes + classes[::-1]:
            self.assertEqual(self.dispatcher.send(cls()), [cls])

    def test_classes_of_one_name_stay_apart(self):
        classes = [type("Twin é", (), {}) for _ in range(3)]
        for number, cls in enumerate(classes):
            self.dispatcher.add_handler(cls, lambda _, __, number=number: number)
        self.assertEqual([self.dispatcher.send(cls()) for cls in classes], [0, 1, 2])

    def test_each_subscriber_of_an_ancestor_runs_once(self):
        heard = []
        for cls in (Event, OrderEvent, Audited, Shipped, Delivered):
            self.dispatcher.subscribe(cls, lambda _, __, name=cls.__name__: heard.append(name))

        for cls in (Event, OrderEvent, Shipped, Delivered):
            heard.clear()
            self.dispatcher.publish(cls())
            self.assertCountEqual(heard, [base.__name__ for base in cls.__mro__[:-1]])

    def test_a_behavior_of_an_ancestor_runs_once(self):
        self.dispatcher.add_handler(Delivered, lambda: 0)
        self.dispatcher.add_behavior(Event, lambda _, call: call.next() + 1)
        self.dispatcher.add_behavior(Audited, lambda _, call: call.next() + 10)
        self.assertEqual(self.dispatcher.send(Delivered()), 11)

    def test_what_is_no_kind_is_refused(self):
        self.assertRaises(TypeError, self.dispatcher.send, None)
        self.assertRaises(TypeError, self.dispatcher.send, Event(), 1)
        self.assertRaises(ValueError, self.dispatcher.send, "a\0b")
        self.assertRaises(TypeError, self.dispatcher.handler, print)
