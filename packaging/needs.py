"""Writes PROGRAM.needs, from which the front names the libraries that a machine lacks.

Each library that the program links has two lines: its path on this machine, and its Debian package
or nothing. Usage: needs.py FOLDER PROGRAM...
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path


def output(*command: str) -> str:
    plain = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, capture_output=True, text=True, check=False, env=plain).stdout


def linked(program: str) -> list[str]:
    """Their paths. What these link in turn is for their own packages to bring."""
    paths = dict(re.findall(r"(\S+) => (/.*) \(0x", output("ldd", program)))
    names = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", program))
    return [paths[name] for name in names if name in paths]


def debian_packages(paths: set[str]) -> dict[str, str]:
    if not shutil.which("dpkg-query"):
        return {}
    # /lib is /usr/lib, but dpkg knows each file under only one of them.
    owners = output("dpkg-query", "--search", *paths, *(f"/usr{path}" for path in paths))
    packages = {path: name for name, path in re.findall(r"(?m)^([^:\s]+)\S* (/.+)$", owners)}
    return {path: packages.get(path) or packages.get(f"/usr{path}", "") for path in paths}


def main(folder: Path, programs: list[str]) -> None:
    libraries = {Path(program).name: linked(program) for program in programs}
    packages = debian_packages({path for paths in libraries.values() for path in paths})
    folder.mkdir(parents=True)
    for program, paths in libraries.items():
        lines = (f"{path}\n{packages.get(path, '')}\n" for path in paths)
        (folder / f"{program}.needs").write_text("".join(lines))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
