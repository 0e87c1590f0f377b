"""Runs the command under a cap on memory and time."""

import ctypes
import os
import resource
import subprocess
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build"
LIBC = ctypes.CDLL(None)
CAPS = {resource.RLIMIT_AS: 3 << 30, resource.RLIMIT_CPU: 30, resource.RLIMIT_CORE: 0}
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


def run(words, folder, caps=None, signal_at=None, **streams):
    """Even root obeys permissions."""

    def limit():
        for kind, most in (CAPS | (caps or {})).items():
            resource.setrlimit(kind, (most, most))
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            LIBC.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)

    environment = dict(os.environ)
    if signal_at:
        environment["LD_PRELOAD"] = str(BUILD / "tests/faults/libsignal_at.so")
        environment["SIGNAL_AT"] = "{} {} {:d}".format(*signal_at)
    return subprocess.run(
        [BUILD / "bin/smalti", *words, "--threads", "2"],
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        | streams,
        cwd=folder,
        env=environment,
        preexec_fn=limit,
        errors="replace",
        timeout=120,
        check=False,
    )


def contents(folder):
    """Every file's bytes, and None for a folder, by its path within."""
    return {
        str(path.relative_to(folder)): None if path.is_dir() else path.read_bytes()
        for path in folder.rglob("*")
    }
