"""Scripted agents under `warrant build`, their contracts, and a server for them to call."""

import http.server
import json
import ssl
import subprocess
import textwrap
import threading

from harness import check, skip_without_extra, write


def agent(script):
    return "--", "bash", "-c", textwrap.dedent(script)


def told(site, script, *flags, **options):
    """The lines that an agent prints."""
    return site.run("build", *flags, *agent(script), **options).stdout.splitlines()


def ran(site, script, *flags, **options):
    """The record of an agent's last run."""
    return site.json("build", *flags, *agent(script), **options)["runs"][-1]


def clauses(run):
    return [violation["clause"] for violation in run["violations"]]


def wanting_answer(site, **policy):
    """Approves V1, which always passes, and H1, for which ./answer must print 42."""
    site.policy(**policy)
    site.visible(check("V1", "true"))
    site.hidden(check("H1", 'test "$(warrant-run cat answer)" = 42 # canary', covers="G2"))
    site.run("approve")
    return site


def bind(site, allowed=None, budgets=None, builder=None, after=(), **more):
    """As wanting_answer, under a contract."""
    skip_without_extra("contracts")
    conditions = [*after] or [{"name": "sound", "check": 'checks.V1.status == "pass"'}]
    contract = {"agent_contract": "1.0.0", "identity": {"name": "fixer", "version": "1.0.0"},
                "contract": {"postconditions": conditions}, **more}
    if allowed is not None:
        contract["effects"] = {"authorized": allowed}
    if budgets:
        contract["resources"] = {"budgets": budgets}
    write(site.control / "AGENT_CONTRACT.yaml", json.dumps(contract, indent=1))
    return wanting_answer(site, builder={"contract": "AGENT_CONTRACT.yaml", **(builder or {})})


class Server(http.server.ThreadingHTTPServer):
    """Says hello on the host's loopback, and notes each path. With a folder, over TLS."""

    def __init__(self, folder=None):
        paths = self.paths = []

        class Greeter(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                paths.append(self.path)
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"hello")

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Greeter)
        self.url = f"{'https' if folder else 'http'}://127.0.0.1:{self.server_port}"
        if folder:
            subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem"
                           " -addext subjectAltName=IP:127.0.0.1 -out cert.pem".split(),
                           cwd=folder, check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


# Defines `fetch URL` in an agent's script: it prints the answer, or "refused".
FETCH = """
fetch() {
    SSL_CERT_FILE=cert.pem /usr/bin/python3 -c 'import sys, urllib.request
print(urllib.request.urlopen(sys.argv[1], timeout=30).read().decode())' $1 2>/dev/null ||
        echo refused
}
"""
