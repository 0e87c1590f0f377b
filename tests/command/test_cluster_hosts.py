"""Jobs over TCP, on three hosts that are network namespaces of this machine."""

import os
import signal
import subprocess

import pytest
from conftest import summary
from launch import ENVIRONMENT, Job, has_tiles, make_slide, needs_mpi

pytestmark = [pytest.mark.slow, needs_mpi]

NETWORK = "10.0.0"  # It exists only between the namespaces.
HOSTS = (1, 2, 3)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Gives a function that starts a Job on the hosts."""
    folder = tmp_path_factory.mktemp("hosts")
    prefix = f"smalti-{os.getpid()}-"
    made = []

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True, capture_output=True)

    def join(host):
        name = f"{prefix}{host}"
        ip(f"netns add {name}")
        made.append(name)
        ip(f"-n {name} link set lo up")
        if host == 1:
            ip(f"-n {name} link add wire type bridge")
        else:
            ip(f"-n {name} link add wire type veth peer name to{host} netns {made[0]}")
            ip(f"-n {made[0]} link set to{host} master wire up")
        ip(f"-n {name} address add {NETWORK}.{host}/24 dev wire")
        ip(f"-n {name} link set wire up")

    # In place of ssh: it takes an address, and a command for a shell there.
    enter = folder / "enter"
    enter.write_text(
        f"#!/bin/sh\nhost=${{1##*.}}; shift\nexec ip netns exec {prefix}$host unshare --uts "
        'sh -c "echo host$host > /proc/sys/kernel/hostname; $*"\n'
    )
    enter.chmod(0o755)
    launcher = ("ip", "netns", "exec", f"{prefix}1", "mpirun", "--map-by", "node")
    launcher += ("--host", ",".join(f"{NETWORK}.{host}" for host in HOSTS))
    launcher += ("--mca", "plm_rsh_agent", enter, "--mca", "plm_rsh_no_tree_spawn", 1)
    environment = ENVIRONMENT | {"OMPI_MCA_btl": "self,tcp"}
    try:
        try:
            for host in HOSTS:
                join(host)
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"network namespaces cannot be made here: {error}")
        yield lambda ranks, *words: Job(
            ranks, *words, "--threads", 1, folder=folder, launcher=launcher, env=environment
        )
    finally:
        for name in made:
            ip(f"netns delete {name}")


@pytest.fixture(scope="module")
def slide(tmp_path_factory):
    path = make_slide(tmp_path_factory.mktemp("slide") / "slide.svs", 8192, 12288, "--uneven")
    for preset in ("default", "paper"):
        summary("nuclei", path, "--preset", preset, "-o", path.with_name(f"{preset}.csv"))
    return path


def is_as_on_one_machine(slide, output, preset="default"):
    return output.read_bytes() == slide.with_name(f"{preset}.csv").read_bytes()


@pytest.mark.parametrize(("ranks", "preset"), [(2, "default"), (3, "paper"), (7, "default")])
def test_hosts_write_the_same_bytes(start, slide, tmp_path, ranks, preset):
    report = start(ranks, slide, "--preset", preset, "-o", tmp_path / "a.csv").summary()
    assert len({rank["host"] for rank in report["ranks"]}) == min(ranks, len(HOSTS))
    assert is_as_on_one_machine(slide, tmp_path / "a.csv", preset)


def test_a_job_resumes_after_a_hosts_rank_is_killed(start, slide, tmp_path):
    words = (slide, "--tile-size", 128, "-o", tmp_path / "a.csv")
    start(3, *words).interrupt(2, signal.SIGKILL, has_tiles(tmp_path / "a.csv"))
    report = start(2, *words).summary()
    assert 0 < report["resumed_tiles"] < report["tiles"]
    assert is_as_on_one_machine(slide, tmp_path / "a.csv")


def test_a_slow_rank_is_given_less(start, slide, tmp_path):
    job = start(3, slide, "--tile-size", 256, "-o", tmp_path / "a.csv")
    job.slow_down(1)
    tiles = [rank["tiles"] for rank in job.summary()["ranks"]]
    assert tiles[1] < sum(tiles) / 4
    assert is_as_on_one_machine(slide, tmp_path / "a.csv")
