"""A login with a password and a one-time code, on port 8000. It carelessly shows both afterwards.

The code that it accepts is written to ~/accepted.
"""

import hashlib
import hmac
import html
import http.server
import os
import struct
import sys
import time
import urllib.parse

PASSWORD_SHA256 = sys.argv[1]
KEY = b"12345678901234567890"

LOGIN = """<title>Bank</title><form method=post action=/password>
<p><label>User <input name=user></label>
<p><label>Password <input name=password type=password size=40 style="font-size: 24px"></label>
<p><button type=button onclick="form.password.type = 'text'">Show</button> <button>Next</button></form>"""
CODE = """<title>Second step</title><form method=post action=/code>
<p><label>Code <input name=code></label>
<p>""" + "".join(
    f'<input name=code aria-label="Digit {i}" size=1 oninput="nextElementSibling.focus()">' for i in range(1, 9)
) + "<button>Verify</button></form>"


def code_at(step):
    digest = hmac.digest(KEY, struct.pack(">Q", step), "sha1")
    return "%08d" % ((struct.unpack_from(">I", digest, digest[-1] & 15)[0] & 0x7FFFFFFF) % 10**8)


class Bank(http.server.BaseHTTPRequestHandler):
    password = None

    def reply(self, page):
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def do_GET(self):
        self.reply(LOGIN)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        print(body, flush=True)
        form = {name: "".join(values) for name, values in urllib.parse.parse_qs(body).items()}
        step = int(time.time()) // 30
        if hashlib.sha256(form.get("password", "").encode()).hexdigest() == PASSWORD_SHA256:
            Bank.password = form["password"]
            self.reply(CODE)
        elif Bank.password and form.get("code") in (code_at(step), code_at(step - 1)):
            with open(os.path.expanduser("~/accepted"), "w") as accepted:
                accepted.write(form["code"])
            both = html.escape(f"{Bank.password} and {form['code']}")
            self.reply(f"<title>In with {both}</title><h1>Welcome</h1><p>You gave {both}.")
        else:
            self.reply("<h1>Wrong</h1>")

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Bank)
if os.fork() == 0:  # the command returns once the port is open
    server.serve_forever()
