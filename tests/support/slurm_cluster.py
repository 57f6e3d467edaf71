"""A private Slurm with two nodes, in namespaces that end with the process that made it.

Its users, hosts, network, /run and /tmp exist only there. Its folder is /mnt there, and the
install is /opt/talp. The nodes declare more CPUs than the machine has; nothing is bound.
"""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import TIME_LIMIT_S, environment, run

NODE_CPUS = 48
IDS = {"slurm": 61000, "alice": 61001, "bob": 61002, "carol": 61003}
STAFF, STAFF_ID = "hpcstaff", 61010
PATH = "/opt/talp/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
COMMANDS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter", "setpriv")
NAMESPACES = ("--pid", "--mount", "--net", "--ipc", "--uts")

CONFIGURATION = f"""
ClusterName=talptest
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=slurm
AuthType=auth/munge
StateSaveLocation=/mnt/state
SlurmdSpoolDir=/run/slurmd-%n
SlurmctldPidFile=/mnt/state/slurmctld.pid
SlurmdPidFile=/run/%n.pid
SlurmctldLogFile=/mnt/log/slurmctld
SlurmdLogFile=/mnt/log/slurmd-%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
JobCompType=jobcomp/filetxt
JobCompLoc=/mnt/log/completed
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
MpiDefault=none
MessageTimeout=60
MinJobAge=3600
KillWait=10
NodeName=n1 NodeAddr=127.0.0.1 Port=16821 CPUs={NODE_CPUS} RealMemory=1000
NodeName=n2 NodeAddr=127.0.0.1 Port=16822 CPUs={NODE_CPUS} RealMemory=1000
PartitionName=batch Nodes=n1,n2 Default=YES MaxTime=10 DefaultTime=5 State=UP
"""

# The first process of the namespaces. When its stdin closes it exits, and the kernel ends all
# others. getaddrinfo wants an address besides 127.0.0.1.
INIT = """
set -e
ip link set lo up
ip addr add 127.0.0.2/8 dev lo
for name in passwd group hosts; do mount --bind "etc/$name" "/etc/$name"; done
mount --no-canonicalize --rbind . /mnt
mount -t tmpfs -o mode=755 none /opt
mkdir /opt/talp
mount --bind /mnt/prefix /opt/talp
mount --bind /mnt/etc/slurm /etc/slurm
mount --bind /mnt/commands /usr/local/bin
mount -t tmpfs -o mode=755 none /run
for folder in /tmp /dev/shm; do mount -t tmpfs none $folder; done
mkdir /run/munge
echo ready
read -r _
"""
NODE = """
hostname "$0"
for folder in /tmp /dev/shm; do mount -t tmpfs none $folder; done
exec slurmd -N "$0"
"""
MUNGED = ("munged --force --key-file=/mnt/etc/key --seed-file=/run/munge/seed "
          "--log-file=/mnt/log/munged")

# Open MPI talks over the loopback device alone. MPICH uses shared memory, since over UCX's TCP it
# can hang in MPI_Finalize.
MPI_SETTINGS = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
                "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_mpi_yield_when_idle": 1,
                "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_pml": "ob1",
                "UCX_TLS": "self,sysv", "OMP_WAIT_POLICY": "passive"}


def skip_unless_possible():
    if os.geteuid() != 0:
        pytest.skip("a Slurm with several users needs root")
    missing = [name for name in COMMANDS if not shutil.which(name, path=PATH)]
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)}")
    probe = "ip link set lo up && mount -t tmpfs none /run && setpriv --reuid 61000 true"
    result = run(["unshare", *NAMESPACES, "--fork", "--mount-proc", "sh", "-c", probe],
                 env={"PATH": PATH}, status=None)
    if result.returncode:
        pytest.skip(f"namespaces cannot be made here: {result.stderr.strip()}")


def wait_until(condition, what, time_limit_s=TIME_LIMIT_S):
    deadline = time.monotonic() + time_limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.3)
    return result


