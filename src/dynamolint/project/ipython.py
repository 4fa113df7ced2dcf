"""One cell in IPython's syntax, as plain Python with the same lines."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dynamolint.project.errors import UnreadableSourceError
from dynamolint.project.limits import check_limits
from dynamolint.project.text import MAX_BYTES, code_only, logical_line_end

# The magics that run a statement, each with the letters of its options that take a value.
_RUNS_PYTHON = {
    "time": "",
    "timeit": "nrpv",
    "prun": "DlsT",
    "debug": "b",
    "lprun": "fmDTu",
    "mprun": "fT",
    "memit": "rti",
}
_PYTHON_BODIES = {*_RUNS_PYTHON, "capture", "ipytest", "pyinstrument", "snakeviz"}
# IPython's own line magics and aliases, and the most common ones of extensions.
_AUTOMAGICS = (
    "aimport|alias|alias_magic|autoawait|autocall|automagic|autoreload|bookmark|cat|cd|colors"
    "|conda|config|cp|dhist|ed|edit|env|gui|hist|history|ldir|less|lf|lk|ll|load|load_ext|loadpy"
    "|logstart|ls|lx|macro|magic|mamba|man|matplotlib|micromamba|mkdir|more|mv|notebook|page"
    "|pastebin|pdb|pdef|pdoc|pfile|pinfo|pinfo2|pip|precision|psearch|psource|pushd|pycat|pylab"
    "|recall|reload_ext|rep|rerun|reset|reset_selective|rm|rmdir|run|save|sc|set_env|store|sx"
    "|system|tb|tensorboard|unalias|unload_ext|uv|who|who_ls|whos|xdel|xmode"
)
_UNKNOWN_VALUE = "_magic()"

_PROMPT = re.compile(r"[ \t]*(?:>>>|(?:\[(?:ins|nav)\] )?In \[[\d ]*\]:)(?: |$)")
_ANY_PROMPT = re.compile(rf"{_PROMPT.pattern}|[ \t]*(?:\.{{3,}}:|\.\.\.)(?: |$)")
_CELL_MAGIC = re.compile(r"[ \t]*%%(\S+?)(?<!\?)(?:\s+(.*))?")
_DATABRICKS_LANGUAGE = re.compile(r"%(?:sql|md|md-sandbox|sh|scala|r|fs)\s*")
# After the name of a magic without its `%`, these show that the name is a variable.
_OPERATOR = re.compile(r"[=,:(#]|[-+*/%&|^@<>!]+=|[-+*/%&|^@<>]+ +\S|(?:if|in|is|and|or|not) |$")
_ESCAPE = re.compile(rf"[%!?,;/]|(?:{_AUTOMAGICS})[ \t]++(?!\[|{_OPERATOR.pattern})")
_TIMED = re.compile(rf"(%{{0,2}})({'|'.join(_RUNS_PYTHON)})(?:[ \t]+|$)")
_OPTION = re.compile(r"(?:--[\w-]+|-([a-zA-Z]+)(\S*))(?:[ \t]+|$)")
_WORD = re.compile(r"\S*[ \t]*")
_ASSIGNED = re.compile(r"=[ \t]*+(?=!(?!=)|%[^\W\d])")
_RUN = re.compile(r"%?run[ \t]+(?:-[inet][ \t]+)*(?:\./)?((?:[^\W\d]\w*/)*[^\W\d]\w*)\.py(?!\S)")


class CellMagic(NamedTuple):
    name: str
    arguments: str
    body: int
    """The index of the first line after it."""


@dataclass
class Code:
    lines: list[str]
    shifts: list[int]
    """How many columns the code of each line has moved to the left."""
    error: UnreadableSourceError | None = None
    """Why the cell was left out."""

    def cut(self, index: int, start: int, end: int) -> None:
        self.lines[index] = self.lines[index][:start] + self.lines[index][end:]
        self.shifts[index] += end - start

    def dedent(self, start: int = 0) -> None:
        first = next(filter(_is_code, self.lines[start:]), "")
        margin = first[: _indent_of(first)]
        for index, line in enumerate(self.lines[start:], start):
            if line.startswith(margin):
                self.cut(index, 0, len(margin))


def foreign_magic(lines: list[str]) -> CellMagic | None:
    """Return the magic that takes a cell's text away from the notebook's own Python."""
    for index, line in enumerate(lines):
        if _DATABRICKS_LANGUAGE.fullmatch(line):
            return CellMagic(line[1:].strip(), "", index + 1)
        magic = _CELL_MAGIC.fullmatch(line)
        if magic is None and _is_code(line):
            break
        if magic and magic[1] not in _PYTHON_BODIES:
            return CellMagic(magic[1], (magic[2] or "").strip(), index + 1)
    return None


def body_of(lines: list[str], magic: CellMagic) -> Code:
    """Return the text that a cell magic is given."""
    code = Code(list(lines), [0] * len(lines))
    code.dedent()
    code.lines[: magic.body] = [""] * magic.body
    return code


def as_python(lines: list[str]) -> Code:
    """A cell that cannot be read is left empty, with its error."""
    empty = Code([""] * len(lines), [0] * len(lines))
    if foreign_magic(lines):
        return empty
    if sum(map(len, lines)) > MAX_BYTES:
        cause = f"the cell is larger than the limit of {MAX_BYTES:,} characters"
        return Code(empty.lines, empty.shifts, UnreadableSourceError(cause))
    tried = []
    for code in _readings(lines):
        if _is_python("\n".join(code.lines)):
            return code
        tried.append(code)
    from dynamolint.project.parsing import check_syntax

    # The error that counts is that of the last reading, unless a prompt is only a stray line.
    for code in tried if _is_pasted(lines) else tried[1:2]:
        try:
            check_syntax("\n".join(code.lines) + "\n")  # it also knows syntax newer than ours
        except UnreadableSourceError as error:
            line = min(error.line, len(lines))
            column = error.column + code.shifts[line - 1]
            empty.error = UnreadableSourceError(str(error), line, column)
        else:
            return code
    return empty


def _readings(lines: list[str]) -> Iterator[Code]:
    """Yield what a cell may mean, the most literal first."""
    if not _is_pasted(lines):  # `In [1]: x = 1` would pass for an annotation
        yield Code(list(lines), [0] * len(lines))
        yield _without_magics(Code(list(lines), [0] * len(lines)))
    if any(map(_PROMPT.match, lines)):
        yield _without_magics(_without_prompts(lines, keeps_other_lines=True))
        yield _without_magics(_without_prompts(lines, keeps_other_lines=False))


def _is_pasted(lines: list[str]) -> bool:
    return _PROMPT.match(next(filter(_is_code, lines), "")) is not None


def _without_prompts(lines: list[str], *, keeps_other_lines: bool) -> Code:
    """In a pasted session, the lines without a prompt may be its output."""
    code = Code(list(lines), [0] * len(lines))
    is_session = False
    for index, line in enumerate(lines):
        if prompt := _ANY_PROMPT.match(line):
            code.cut(index, 0, prompt.end())
            is_session = True
        elif is_session and not keeps_other_lines:
            code.lines[index] = ""
    return code


def _without_magics(code: Code) -> Code:
    """IPython's syntax counts only where a logical line begins, so not in strings or brackets."""
    code.dedent()
    for index, line in enumerate(code.lines):
        if _CELL_MAGIC.fullmatch(line):
            code.dedent(index + 1)  # its body is a cell again
        elif _is_code(line):
            break
    text = "\n".join(code.lines)
    index = offset = 0
    while index < len(code.lines):
        end = offset + len(code.lines[index])
        if _replace_magic(code, index):
            last = index
            while text[end - 1 : end + 1] == "\\\n":
                last += 1
                end += len(code.lines[last]) + 1
                code.lines[last] = ""
        else:
            end = logical_line_end(text, offset)
        index, offset = index + text.count("\n", offset, end) + 1, end + 1
    return code


