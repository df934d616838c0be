"""A client that speaks raw JSON-RPC to `warrant mcp`, and a small server to put behind it."""

import contextlib
import json
import queue
import subprocess
import threading

from observers import PATIENCE, python

META = "io.modelcontextprotocol/"
STATELESS = "2026-07-28"
HANDSHAKES = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]

# Answers each request with the line that it got, and keeps all lines in the file "seen".
MIRROR = python("""
    import json, sys
    for line in sys.stdin:
        with open("seen", "a") as seen:
            seen.write(line)
        result = {"content": [{"type": "text", "text": line}]}
        print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}),
              flush=True)
    """)


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def tool_call(id, name, **arguments):
    return request(id, "tools/call", name=name, arguments=arguments)


def text_of(result):
    return "".join(block["text"] for block in result["content"])


class Peer:
    """Leaving it ends the input, and insists on `status` and on having heard all that was said."""

    def __init__(self, site, *arguments, revision=None, status=0, **options):
        self.process = site.start("mcp", *arguments, stdin=subprocess.PIPE, **options)
        self.revision, self.status, self.heard = revision, status, ""
        self.lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.put(line.decode())
        self.lines.put(None)

    def __enter__(self):
        if self.revision in HANDSHAKES:
            assert self.initialize(self.revision)["protocolVersion"] == self.revision
        return self

    def __exit__(self, failure, *_):
        try:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.close()
            if not failure:
                assert self.process.wait(PATIENCE) == self.status, self.process.stderr.read()
                assert self.lines.get(timeout=PATIENCE) is None
        finally:
            self.process.kill()
            self.process.wait()

    def send(self, *messages):
        for message in messages:
            line = message if isinstance(message, bytes) else json.dumps(message).encode()
            self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.lines.get(timeout=PATIENCE)
        assert line, self.process.stderr.read()
        self.heard += line
        return json.loads(line)

    def exchange(self, message):
        self.send(message)
        return self.receive()

    def ask(self, method, **params):
        if self.revision == STATELESS:
            params["_meta"] = {META + "protocolVersion": STATELESS, META + "clientCapabilities": {}}
        answer = self.exchange(request("asked", method, **params))
        assert (answer["jsonrpc"], answer["id"]) == ("2.0", "asked")
        return answer

    def initialize(self, revision):
        answer = self.ask("initialize", protocolVersion=revision, capabilities={},
                          clientInfo={"name": "test", "version": "1"})
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return answer["result"]

    def call(self, name, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)["result"]
