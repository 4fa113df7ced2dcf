"""The errors that are shown to users."""

from collections.abc import Iterable


class UsageError(Exception):
    """A path, flag or setting is wrong, so nothing can be checked. The message names the cause."""


class UnreadableSourceError(Exception):
    """One file cannot be read or parsed. The other files are still checked."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line = line
        self.column = column


def nearest(given: str, choices: Iterable[str]) -> str | None:
    import difflib

    by_spelling = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(given.lower(), sorted(by_spelling), n=1, cutoff=0)
    return by_spelling[matches[0]] if matches else None


def unknown_choice(kind: str, given: str, choices: Iterable[str]) -> UsageError:
    suggestion = nearest(given, choices)
    hint = f"; did you mean `{suggestion}`?" if suggestion else ""
    return UsageError(f"unknown {kind} `{given}`{hint}")
