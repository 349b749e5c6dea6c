# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches from a server that is busy, then answers nonsense, then works."""

import http.server
import threading

import gi

gi.require_version("MediatorSoup", "1.0")
gi.require_version("Soup", "3.0")
from gi.repository import MediatorSoup, Soup

ANSWERS = [(503, b""), (200, b"3.50"), (200, b"<html>"), (200, b"4.00")]


class Prices(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = ANSWERS.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)


server = http.server.HTTPServer(("127.0.0.1", 0), Prices)
threading.Thread(target=server.serve_forever, daemon=True).start()
address = f"http://127.0.0.1:{server.server_port}/tea"

client = MediatorSoup.Client()
response = client.send(Soup.Message.new("GET", address), None, None)
print(response.get_status(), response.get_body().get_data())
assert (response.get_attempt(), response.get_body().get_data()) == (2, b"3.50")

request = MediatorSoup.Request.new(Soup.Message.new("GET", address), None)
request.set_validator(lambda response: not response.get_body().get_data().startswith(b"<"))
outcome = client.send_full(request, None, None)
response = MediatorSoup.Response.from_outcome(outcome)
assert (response.get_attempt(), response.get_body().get_data()) == (2, b"4.00")