class Cluster:
    """Users alice and bob; carol and slurm are staff. No daemon runs before start_slurm()."""

    def __init__(self, folder, prefix):
        skip_unless_possible()
        self.folder = Path(folder)
        self._make_files(prefix)
        self._holder = subprocess.Popen(
            ["unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc", "bash", "-c", INIT],
            cwd=folder, env=environment({"PATH": PATH}), start_new_session=True, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline() == "ready\n"

    def _make_files(self, prefix):
        self.folder.chmod(0o755)
        for name in ("etc", "etc/slurm", "log", "state", "commands", "home"):
            (self.folder / name).mkdir()
            (self.folder / name).chmod(0o755)
        (self.folder / "log").chmod(0o1777)
        os.chown(self.folder / "state", IDS["slurm"], IDS["slurm"])
        shutil.copytree(prefix, self.folder / "prefix", symlinks=True)
        users, groups = ["root:x:0:0::/root:/bin/sh"], ["root:x:0:"]
        for name, number in IDS.items():
            users.append(f"{name}:x:{number}:{number}::/mnt/home/{name}:/bin/bash")
            groups.append(f"{name}:x:{number}:")
            (self.folder / "home" / name).mkdir(0o700)
            os.chown(self.folder / "home" / name, number, number)
        self.write("etc/passwd", "\n".join(users) + "\n")
        self.write("etc/group", "\n".join(groups) + f"\n{STAFF}:x:{STAFF_ID}:carol,slurm\n")
        self.write("etc/hosts", f"127.0.0.1 localhost n1 n2 {os.uname().nodename}\n")
        self.write("etc/key", os.urandom(64).hex(), 0o600)
        self.write("etc/slurm/slurm.conf", CONFIGURATION)
        # Nothing reaches the machine's own log or mail.
        self.command("logger", """umask 0; exec >> /mnt/log/syslog
            if [ $# -gt 2 ]; then echo "$3"; else cat; fi""")
        self.command("mail", 'umask 0; printf "%s\\n" "$*" "$(cat)" > "/mnt/log/new.$$"\n'
                             'mv "/mnt/log/new.$$" "/mnt/log/mail.$$"')

    def write(self, name, text, mode=0o644):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(mode)

    def command(self, name, script):
        """Puts a shell script into /usr/local/bin."""
        self.write(f"commands/{name}", f"#!/bin/sh\n{script}\n", 0o755)

    def words(self, user, command, env=None):
        """The command line that runs words, or a line for the shell, as a user in their home."""
        holder = f"/proc/{self._holder.pid}/ns"
        home = "/" if user == "root" else f"/mnt/home/{user}"
        variables = {"HOME": home, "USER": user, "TZ": "UTC", "PATH": PATH,
                     **MPI_SETTINGS, **(env or {})}
        # Entering a mount namespace would leave a chroot.
        return ["nsenter", f"--pid={holder}/pid_for_children", f"--mount={holder}/mnt",
                f"--root=/proc/{self._holder.pid}/root",
                *(f"--{kind}={holder}/{kind}" for kind in ("net", "ipc", "uts")),
                "setpriv", "--reuid", user, "--regid", user, "--init-groups",
                "env", "-i", "-C", home, *(f"{name}={value}" for name, value in variables.items()),
                *(["bash", "-ec", command] if isinstance(command, str) else command)]

    def run(self, user, command, env=None, **how):
        return run(self.words(user, command, env), env={"PATH": PATH}, **how)

    def start_slurm(self):
        nodes = [f"unshare --uts --mount sh -ec {shlex.quote(NODE)} {name}"
                 for name in ("n1", "n2")]
        self.run("root", "\n".join(["exec >> /mnt/log/daemons 2>&1", MUNGED, "slurmctld", *nodes]))
        wait_until(lambda: self.run("root", "sinfo -h -t idle -o %D").stdout == "2\n", "the nodes")

    def submit(self, user, name, options, script, env=None):
        """Returns the job's id. Its output goes to NAME.out in the user's home."""
        self.write(f"{name}.sh", f"#!/bin/bash\n{script}\n")
        return self.run(user, ["sbatch", "--parsable", "-J", name, "-o", f"{name}.out",
                               *shlex.split(options), f"/mnt/{name}.sh"], env).stdout.strip()

    def is_idle(self):
        return not self.run("root", "/usr/bin/squeue -h").stdout

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._holder.communicate(timeout=TIME_LIMIT_S)
