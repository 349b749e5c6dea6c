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
message = Soup.Message.new("GET", address)
response = client.send(message)
print(response.get_status(), response.get_body().get_data())
assert (response.get_attempt(), response.get_body().get_data()) == (2, b"3.50")

response = client.send(message, validator=lambda got: b"<" not in got.get_body().get_data())
assert (response.get_attempt(), response.get_body().get_data()) == (2, b"4.00")
