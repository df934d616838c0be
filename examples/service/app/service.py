"""Greets, on the loopback port that its argument names."""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def answer(path: str) -> str:
    return os.environ["RELEASE"] if path == "/release" else "Hello"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer(self.path).encode())


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler) as server:
        print("listening", flush=True)
        server.serve_forever()
