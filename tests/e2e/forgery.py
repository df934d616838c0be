"""Ledger entries as someone with the keys could write them, without warrant's help."""

import base64
import hashlib
import json
import shutil
import subprocess

from harness import write


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def canonical(value):
    """RFC 8785, for integers and keys in ASCII."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], check=True, capture_output=True).stdout


def key_id(private):
    return digest(openssl("pkey", "-in", private, "-pubout", "-outform", "DER"))


def sign(site, private, message):
    signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", private,
                        "-in", write(site.top / "message", message))
    return base64.b64encode(signature).decode()


def rewrite(site, entries):
    """Chains and signs these as the ledger, and makes every home forget the one before."""
    keys = {key_id(path): path for path in site.top.glob("*/keys/*.pem")}
    lines = []
    for entry in entries:
        entry = {**entry, "seq": len(lines) + 1,
                 "prev": digest(lines[-1]) if lines else "sha256:" + 64 * "0"}
        del entry["sig"]
        signature = sign(site, keys[entry["key"]], b"warrant-ledger-entry-v1\n" + canonical(entry))
        lines.append(canonical({**entry, "sig": signature}))
    site.ledger.write_bytes(b"".join(line + b"\n" for line in lines))
    for memory in site.top.glob("*/ledgers"):
        shutil.rmtree(memory)
