# SPDX-License-Identifier: LGPL-2.1-or-later

import gi

gi.require_version("Mediator", "1.0")
from gi.repository import Mediator

dispatcher = Mediator.Dispatcher()


@dispatcher.handler("prices.get")
def get_price(request, call):
    if call.get_attempt() < 3:
        raise ConnectionError("The price service is restarting")
    return {"tea": 3.5, "coffee": 4.0}[request["item"]]


dispatcher.add_behavior(
    "prices.*",
    Mediator.Resilient(
        Mediator.Retry(max_attempts=3, delay_ms=100),
        Mediator.Breaker(consecutive_failures=5, open_for_ms=30_000),
        Mediator.Timeout(after_ms=2000),
    ),
)

price = dispatcher.send("prices.get", {"item": "tea"})
print("Tea costs", price)
assert price == 3.5
