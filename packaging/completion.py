"""Writes the completion for bash and fish. Usage: completion.py SHARE_FOLDER PROGRAM..."""

import sys
from pathlib import Path
from shlex import quote

from commands import Json, describe, spellings

# Where nothing is offered, `-o default` has bash complete file names.
BASH = """\
_smalti() {
  local word=$2 previous=$3 offers=
  # Bash makes three words of --name=value.
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
%s
  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _smalti smalti
"""

FISH = """\
function __smalti_follows
    set -l words (commandline -opc)
    string match -q -- $argv[1] "$words[2..] "
end
"""


def words(command: Json) -> list[str]:
    return str(command["command"]).split()[1:]


def next_words(commands: list[Json]) -> dict[str, str]:
    """What may follow each start of a command: "score " is followed by "depth nuclei ..."."""
    following = {" ": {"--help", "--version"}}
    for name in map(words, commands):
        for count, word in enumerate(name):
            following.setdefault(" ".join(name[:count]) + " ", set()).add(word)
    return {start: " ".join(sorted(offers)) for start, offers in following.items()}


def bash(commands: list[Json]) -> str:
    lines = [f"{quote(start)}) offers={quote(o)} ;;" for start, o in next_words(commands).items()]
    for command in commands:
        lines += [f"{quote(' '.join(words(command)) + ' ')}*)", "  case $previous in"]
        names = ["--help"]
        for option in command["options"]:
            names += spellings(option)
            if option["choices"]:
                offers = quote(" ".join(option["choices"]))
                lines.append(f"    {'|'.join(spellings(option))}) offers={offers} ;;")
        lines += [f"    *) [[ $word != -* ]] || offers={quote(' '.join(names))} ;;", "  esac ;;"]
    return BASH % "\n".join("    " + line for line in lines)


def fish(commands: list[Json]) -> str:
    def line(after: str, *arguments: str) -> str:
        every = ["-c", "smalti", "-n", f"__smalti_follows '{after}'", *arguments]
        # Unlike bash, fish reads backslashes inside single quotes.
        return "complete " + " ".join(quote(one.replace("\\", "\\\\")) for one in every) + "\n"

    text = FISH
    for start, offers in next_words(commands).items():
        text += line(start, "-f", "-a", offers)
    for command in commands:
        for option in command["options"]:
            arguments = ["-l", option["name"], "-d", option["help"]]
            if option["short"]:
                arguments += ["-s", option["short"]]
            if option["choices"]:
                arguments += ["-x", "-a", " ".join(option["choices"])]
            elif not option["flag"]:
                arguments.append("-r")
            text += line(" ".join(words(command)) + " *", *arguments)
    return text


def main(folder: Path, programs: list[str]) -> None:
    commands = describe(programs)
    for path, text in {
        folder / "bash-completion/completions/smalti": bash(commands),
        folder / "fish/vendor_completions.d/smalti.fish": fish(commands),
    }.items():
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
