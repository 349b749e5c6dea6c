# SPDX-License-Identifier: LGPL-2.1-or-later

import collections
import http.server
import subprocess
import sys
import threading
from pathlib import Path

PAGES = {
    "/a": b'<a href="/busy">1</a> <a href="/gone">2</a> <a href="mailto:me@example.org">3</a>',
    "/b": b'<a href="/busy#top">1</a> <a href="a">2</a> <a href="/caf&eacute; noir">3</a>',
    "/caf%C3%A9%20noir": b"",
    "/busy": b"",
}
hits = collections.Counter()


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hits[self.path] += 1
        if self.path not in PAGES:
            self.send_error(404)
        elif self.path == "/busy" and hits[self.path] == 1:
            self.send_error(503)
        else:
            self.send_response(200)
            self.send_header("Content-Length", len(PAGES[self.path]))
            self.end_headers()
            is_cut = self.path == "/a" and hits[self.path] == 1
            self.wfile.write(PAGES[self.path][: 9 if is_cut else None])

    def log_message(self, *args):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site)
threading.Thread(target=server.serve_forever, daemon=True).start()
site = f"http://127.0.0.1:{server.server_port}"

command = [sys.executable, Path(__file__).with_name("linkcheck.py"), f"{site}/a", f"{site}/b"]
output = subprocess.check_output(command, text=True)

assert output == f"{site}/a: {site}/gone: HTTP Error 404: Not Found\n", output
assert hits == {"/a": 2, "/b": 1, "/busy": 2, "/gone": 1, "/caf%C3%A9%20noir": 1}, hits

output = subprocess.check_output([*command, f"{site}/lost"], text=True)

assert f"{site}/lost: {site}/lost: HTTP Error 404: Not Found\n" in output, output
assert f"{site}/a: {site}/gone: " in output, output
