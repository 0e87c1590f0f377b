"""Writes build/threads/build.ninja: the commands under ThreadSanitizer, with oneTBB built in.

Only the sources that share out work or hold locks are compiled again, or with --all every one. The
rest come from build/, as they are.

Usage: configure.py [--all] TBB_SOURCE PROGRAM...   (each by its path in build/)
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
OUT = BUILD / "threads"
THREADED = re.compile(r"parallel_for|for_each_(tile|band)|run_frames|mutex|atomic|async|thread_l")
HEADERS = "algorithm cmath filesystem functional map mutex optional span variant fmt/format.h"

everything = "--all" in sys.argv
tbb, *targets = [word for word in sys.argv[1:] if word != "--all"]
OUT.mkdir(exist_ok=True)


def write(name, text):
    if not (OUT / name).exists() or (OUT / name).read_text() != text:
        (OUT / name).write_text(text)


write("common.h", "".join(f"#include <{header}>\n" for header in HEADERS.split()))
# As one file it compiles several times as fast. Others declare a name that confuses the pipeline.
parts = sorted(Path(tbb).glob("src/tbb/*.cpp"), key=lambda one: ("pipeline" not in one.name, one))
write("tbb.cc", "".join(f'#include "{one}"\n' for one in parts))
lines = [
    "cxx = clang++-22 -std=c++20 -w -fPIC -fsanitize=thread -gline-tables-only",
    "rule compile\n command = $cxx $flags -MD -MF $out.d -c $in -o $out",
    " description = $in\n depfile = $out.d",
    "rule link\n command = $cxx -Wl,--as-needed $in $libraries -o $out",
    "build threads/common.pch: compile threads/common.h",
    " flags = -xc++-header -fpch-instantiate-templates",
    "build threads/tbb.o: compile threads/tbb.cc",
    f" flags = -I{tbb}/include -mrtm -mwaitpkg -D__TBB_BUILD -D__TBB_DYNAMIC_LOAD_ENABLED=0"
    " -D__TBB_SOURCE_DIRECTLY_INCLUDED=1",
    "builddir = threads",
]
entries = json.loads((BUILD / "compile_commands.json").read_text())
commands = {Path(entry["file"]): shlex.split(entry["command"]) for entry in entries}
objects = {}


def instrumented(source, words):
    """The object's name. Vector code is optimised, or it would be too slow to run."""
    name = "threads/" + str(source.relative_to(ROOT)).replace("/", "-") + ".o"
    if name not in objects:
        flags = [word for word in words if word.startswith(("-D", "-I", "-ffp-"))]
        flags += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
        if "hwy/" in source.read_text():
            flags += ["-O1", "-DHWY_COMPILE_ONLY_STATIC"]
        else:
            flags += ["-include-pch", "threads/common.pch"]
        objects[name] = source
        lines.append(f"build {name}: compile {source} | threads/common.pch")
        lines.append(f" flags = {shlex.join(flags)}")
    return name


def link(name, own, libraries):
    """An object that comes first hides the library's copy of it."""
    inputs = [*own, "threads/tbb.o"]
    used = {Path(library).stem.removeprefix("lib") for library in libraries}
    for source, words in commands.items():
        library = re.search(r"CMakeFiles/(smalti_\w+)\.dir", words[words.index("-o") + 1])
        if not library or library[1] not in used or "gpu" in source.parts:
            continue
        if everything or THREADED.search(source.read_text()):
            inputs.append(instrumented(source, words))
    shared = [library for library in libraries if "libtbb" not in library]
    archives = " ".join(library for library in libraries if library.endswith(".a"))
    lines.append(f"build threads/{name}: link {' '.join(inputs)} | {archives}")
    lines.append(f" libraries = {' '.join(shared)}")


for target in targets:
    listing = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", target])
    words = shlex.split(listing.decode())
    own = [word for word in words if word.endswith(".o")]
    libraries = [word for word in words if re.search(r"^-l|^-Wl,-rpath|\.(a|so[.\d]*)$", word)]
    link(Path(target).name, own, libraries)

race = instrumented(ROOT / "tests/threads/race.cc", commands[ROOT / "src/core/execution.cc"])
link("race", [race], ["src/core/libsmalti_core.a", "-lfmt"])
write("build.ninja", "\n".join(lines) + "\n")
