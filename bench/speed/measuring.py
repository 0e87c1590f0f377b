"""Times the ways to run one case, side by side."""

import math
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cases import PROGRAMS, Case

Timer = Callable[[int], float]
"""Runs a job so many times in a row, and returns the least seconds."""

# In seconds: a turn, all of one timer's turns, and the longest run that a peer is expected to take.
TURN, BUDGET, SLOWEST_PEER = 0.01, 0.25, 8
ROUNDS = 15


@dataclass(frozen=True)
class Settings:
    threads: int
    avx2: bool


@dataclass
class Result:
    """Seconds, of whatever ran."""

    input: str
    amount: float
    ours: dict[str, float]
    """By "C++", "Python" and "command"."""
    peers: dict[str, float]
    programs: dict[str, float]

    def expects(self, peer: str, amount: float) -> float:
        """The peer's seconds for that much input."""
        return self.peers.get(peer, math.inf) * amount / self.amount


def time_call(job: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        shutil.rmtree("out")
        Path("out").mkdir()
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def program_timer(arguments: list[str]) -> Timer:
    def run() -> None:
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(arguments)} failed: {done.stderr}")

    return partial(time_call, run)


def native_timer(arguments: list[str], stack: ExitStack) -> Timer:
    """In a process of its own, so that C++ has its own allocator and libraries."""
    pipe = subprocess.PIPE
    program = [str(PROGRAMS / "bench-call"), *arguments]
    process = stack.enter_context(subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True))

    def ask(runs: int) -> float:
        assert process.stdin is not None and process.stdout is not None
        print(runs, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return ask


def least_seconds(timers: list[Timer]) -> list[float]:
    """They take turns, so that a change in the machine's speed touches them alike."""
    least = [timer(1) for timer in timers]
    for done in range(1, ROUNDS):
        for i, timer in enumerate(timers):
            if done * max(least[i], TURN) < BUDGET or (done < 3 and least[i] < 4 * BUDGET):
                least[i] = min(least[i], timer(max(1, int(TURN / least[i]))))
    return least


def measure(case: Case, settings: Settings, smaller: Result | None) -> Result:
    """`smaller` is the feature at the size before, which tells what peers are too slow to run."""
    result = Result(case.input, case.amount, {}, {}, {})
    threads = f"--threads={settings.threads}"
    rows: list[tuple[dict[str, float], str, Timer]] = []
    with ExitStack() as stack:
        if case.native:
            arguments = [*case.native, threads, *["--avx2"] * settings.avx2]
            rows.append((result.ours, "C++", native_timer(arguments, stack)))
        for name, peer in case.peers.items():
            if smaller is None or smaller.expects(name, case.amount) < SLOWEST_PEER:
                rows.append((result.peers, name, partial(time_call, peer)))
        # Only bench-call can be kept from AVX-512.
        if case.python and not settings.avx2:
            call = partial(case.python, threads=settings.threads)
            rows.append((result.ours, "Python", partial(time_call, call)))
        if case.command and not settings.avx2:
            arguments = [str(PROGRAMS / "smalti"), *case.command, threads]
            rows.append((result.ours, "command", program_timer(arguments)))
            rows += [(result.programs, n, program_timer(p)) for n, p in case.programs.items()]
        times = least_seconds([timer for _, _, timer in rows])
    for (column, name, _), seconds in zip(rows, times, strict=True):
        column[name] = seconds
    return result
