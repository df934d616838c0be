"""A Slurm cluster of one node: munged, slurmctld and slurmd, with all their files in one folder."""

import contextlib
import os
import pwd
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
SLURM = TOP / "build/slurm/usr"
PATIENCE = 120

CONFIGURATION = """
ClusterName=warrant
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
# A requeued job waits until its credential has expired.
AuthInfo=socket={top}/munge.socket,cred_expire=5
PluginDir={plugins}
PlugStackConfig={top}/plugstack.conf
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/spool
SlurmctldPidFile={top}/slurmctld.pid
SlurmdPidFile={top}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
# From this, `sbatch --wait` takes its longest pause: 8 seconds instead of 32.
MinJobAge=16
SlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes=node Default=YES
"""

# slurmd loads a cgroup plugin even if nothing uses one. That of version 2 makes a cgroup as it
# loads; that of version 1 does nothing, and is shown an empty folder besides.
CGROUPS = """
CgroupPlugin=cgroup/v1
CgroupMountpoint={top}/no-cgroups
"""


def until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.2)


def own_address() -> str:
    """Slurm listens either on every address or on this one."""
    try:
        return socket.gethostbyname(socket.gethostname())
    except socket.gaierror:
        return "no address"


def free_ports(address: str) -> list[int]:
    with socket.create_server((address, 0)) as one, socket.create_server((address, 0)) as other:
        return [one.getsockname()[1], other.getsockname()[1]]


class Cluster:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.daemons: list[subprocess.Popen[bytes]] = []
        self.ports = free_ports(own_address())
        plugins, = SLURM.glob("lib/*/slurm-wlm")
        self.env = {"PATH": f"{SLURM}/bin:/usr/bin:/bin", "LD_LIBRARY_PATH": str(plugins),
                    "SLURM_CONF": str(top / "slurm.conf")}
        for folder in ("state", "spool", "no-cgroups"):
            (top / folder).mkdir()
        (top / "cgroup.conf").write_text(CGROUPS.format(top=top))
        (top / "slurm.conf").write_text(CONFIGURATION.format(
            top=top, host=socket.gethostname().partition(".")[0], address=own_address(),
            ports=self.ports, user=pwd.getpwuid(os.getuid()).pw_name, plugins=plugins))

    def run(self, *command: str) -> str:
        done = subprocess.run(command, env=self.env, text=True, capture_output=True,
                              timeout=PATIENCE)
        assert done.returncode == 0, done
        return done.stdout.strip()

    def jobs(self, *filters: str) -> list[str]:
        """The IDs of those that have not ended; an array's are JOB_TASK."""
        return self.run("squeue", "--noheader", "--array", "--format=%i", *filters).split()

    def clear(self) -> None:
        if jobs := self.jobs():
            self.run("scancel", "--quiet", *jobs)
        until(lambda: not self.jobs(), "the jobs to end")

    def log(self) -> str:
        return (self.top / "daemons.log").read_text()

    def _start(self, program: str, *arguments: str) -> None:
        with (self.top / "daemons.log").open("a") as log:
            # In a session of its own, so that after Ctrl-C it is still there to end the jobs.
            self.daemons.append(subprocess.Popen(
                [SLURM / "sbin" / program, *arguments], env=self.env, cwd=self.top,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True))

    def _await(self, condition: Callable[[], bool], what: str) -> None:
        def is_ready() -> bool:
            assert all(daemon.poll() is None for daemon in self.daemons), self.log()
            return condition()
        until(is_ready, what)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        top = self.top
        try:
            self.run(f"{SLURM}/sbin/mungekey", "--create", f"--keyfile={top}/munge.key")
            # Only --force lets the socket lie in a folder that other users cannot enter.
            self._start("munged", "--foreground", "--force", f"--key-file={top}/munge.key",
                        f"--socket={top}/munge.socket", f"--pid-file={top}/munge.pid",
                        f"--seed-file={top}/munge.seed")
            self._await((top / "munge.socket").exists, "munged")
            self._start("slurmctld-wlm", "-D")
            self._start("slurmd-wlm", "-D", "-N", "node", "-d", f"{SLURM}/sbin/slurmstepd-wlm")
            self._await(lambda: "Running as primary" in self.log(), "slurmctld")
            self._await(lambda: self.run("sinfo", "--noheader", "--format=%t") == "idle", "slurmd")
            yield
        finally:
            for daemon in reversed(self.daemons):
                daemon.terminate()
                try:
                    daemon.wait(20)
                except subprocess.TimeoutExpired:
                    daemon.kill()
                    daemon.wait()
