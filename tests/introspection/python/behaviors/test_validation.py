# SPDX-License-Identifier: LGPL-2.1-or-later

import dataclasses
import decimal
import enum

from support import Mediator, TestCase


class Size(enum.Enum):
    SMALL = "small"


@dataclasses.dataclass
class Order:
    item: object = "tea"
    count: object = 1
    size: object = Size.SMALL
    address: object = dataclasses.field(default_factory=lambda: {"lines": ["High Street"]})


class Validation(TestCase):
    def setUp(self):
        super().setUp()
        self.dispatcher.add_handler("order", lambda: [])
        self.validation = Mediator.Validation()

    def find(self, request):
        try:
            return self.dispatcher.send("order", request)
        except Mediator.Invalid as invalid:
            return [f"{each.field} {each.code}" for each in invalid.violations]

    def test_fields_are_attributes_or_keys_and_every_violation_is_told(self):
        self.validation.require("item").add_pattern("item", "[a-z]+").add_range("count", 1, 10)
        self.validation.add_choices("size", ["small"]).add_length("address.lines", min=1)
        self.dispatcher.add_behavior("*", self.validation)

        for request, expected in [
            (Order(), []),
            (Order(count=decimal.Decimal("2.5")), []),
            (Order(item=None, count=10**400), ["item required", "count range"]),
            (Order(item="tea\0", size="huge"), ["item pattern", "size choice"]),
            (
                Order(count=float("nan"), address={"lines": ()}),
                ["count range", "address.lines length"],
            ),
        ]:
            self.assertEqual(self.find(request), expected)
            self.assertEqual(self.find(dataclasses.asdict(request)), expected)

        self.assertEqual(len(self.find(Order(count=True, item=object()))), 2)

    def test_a_rule_returns_yields_or_raises_its_violations(self):
        def yields(order):
            yield "item", "yielded", "is wrong"

        async def awaits(order, call):
            return [("item", "returned", "is wrong")]

        def raises():
            raise Mediator.Invalid([("count", "raised", "is wrong")])

        for rule in (yields, awaits, raises, lambda: True, lambda order: order.count > 1):
            self.validation.add_rule(rule)
        self.dispatcher.add_behavior("*", self.validation)

        self.assertEqual(
            self.find(Order()), ["item yielded", "item returned", "count raised", " rule"]
        )

    def test_a_rule_s_bug_is_its_own_exception(self):
        self.dispatcher.add_behavior("*", self.validation.add_rule(lambda order: order.missing))
        self.assertRaises(AttributeError, self.find, Order())

    def test_a_rule_that_cannot_work_is_refused(self):
        self.validation.add_pattern("item", "(")
        self.assertRaises(Mediator.BadSetting, self.dispatcher.add_behavior, "*", self.validation)
