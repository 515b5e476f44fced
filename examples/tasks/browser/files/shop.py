"""Serves index.html on port 8000, and adds each order to orders.txt."""
import os
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Shop(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        with open("orders.txt", "ab") as orders:
            orders.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<title>Cake shop</title><h1>Thank you</h1>")


server = ThreadingHTTPServer(("127.0.0.1", 8000), Shop)
if os.fork() == 0:  # the command returns once the port is open
    server.serve_forever()
