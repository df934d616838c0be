"""Lets tests in the check's cell use a Python library that runs in the workspace's cell.

Plain values cross as copies, and all else as handles, for which proxies stand on the other side.
Both sides run the same `Peer`. The check's side trusts nothing that it receives, and `guard` says
what it does for the other. Start at check_side.py. SPEC.md has the protocol.
"""
