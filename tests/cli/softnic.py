"""Runs programs on the software NIC (software-nic.md). Each run has a fabric of its own."""

import contextlib
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import time
import uuid
from pathlib import Path

import pytest

import tool

PROGRAMS = tool.PROGRAM.parent / "tests" / "softnic"
TRANSPORTS = ["rc_v", "rc_x", "dc_x"]
TIME_LIMIT = 120

# `make test-hardware` leaves the software NIC out, and names a real device such as mlx5_0:1.
HARDWARE = os.environ.get("RDMATRACE_DEVICE")
GID_INDEX = os.environ.get("RDMATRACE_GID_INDEX")

# The NIC counts a time-out only where nobody is there, so a slow machine cannot trip a short one.
SETTINGS = {
    "UCX_RC_TIMEOUT": "50ms",
    "UCX_DC_MLX5_TIMEOUT": "50ms",
    "UCX_WARN_UNUSED_ENV_VARS": "n",
}

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
for setting in "pml ucx", "btl self", "oob_tcp_if_include lo", "mpi_yield_when_idle 1":
    MPIRUN += ["--mca", *setting.split()]


def program(name):
    """One of the NIC's own programs, or else one on the PATH."""
    return PROGRAMS / name if (PROGRAMS / name).is_file() else name


def needs(*names):
    """Skips a test unless the NIC and these programs are there."""
    missing = [str(name) for name in names if not shutil.which(program(name))]
    missing += ["libsoftnic.so"] * (not (PROGRAMS / "libsoftnic.so").exists())
    reason = f"needs {' and '.join(missing)}: see docs/internals/software-nic.md"
    return pytest.mark.skipif(bool(missing), reason=reason)


def device_options():
    """For devx_faults."""
    device, _, port = (HARDWARE or "mlx5_0").partition(":")
    return ["--device", device, "--port", port or 1] + ["--gid-index", GID_INDEX] * bool(GID_INDEX)


def no_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def start(name, *args, transport=None, roce=False, env=None, cwd=None):
    """Two runs reach each other only if `env` gives them the same SOFTNIC_FABRIC."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("UCX_", "SOFTNIC_"))}
    chosen = {"UCX_TLS": transport} if transport else {}
    command = [PROGRAMS / "with-softnic", *["--roce"] * roce, program(name), *args]
    if HARDWARE:
        chosen |= {"UCX_NET_DEVICES": HARDWARE if ":" in HARDWARE else f"{HARDWARE}:1"}
        chosen |= {"UCX_IB_GID_INDEX": GID_INDEX} if GID_INDEX else {}
        command = [program(name), *args]
    return subprocess.Popen(
        list(map(str, command)),
        env=inherited | SETTINGS | chosen | (env or {}),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
        preexec_fn=no_core_files,
    )


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=TIME_LIMIT)
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    assert "Sanitizer" not in stderr and "runtime error" not in stderr, stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(name, *args, **how):
    """The status is negative for a signal, as when UCX aborts."""
    return finish(start(name, *args, **how))


def tracing(trace, name, *args, options=()):
    """The command that runs a program under `rdmatrace run`, which records into `trace`."""
    return [tool.PROGRAM, "run", "--quiet", "-o", trace, *options, "--", program(name), *args]


def traced(trace, name, *args, options=(), **how):
    return run(*tracing(trace, name, *args, options=options), **how)


def listens(port):
    """The addresses on which something does, as /proc has them."""
    tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
    return re.findall(rf"(\w+):{port:04X} 0+:0000 0A ", tables)


@contextlib.contextmanager
def serving(*command, **how):
    """Starts a server that takes `-p PORT`, and gives it and the arguments that reach it."""
    with socket.socket() as reservation:
        # A port that is bound but not listened on is free for the server, and for no other test.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        with start(*command, "-p", port, **how) as server:
            try:
                deadline = time.monotonic() + TIME_LIMIT
                while not listens(port):
                    assert server.poll() is None, server.communicate()
                    assert time.monotonic() < deadline
                    time.sleep(0.01)
                yield server, ["-p", port, "127.0.0.1"]
            finally:
                if server.poll() is None:
                    os.killpg(server.pid, signal.SIGKILL)


def pair(server_command, client_command, env=None, **how):
    """Runs both ends of a tool such as perftest on one fabric."""
    how["env"] = {"SOFTNIC_FABRIC": str(uuid.uuid4())} | (env or {})
    with serving(*server_command, **how) as (server, address):
        client = run(*client_command, *address, **how)
        return finish(server), client


def truth(output):
    """`truth owner pid=7 0x10+8` gives {"owner": {"pid": 7, "address": 16, "length": 8}}."""
    facts = {}
    for subject, rest in re.findall(r"^truth (\w+)(.*)", output, re.M):
        said = facts.setdefault(subject, {})
        said |= {name: int(value, 0) for name, value in re.findall(r"(\w+)=(-?\w+)", rest)}
        for address, length in re.findall(r"(0x\w+)\+(\d+)", rest):
            said |= {"address": int(address, 16), "length": int(length)}
    return facts
