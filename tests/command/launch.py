"""Jobs under mpirun, on this machine or on hosts that are network namespaces."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from conftest import SMALTI

MPP = ("--mpp", 0.5)
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",  # Spares the search for network cards.
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # Else mpirun lingers after every failure.
}
needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun") and SMALTI.with_name("smalti-nuclei-mpi").exists()),
    reason="Smalti was built without MPI",
)


def make_slide(path, width, height, *more):
    program = SMALTI.with_name("bench-make-slide")
    subprocess.run([program, *map(str, (path, width, height, "ycbcr", 80, *more))], check=True)
    return path


class Job:
    """`smalti nuclei` on some ranks, each of which leaves its process number in a file."""

    def __init__(self, ranks, *words, folder, launcher=("mpirun",), **keywords):
        self.numbers = folder / f"ranks-{time.monotonic_ns()}"
        self.numbers.mkdir()
        script = 'echo $$ > "$0/$OMPI_COMM_WORLD_RANK"; exec "$@"'
        command = [*launcher, "-n", ranks, "sh", "-c", script, self.numbers, SMALTI, "nuclei"]
        self.process = subprocess.Popen(
            [*map(str, (*command, *words, "--json"))],
            **{"env": ENVIRONMENT, "text": True, "stdin": subprocess.DEVNULL} | keywords,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def number(self, rank):
        return int((self.numbers / str(rank)).read_text())

    def signal(self, rank, number):
        with suppress(FileNotFoundError, ValueError, ProcessLookupError):
            os.kill(self.number(rank), number)

    def slow_down(self, rank, until=lambda: False, running=0.003, stopped=0.02):
        """Lets a rank run a moment at a time. It is left stopped."""
        deadline = time.monotonic() + 120
        while self.process.poll() is None and not until() and time.monotonic() < deadline:
            self.signal(rank, signal.SIGCONT)
            time.sleep(running)
            self.signal(rank, signal.SIGSTOP)
            time.sleep(stopped)

    def interrupt(self, rank, number, once):
        """The job cannot finish meanwhile, since its leader barely runs."""
        self.slow_down(0, once, stopped=0.002)
        self.signal(rank, number)
        self.signal(0, signal.SIGCONT)
        self.wait()
        assert self.process.returncode != 0

    def wait(self):
        try:
            self.stdout, self.stderr = self.process.communicate(timeout=120)
        finally:
            self.process.terminate()
        return self

    def summary(self):
        self.wait()
        assert self.process.returncode == 0, self.stderr
        return json.loads(self.stdout)


def has_tiles(output):
    store = output.with_name(f".{output.name}.resume")
    return lambda: store.exists() and store.stat().st_size > 20000
