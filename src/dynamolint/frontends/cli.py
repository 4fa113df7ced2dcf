"""The command line: its arguments, and how each way of ending becomes an exit status."""

import argparse
import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from dynamolint import __version__
from dynamolint.frontends.streams import OutputError, guarded_streams
from dynamolint.output.terminal import printable
from dynamolint.project.errors import UsageError, nearest
from dynamolint.project.settings import FAIL_LEVELS, FORMATS, SCOPES

_COMMANDS = {
    "check": "find what torch.compile will trip over (the default)",
    "plan": "give each compile site a verdict, and the cheapest steps to one graph",
    "upgrade": "show what is new, gone and changed between two torch releases",
    "entries": "list each compile site, and what it reaches",
    "rules": "list the rules",
    "explain": "show a rule's page",
    "confirm": "run the rules' witnesses, or `-- COMMAND`, on real torch, or read a run's log",
    "server": "start the language server on standard input and output",
}
# A wrong format of these is refused with the settings, which suggest the nearest.
_FORMATS_OF = {
    "check": FORMATS,
    "entries": ("full", "json"),
    "confirm": ("full", "concise", "json"),
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].split(" ")[0].split("=")[0]
        if unknown.startswith("-"):
            message += f"; did you mean `{nearest(unknown, self._option_string_actions)}`?"
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        sys.stdout.flush()  # the help or the version may not fit
        super().exit(status, message)


def _add_analysis_options(
    parser: argparse.ArgumentParser,
    formats: Sequence[str],
    *,
    has_target: bool = True,
    checks_format: bool = True,
) -> None:
    add = parser.add_argument
    if has_target:
        add("--torch-version", metavar="V", help="2.7, '>=2.4,<2.10', installed, or all")
    add(
        "--environment", metavar="PATH", help="read packages from this virtual or conda environment"
    )
    add("--scope", metavar="|".join(SCOPES), help="`modules` assumes that every module is compiled")
    add("--select", action="append", metavar="RULES", help="only these codes, prefixes or names")
    add("--ignore", action="append", metavar="RULES", help="not these codes, prefixes or names")
    add("--format", metavar="|".join(formats), choices=formats if checks_format else None)
    add("--output", metavar="FILE", help="write the report there")
    add("--jobs", metavar="N", help="processes to use; one for each core by default")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--isolated", action="store_true", help="read no configuration; the root is here")


def _positive(kind: type[int] | type[float]) -> Callable[[str], float]:
    def convert(text: str) -> float:
        with contextlib.suppress(ValueError):
            if 0 < kind(text) < 10**9:
                return kind(text)
        raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")

    return convert


def _add_confirm_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    forms = ("[RULE ...]", "-- COMMAND ...", "--log FILE ...")
    parser.usage = "\n       ".join(f"%(prog)s [options] {form}" for form in forms)
    add("rules", nargs="*", metavar="RULE", help="whose witnesses to run; all by default")
    add(
        "--device",
        metavar="auto|cpu|cuda|cuda:N",
        help="where witnesses run; a GPU if there is one",
    )
    add("--python", metavar="PATH", help="the interpreter, with torch, in which witnesses run")
    add("--timeout", type=_positive(float), metavar="SECONDS", help="for each run of a witness")
    add("--backend", help="of torch.compile; `eager` skips code generation")
    add(
        "--steps",
        type=_positive(int),
        metavar="N",
        help="stop COMMAND once a compiled callable has had N calls",
    )
    add(
        "--log",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="saved output of TORCH_LOGS=graph_breaks,recompiles; - reads standard input",
    )


def _add_plan_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files and folders")
    _add_analysis_options(parser, ("full", "json", "html"))
    add("--apply", action="store_true", help="write the options and fixes, and print what is left")
    add("--diff", action="store_true", help="print the options and fixes, and change no file")


def _parser(command: str) -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:9}{purpose}" for name, purpose in _COMMANDS.items())
    parser = _Parser(
        prog=f"dynamolint {command}",
        description=_COMMANDS[command],
        epilog=f"commands:\n{listing}\n\nexit status: 0 passed, 1 findings, 2 could not check",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"dynamolint {__version__}")
    add = parser.add_argument
    if command == "upgrade":
        add("start", metavar="FROM", help="a release such as 2.7, or installed")
        add("end", metavar="TO", help="the release to go to, which may be an older one")
        _add_analysis_options(parser, ("full", "json"), has_target=False)
    if command in ("check", "entries", "upgrade"):
        add(
            "paths",
            nargs="*",
            default=[],
            metavar="PATH",
            help="files and folders; - reads standard input",
        )
        add("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    if command in _FORMATS_OF:
        _add_analysis_options(parser, _FORMATS_OF[command], checks_format=False)
    if command in ("check", "upgrade"):
        add("--fail-on", metavar="|".join(FAIL_LEVELS), help="default: warning")
        add(
            "--fail-on-unchecked",
            action="store_const",
            const=True,
            help="exit 1 if some compiled code could not be followed",
        )
    if command == "check":
        add("--new-since", metavar="REF", help="only what this git revision lacks, or has milder")
        add("--statistics", action="store_true", help="count the findings by rule")
        add("--fix", action="store_true", help="apply the fixes that keep the program's behaviour")
        add("--unsafe-fixes", action="store_true", help="also those that change something")
        add("--diff", action="store_true", help="print the fixes, and change no file")
        add("--baseline", metavar="FILE", help="hide the findings that are accepted there")
        add("--write-baseline", action="store_true", help="accept the present findings")
    elif command == "plan":
        _add_plan_options(parser)
    elif command == "confirm":
        _add_confirm_options(parser)
    elif command == "server":
        add("--stdio", action="store_true", help="the only transport; some clients pass this")
    elif command == "explain":
        add("rule", metavar="RULE", help="a code, a name, or an entry of PyTorch's such as GB0170")
    return parser


def _run(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    command = arguments.pop(0) if first in _COMMANDS else "check"
    if first.isalpha() and first not in _COMMANDS and not os.path.lexists(first):
        meant = nearest(first, [*_COMMANDS, *(path.name for path in Path().glob("[!.]*"))])
        raise UsageError(f"no such command, file or folder: `{first}`; did you mean `{meant}`?")
    split = arguments.index("--") if command == "confirm" and "--" in arguments else None
    options = _parser(command).parse_intermixed_args(arguments[:split])
    options.command = None if split is None else arguments[split + 1 :]
    module = {"entries": "check", "rules": "manual", "explain": "manual"}.get(command, command)
    status: int = getattr(import_module(f"dynamolint.frontends.{module}_command"), command)(options)
    sys.stdout.flush()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    with guarded_streams() as errors:
        status = _status_of(list(sys.argv[1:] if arguments is None else arguments))
    return max(status, 2) if errors.failure else status


def _status_of(arguments: list[str]) -> int:
    try:
        return _run(arguments)
    except UsageError as error:
        print(f"dynamolint: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OutputError as error:
        if error.is_reader_gone:
            return _PIPE_CLOSED
        print(f"dynamolint: {error}", file=sys.stderr)
        return 2
    except Exception:  # Python's own status would be 1, which means findings
        import traceback

        print(f"dynamolint: internal error\n{traceback.format_exc()}", file=sys.stderr)
        return 2
