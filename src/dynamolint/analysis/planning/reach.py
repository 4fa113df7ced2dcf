"""Which files can lead a walk into a few named ones, judged by the names in their text."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path

from dynamolint.analysis.planning.plans import Root
from dynamolint.analysis.syntax.outlines import MODULE_BODY, Outline, importers_in, units_of

_MAX_FILES_TRACED_BACK = 150
_WORD = re.compile(r"\w+")
_ATTRIBUTE = re.compile(r"\.(\w+)")
_IMPORT = re.compile(r"\bimport\b *+(?:\([^)]*+\)|[^\n;]*+)")
_BINDING = re.compile(
    r"^[ \t]*+(?:(?:def|class) +(\w+)|(\w++(?:, *+\w++)*+) *+(?::[^=\n]*+)?=(?!=))", re.MULTILINE
)


class _Code:
    """The words of a file's units, but for what they import."""

    def __init__(self, text: str) -> None:
        units = {unit: _IMPORT.sub("", code) for unit, code in units_of(text).items()}
        self._words = {unit: set(_WORD.findall(code)) for unit, code in units.items()}
        bound = " ".join(map(" ".join, _BINDING.findall(units.get(MODULE_BODY, ""))))
        self._globals = set(_WORD.findall(bound))

    def ways_in(self) -> set[str]:
        """Return the names that lead to its code. A global such as a logger leads to none."""
        units = self._words.keys() - {MODULE_BODY}
        return units | self.leading_to(units | {"def", "class", "lambda"})

    def leading_to(self, names: set[str]) -> set[str]:
        """Return the units and globals that use one of these names, however indirectly."""
        found: set[str] = set()
        while new := {unit for unit, words in self._words.items() if words & names} - found:
            found |= new | (self._globals if MODULE_BODY in new else set())
            names = found
        return found


class Reach:
    def __init__(self, outlines: Mapping[Path, Outline], text_of: Callable[[Path], str]) -> None:
        self._outlines = outlines
        self._importers = importers_in(outlines)
        self._code = cache(lambda path: _Code(text_of(path)))
        self._attributes = cache(lambda path: frozenset(_ATTRIBUTE.findall(text_of(path))))

    def roots_into(self, targets: Collection[Path], roots: list[Root]) -> list[Root]:
        """Going by names passes over the packages that only hand them on."""
        if len(targets) > _MAX_FILES_TRACED_BACK:
            return roots
        reaching = set(targets)
        pending = [(path, self._code(path).ways_in()) for path in targets]
        followed: dict[Path, set[str]] = {}
        for path, offered in pending:
            names = offered - followed.setdefault(path, {MODULE_BODY})
            followed[path] |= names
            for user, used in self._users(path, names).items():
                aliases = {alias for name, alias in self._outlines[user].aliases if name in used}
                units = self._code(user).leading_to(used | aliases)
                reaching.update([user] if units else [])
                pending.append((user, units | aliases))
            if len(reaching) > _MAX_FILES_TRACED_BACK:
                return roots
        return [root for root in roots if reaching.intersection((root.path, *root.companions))]

    def _users(self, path: Path, names: set[str]) -> dict[Path, set[str]]:
        """Return the files that may take these names from `path`, and which names each takes."""
        users = dict.fromkeys(self._importers.get("*", ()) if names else (), names)
        for name in names:
            for user in self._importers.get(name, ()):
                users[user] = users.get(user, set()) | {name}
        ways = (path.stem, *path.parent.parts) if names else ()
        for user in {user for way in ways for user in self._importers.get(way, ())}:
            if used := names & self._attributes(user):
                users[user] = users.get(user, set()) | used
        return users
