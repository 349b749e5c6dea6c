# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads a policy file, and reads and works one of its breakers."""

import sys

import gi

gi.require_version("Mediator", "1.0")
gi.require_version("MediatorPeas", "1.0")
from gi.repository import Mediator, MediatorPeas

folder, path = sys.argv[1:]

dispatcher = Mediator.Dispatcher()


@dispatcher.handler("prices.get")
def get_price(request: str, call: Mediator.Call) -> int:
    return 3


host = MediatorPeas.Host.new(dispatcher)
host.add_search_path(folder)
host.load("resilient", {"policy": path})

plugin = host.get_plugin("resilient")
breaker = plugin.emit("lookup", "prices", "breaker")
print(breaker.get_state().value_nick)

assert dispatcher.send("prices.get", "tea") == 3
assert breaker.count_results(Mediator.CircuitResult.SUCCESS) == 1

breaker.isolate()
assert plugin.emit("reload")
try:
    dispatcher.send("prices.get", "tea")
except Mediator.Refused as refused:
    assert refused.reason == "circuit-isolated"
else:
    sys.exit("The isolated circuit should have refused")