def _replace_magic(code: Code, index: int) -> bool:
    """Keep the Python that a line has or runs, and say whether the rest was IPython's own."""
    start = _indent_of(code.lines[index])
    while timed := _timed(code.lines[index], start):
        if not _is_code(code.lines[index][timed.statement :]):
            code.lines[index] = code.lines[index][:start] + "pass"
            return True
        code.cut(index, start, timed.statement)
    line = code.lines[index]
    if _ESCAPE.match(line, start) or code_only(line).rstrip().endswith("?"):
        script = _RUN.match(line)  # it leaves its globals in the notebook
        run = script and f"from {script[1].replace('/', '.')} import *"
        code.lines[index] = run if run and _is_python(run) else line[:start] + "pass"
        return True
    assigned = _ASSIGNED.search(code_only(line))
    if assigned is None:
        return False
    target, timed = line[: assigned.end()], _timed(line, assigned.end())
    if timed is None or not _is_code(line[timed.statement :]):
        code.lines[index] = target + _UNKNOWN_VALUE
        return True
    # Only %time returns the value of its code.
    target += "" if timed.magic == "time" else f"{_UNKNOWN_VALUE};"
    code.lines[index] = target.ljust(timed.statement) + line[timed.statement :]
    code.shifts[index] -= max(len(target) - timed.statement, 0)
    return False


class _Timed(NamedTuple):
    magic: str
    statement: int
    """Where it begins in the line, after the options."""


def _timed(line: str, start: int) -> _Timed | None:
    magic = _TIMED.match(line, start)
    if magic is None or (not magic[1] and _OPERATOR.match(line, magic.end())):
        return None
    end = magic.end()
    while option := _OPTION.match(line, end):
        end = option.end()
        needs_value = option[1] and not option[2] and option[1][-1] in _RUNS_PYTHON[magic[2]]
        if needs_value and (value := _WORD.match(line, end)):
            end = value.end()
    return _Timed(magic[2], end)


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text + "\n")
        check_limits(text, is_valid=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError, UnreadableSourceError):
        return False
    return True
