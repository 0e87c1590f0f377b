"""Runs the command under a cap on memory and time."""

import ctypes
import os
import resource
import signal
import subprocess
from collections import namedtuple
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build"
LIBC = ctypes.CDLL(None)
CAPS = {resource.RLIMIT_AS: 3 << 30, resource.RLIMIT_CPU: 30, resource.RLIMIT_CORE: 0}
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2

# A child's peak of memory starts from its parent's.
Done = namedtuple("Done", "returncode stderr megabytes")


def run(words, folder, caps=None, signal_at=None, **streams):
    """Even root obeys permissions."""

    def limit():
        signal.alarm(120)
        for kind, most in (CAPS | (caps or {})).items():
            resource.setrlimit(kind, (most, most))
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            LIBC.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)

    environment = dict(os.environ)
    if signal_at:
        environment["LD_PRELOAD"] = str(BUILD / "tests/faults/libsignal_at.so")
        environment["SIGNAL_AT"] = "{} {} {:d}".format(*signal_at)
    with subprocess.Popen(
        [BUILD / "bin/smalti", *words, "--threads", "2"],
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        | streams,
        cwd=folder,
        env=environment,
        preexec_fn=limit,
        errors="replace",
    ) as process:
        stderr = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    return Done(os.waitstatus_to_exitcode(status), stderr, usage.ru_maxrss / 1000)


def contents(folder):
    """Every file's bytes, and None for a folder, by its path within."""
    return {
        str(path.relative_to(folder)): None if path.is_dir() else path.read_bytes()
        for path in folder.rglob("*")
    }
