"""A Python file as text: decoding it, and telling code from strings and comments."""

import io
import re
import stat
import tokenize
from collections.abc import Iterator
from pathlib import Path

from dynamolint.project.errors import UnreadableSourceError

MAX_BYTES = 5_000_000

# A file that is newer than this may change again without a new time stamp.
SETTLING_NANOSECONDS = 2 * 10**9

_STRING_OR_COMMENT = re.compile(
    r"""
      \#[^\n]*
    | \"\"\" (?: [^"\\]++ | \\. | "(?!"") )*+ \"\"\"
    | '''    (?: [^'\\]++ | \\. | '(?!'') )*+ '''
    | "      (?: [^"\\\n]++ | \\. )*+ "
    | '      (?: [^'\\\n]++ | \\. )*+ '
    """,
    re.VERBOSE | re.DOTALL,
)
_LINE_PART = re.compile(
    _STRING_OR_COMMENT.pattern + r"| \\\n | [(\[{}\])\n]", _STRING_OR_COMMENT.flags
)


def read_text(path: Path) -> str:
    return decode(read_bytes(path, MAX_BYTES))


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableSourceError("cannot read the file: it is not a regular file")
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise UnreadableSourceError(f"cannot read the file: {error.strerror}") from None


def decode(data: bytes) -> str:
    """Decode source as Python does. Every line of the result ends in a plain newline."""
    if len(data) > MAX_BYTES:
        raise UnreadableSourceError(f"the file is larger than the limit of {MAX_BYTES:,} bytes")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UnreadableSourceError("the file is UTF-16, which Python cannot read")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding}"
        raise UnreadableSourceError(f"cannot decode the file: {cause}", line) from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise UnreadableSourceError(f"cannot decode the file: {error}") from None
    if "\0" in text:
        raise UnreadableSourceError("the file holds a null byte", line_at(text, text.index("\0")))
    return text if text.endswith("\n") else text + "\n"


def normalised(text: str) -> str:
    """Return an editor's buffer as `decode` returns a file."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = text.encode(errors="replace").decode()
    return text if text.endswith("\n") else text + "\n"


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def code_only(text: str) -> str:
    """Blank out comments and all but the first quote of each string, keeping every offset."""
    return _STRING_OR_COMMENT.sub(_blank, text)


def _blank(match: re.Match[str]) -> str:
    return (" " if match[0][0] == "#" else '"').ljust(len(match[0]))


def logical_line_end(text: str, start: int) -> int:
    """Return the offset of the first newline that no bracket, string or backslash continues."""
    depth = 0
    for part in _LINE_PART.finditer(text, start):
        depth += (part[0] in "([{") - (part[0] in ")]}")
        if part[0] == "\n" and depth <= 0:
            return part.start()
    return len(text)


def strings_and_comments(text: str) -> Iterator[re.Match[str]]:
    return _STRING_OR_COMMENT.finditer(text)
