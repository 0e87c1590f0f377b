"""What the programs say of themselves. docs/batch.md gives the format."""

import json
import subprocess
from typing import Any

Json = dict[str, Any]


def describe(programs: list[str]) -> list[Json]:
    """One entry a command, in alphabetical order: two programs may serve the same one."""
    commands = {}
    for program in programs:
        command = json.loads(subprocess.check_output([program, "--help-json"]))
        commands[command["command"]] = command
    return [commands[name] for name in sorted(commands)]


def spellings(option: Json) -> list[str]:
    return ([f"-{option['short']}"] if option["short"] else []) + [f"--{option['name']}"]
