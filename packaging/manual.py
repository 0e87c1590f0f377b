"""Writes smalti(1), and a manual page for each command. Usage: manual.py FOLDER PROGRAM..."""

import gzip
import sys
from pathlib import Path

from commands import Json, describe, spellings

EXIT_STATUS = [
    ".SH EXIT STATUS",
    "0 for success, 2 for bad usage or bad input, and 1 for any other failure.",
]


def roff(text: str) -> str:
    """`text` as lines that are never taken for requests."""
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    text = "".join(c if c.isascii() else f"\\[u{ord(c):04X}]" for c in text)
    return "\n".join(r"\&" + line for line in text.splitlines())


def bold(text: str) -> str:
    return rf"\fB{roff(text)}\fR"


def page_name(command: Json) -> str:
    return str(command["command"]).replace(" ", "-")


def value(option: Json) -> str:
    return "" if option["flag"] else rf" \fI{roff(option['hint'])}\fR".replace("|", r"|\:")


def head(name: str, summary: str, version: str) -> list[str]:
    return [
        f'.TH {name.upper()} 1 "" "Smalti {version}" "Smalti Manual"',
        ".nh",
        ".ad l",
        ".SH NAME",
        rf"{name} \- {roff(summary)}",
    ]


def summary(command: Json) -> str:
    """The first sentence of its purpose."""
    return " ".join(command["purpose"].split()).split(". ")[0].removesuffix(".")


def option_lines(option: Json) -> list[str]:
    lines = [".TP", ", ".join(map(bold, spellings(option))) + value(option), roff(option["help"])]
    if option["default"] and not option["flag"]:
        lines += [".br", roff(f"Default: {option['default']}")]
    return lines


def command_page(command: Json) -> list[str]:
    operands, options = command["operands"], command["options"]
    synopsis = [bold(command["command"])]
    synopsis += [rf"\fI{roff(one['name'])}\fR" + "..." * one["many"] for one in operands]
    synopsis += [bold(spellings(one)[0]) + value(one) for one in options if one["required"]]
    lines = head(page_name(command), summary(command), command["version"])
    lines += [".SH SYNOPSIS", *synopsis, r"[\fIOPTIONS\fR]"]
    lines += [".SH DESCRIPTION", roff(command["purpose"])]
    for operand in operands:
        lines += [".TP", rf"\fI{roff(operand['name'])}\fR", roff(operand["help"])]
    lines.append(".SH OPTIONS")
    for option in options:
        lines += option_lines(option)
    return [*lines, *EXIT_STATUS, ".SH SEE ALSO", ".BR smalti (1)"]


def front_page(commands: list[Json]) -> list[str]:
    purpose = "CT synthesis, saliency, bilateral and depth filters, and nuclei detection"
    lines = head("smalti", purpose, commands[0]["version"])
    lines += [".SH SYNOPSIS", r"\fBsmalti\fR \fICOMMAND\fR [\fIARGUMENTS\fR]", ".br"]
    lines += [f"{bold('smalti --help')} | {bold('--version')}", ".SH COMMANDS"]
    for command in commands:
        lines += [".TP", bold(command["command"]), roff(summary(command) + ".")]
        lines.append(f"See {bold(page_name(command))}(1).")
    return lines + EXIT_STATUS


def main(folder: Path, programs: list[str]) -> None:
    commands = describe(programs)
    pages = {page_name(command): command_page(command) for command in commands}
    pages["smalti"] = front_page(commands)
    folder.mkdir(parents=True)
    for name, lines in pages.items():
        text = "\n".join(lines) + "\n"
        (folder / f"{name}.1.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
