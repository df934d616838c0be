"""Ways to watch a check: by what it prints, by its calls to a listener, and by its processes."""

import contextlib
import fcntl
import os
import re
import select
import shlex
import signal
import socket
import struct
import termios
import textwrap
from pathlib import Path

from harness import check

# Seconds until a wait for an event gives up. No passing test waits that long.
PATIENCE = 60


def python(source):
    """The command that runs this Python source."""
    return ["/usr/bin/python3", "-c", textwrap.dedent(source)]


def says(site, run, *flags, options=None, **more):
    """The lines that one passing check prints. `options` say how warrant is started."""
    if isinstance(run, str) and re.search(r"(&&|\|\|)\s+echo", run):
        # It prints what fails for the test to judge, which a check's own script may not do.
        run = "eval " + shlex.quote(textwrap.dedent(run))
    site.visible(check("V1", run, **more))
    row = site.results(*flags, status=None, **(options or {}))["V1"]
    assert row["result"] == "pass", row["output"]
    return row["output"].splitlines()


def on_terminal(site, *arguments, streams=("stdout", "stderr")):
    """Runs warrant with these streams on a terminal, and gives all that was drawn there."""
    screen, terminal = os.openpty()
    drawn = b""
    with site.start(*arguments, **dict.fromkeys(streams, terminal)):
        os.close(terminal)
        with contextlib.suppress(OSError):  # EIO, once no one has the terminal open
            while block := os.read(screen, 4096):
                drawn += block
    os.close(screen)
    return drawn.decode()


class Listener:
    """A port on the host's loopback, at which checks report and then wait to be let go."""

    def __enter__(self):
        self.server = socket.create_server(("127.0.0.1", 0))
        self.server.settimeout(PATIENCE)
        self.port = self.server.getsockname()[1]
        self.address = f"/dev/tcp/127.0.0.1/{self.port}"
        self.waiting = {}
        return self

    def __exit__(self, *_):
        for connection in (self.server, *self.waiting.values()):
            connection.close()

    def check(self, name, before=":", after=":", **more):
        """A check that reports between two scripts."""
        report = f"exec 9<>{self.address}; echo $WARRANT_CHECK_ID >&9; read -r <&9"
        return check(name, "\n".join((before, report, after)), network=True, **more)

    def arrival(self):
        """Waits for a caller, and gives the line that it sent."""
        connection, _ = self.server.accept()
        connection.settimeout(PATIENCE)
        with connection.makefile() as lines:
            name = lines.readline().strip()
        self.waiting[name] = connection
        return name

    def release(self, name):
        """Lets a check go on, and waits until it has hung up."""
        with self.waiting.pop(name) as connection:
            connection.sendall(b"go\n")
            assert connection.recv(1) == b""

    def was_called(self):
        return bool(select.select([self.server], [], [], 0)[0])


class Descendants:
    """The processes now below one, held by descriptors so that no reused ID is taken for them."""

    def __init__(self, ancestor):
        self.status, self.commands, self.handles = {}, {}, {}
        everyone = {}
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                lines = (path / "status").read_text(errors="replace").splitlines()
                fields = (line.partition(":") for line in lines)
                everyone[int(path.name)] = {key: value.split() for key, _, value in fields}
        family = [ancestor]
        for parent in family:
            family += [pid for pid, status in everyone.items() if status["PPid"] == [str(parent)]]
        for pid in family[1:]:
            with contextlib.suppress(OSError):
                self.commands[pid] = Path(f"/proc/{pid}/cmdline").read_bytes()
                self.handles[pid] = os.pidfd_open(pid)
                self.status[pid] = everyone[pid]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        """A test that has failed leaves none of them running."""
        for handle in self.handles.values():
            if failure:
                with contextlib.suppress(ProcessLookupError):
                    signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)

    def alive(self, patience=0):
        """The command lines of those that have not ended."""
        return [self.commands[pid] for pid, handle in self.handles.items()
                if not select.select([handle], [], [], patience)[0]]

    def cells(self):
        """How many cells run a command: a cell's second process. Others only wait their turn."""
        return sum(status["NSpid"][1:][-1:] == ["2"] for status in self.status.values())


class Terminal:
    """Warrant on a terminal of 30 rows and 90 columns."""

    def __init__(self, site, *arguments):
        self.screen, self.device = os.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("4H", 30, 90, 0, 0))
        self.first_modes = self.modes()
        self.drawn = b""
        self.process = site.start(*arguments, stdin=self.device, stdout=self.device,
                                  stderr=self.device, env={**site.env, "TERM": "vt100"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)
        os.close(self.device)

    def modes(self):
        return termios.tcgetattr(self.device)

    def type(self, keys, until=""):
        os.write(self.screen, keys.encode())
        while until.encode() not in self.drawn:
            assert select.select([self.screen], [], [], PATIENCE)[0], self.drawn
            self.drawn += os.read(self.screen, 4096)
        self.drawn = self.drawn[self.drawn.index(until.encode()) + len(until):]
