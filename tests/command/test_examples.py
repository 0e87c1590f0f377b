"""Every example in the README and the docs. example_files.py has the names that they may use.

Python runs, and C++ compiles. A command is checked against its --help-json, and runs if its inputs
are there and it asks for no GPU; `pytest -rs` lists those that did not. A launcher is left off.
"""

import argparse
import functools
import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from conftest import smalti as command
from doc_blocks import ROOT, TUTORIAL, blocks, shell
from example_files import CPP_NAMES, make_files, python_names
from view_client import Viewer

import smalti

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def files(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    make_files(demo[0], folder)
    return folder


@pytest.fixture
def folder(files, tmp_path):
    yield shutil.copytree(files, tmp_path / "example", symlinks=True)
    shutil.rmtree(tmp_path / "example")


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_python_runs(block, folder, monkeypatch):
    for kind in re.findall(r'device="(cuda|opencl)', block.text):
        if not any(name.startswith(kind) for name in smalti.devices()):
            pytest.skip(f"no {kind} device")
    monkeypatch.chdir(folder)
    code = compile("\n" * (block.line - 1) + block.text, block.page, "exec")
    exec(code, {"np": np, "smalti": smalti, **python_names(folder)})


def test_cpp_compiles():
    """Each block is a function's body. One that never says smalti:: is the library's own code."""
    headers = [f"smalti/{path.name}" for path in sorted(ROOT.glob("include/smalti/*.h"))]
    includes = [f'#include "{name}"' for name in (*headers, "core/rounding.h", "gpu/device.h")]
    functions = []
    for number, block in enumerate(blocks("cpp")):
        includes += re.findall("^#include.*", block.text, re.M)
        body = re.sub("^#include.*", "", block.text, flags=re.M)
        space = "user" if "smalti::" in body else "smalti"
        place = f'#line {block.line} "{block.page}"'
        functions.append(f"namespace {space} {{ void example{number}() {{\n{place}\n{body}}} }}")
    assert functions
    flags = ["-std=c++20", "-fsyntax-only", "-Iinclude", "-Isrc", "-xc++", "-"]
    source = "\n".join([*includes, CPP_NAMES, *functions])
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    subprocess.run([*compiler, *flags], input=source, text=True, cwd=ROOT, check=True)


def smalti_lines(block):
    """Each line that runs Smalti, without a prompt, a launcher or the folder of the program."""
    lines = block.text.replace("\\\n", " ").splitlines()
    if block.kind == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    lines = [re.sub(r"^\s*((mpirun|srun) .*? )?(\S*/)?smalti ", "smalti ", line) for line in lines]
    return [line for line in lines if re.search(r"(^|[|&] *)smalti [a-z](?!.*--help)", line)]


@functools.cache
def describe(*name):
    done = command(*name, "--help-json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def parse(words):
    """The command's values by their names, and the files that it reads and writes."""
    length = 2 if words[0] in ("atlas", "score") else 1
    described = describe(*words[:length])
    parser = argparse.ArgumentParser(described["command"], allow_abbrev=False)
    for operand in described["operands"]:
        parser.add_argument(operand["name"], nargs="+" if operand["many"] else 1)
    for option in described["options"]:
        names = [f"--{option['name']}", *([f"-{option['short']}"] if option["short"] else [])]
        takes = {"nargs": 1, "choices": option["choices"] or None, "required": option["required"]}
        kind = {"action": "store_true"} if option["flag"] else takes
        parser.add_argument(*names, dest=option["name"], **kind)
    values = vars(parser.parse_intermixed_args(words[length:]))
    paths = {"input": [], "output": []}
    for argument in described["operands"] + described["options"]:
        if argument["file"]:
            paths[argument["file"]] += [p for p in values[argument["name"]] or [] if p != "-"]
    return values, paths["input"], paths["output"]


def check_and_run(line, folder):
    """Whether it ran."""
    words = shlex.split(line, comments=True)
    own = words[words.index("smalti") + 1 :]
    own = own[: min(i for i, word in enumerate([*own, "|"]) if word in ("|", ">", "&&", "&"))]
    values, inputs, outputs = parse(own)
    inputs += re.findall(r" -i (\w\S*)", line)  # ffmpeg's, in a pipeline.
    there = all(any(folder.glob(re.sub(r"%\d*d|#.*", "*", name))) for name in inputs)
    if not (inputs and there) or values.get("device") not in (None, ["cpu"]):
        return False
    if own[0] == "view":
        with Viewer(*(word for word in own[1:] if word != "--no-browser"), cwd=folder) as viewer:
            assert viewer.send(viewer.root).status == 200
        return True
    # A block's lines are often alternatives with one output.
    for path in (folder / name for name in outputs):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    done = shell(line, folder)
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return True


@pytest.mark.parametrize(
    "block",
    [
        block
        for block in blocks("sh", "console", "")
        if block.page != TUTORIAL and smalti_lines(block)
    ],
    ids=str,
)
def test_commands_run(block, folder):
    if left := [line for line in smalti_lines(block) if not check_and_run(line, folder)]:
        pytest.skip(f"checked but not run: {left}")


@pytest.mark.parametrize(
    "line",
    [
        "smalti saliency absent.jpg --cut object.png",
        "smalti saliency absent.jpg --model other -o map.png",
        "smalti score depth absent.png",
        "smalti sailency absent.jpg",
        "smalti nuclei tile.png -o no-pixel-size.csv",
    ],
)
def test_a_wrong_command_is_found(line, folder):
    with pytest.raises((AssertionError, SystemExit)):
        check_and_run(line, folder)
