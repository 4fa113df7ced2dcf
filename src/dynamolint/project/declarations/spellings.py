"""One requirement of torch, as pip, Poetry and conda spell it."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from dynamolint.project.declarations.model import Declaration

Ranges = tuple[SpecifierSet, ...] | None

_PIP_NAME = re.compile(r"(py)?torch(?![\w.-])", re.IGNORECASE)
_OTHER_NAME_AT = re.compile(r"[\w.-]+\s*(\[.*?\])?\s*@")
_ARCHIVE = re.compile(
    r"(?:^|[/\\])(?:py)?torch(?:-[cg]pu)?-v?(\d+\.\d+)[^/\\]*\.(?:whl|conda|zip|tar\.\w+)(?:$|[?#])",
    re.IGNORECASE,
)
_CHECKOUT = re.compile(
    r"[#&]egg=torch(?![\w.-])|[/\\](py)?torch(\.git)?/?(@[^#]*)?$", re.IGNORECASE
)
# Poetry and older pips take `>=2.8.0+cu128` and `>=2.1.*`, which the standard forbids.
_BUILD_OF_BOUND = re.compile(r"((?:[<>]=?|~=)\s*v?\d[a-z\d.]*?)(?:\+[\w.]+|\.\*)")
_CLAUSE = re.compile(r"(\^|~=?|[<>]=?|!=|={1,3})?\s*v?(\*|\d[\w.+*!-]*)[\s,]*")
_CONDA = re.compile(
    r"(?:\S*::)?+(?:pytorch(?:-[cg]pu)?|torch)(?![\w.-])\s*(?P<version>[^\[]*)(?P<keys>\[.*)?",
    re.IGNORECASE | re.DOTALL,
)
_CONDA_BUILD = re.compile(r"(?<=[\w*])(?:\s+|=)[\w*][^\s,|]*$")


def names_torch(name: object) -> bool:
    return str(name).lower() == "torch"


def from_pip(path: Path, text: str) -> Declaration | None:
    """Read a requirement, or the address of a wheel. Return None if it is another package's."""
    text = text.strip()
    if "torch" not in text.lower():
        return None
    requirement, _, marker = (part.strip() for part in text.partition(";"))
    if not _PIP_NAME.match(requirement) or re.match(r"\w+[/\\]", requirement):
        ranges = ranges_of_archive(requirement)
        is_torch = (ranges or _CHECKOUT.search(requirement)) and not _OTHER_NAME_AT.match(text)
        return Declaration(path, text, ranges, marker) if is_torch else None
    from packaging.requirements import InvalidRequirement, Requirement  # a slow import

    requirement = _BUILD_OF_BOUND.sub(r"\1", requirement)
    try:
        parsed = Requirement(f"{requirement} ; {marker}" if marker else requirement)
    except InvalidRequirement:
        return Declaration(path, text, None, marker)
    ranges = ranges_of_archive(parsed.url) if parsed.url else (parsed.specifier,)
    # `pytorch` on PyPI is a placeholder that refuses to install.
    return Declaration(path, text, ranges if names_torch(parsed.name) else None, marker)


def ranges_of_archive(address: str) -> Ranges:
    """Read the release from the name of a wheel, a source archive or a conda package."""
    archive = _ARCHIVE.search(unquote(address))
    return (SpecifierSet(f"=={archive[1]}.*"),) if archive else None


def ranges_of_poetry(constraint: str) -> Ranges:
    """Read a range in Poetry's spelling, which includes the standard's."""
    return _ranges(constraint, _poetry_clause)


def from_conda(path: Path, text: str, marker: str = "") -> Declaration | None:
    """Read a match specification, such as `pytorch::pytorch=2.4.1=py3.11_cuda*`."""
    if ranges := ranges_of_archive(text):
        return Declaration(path, text, ranges, marker)
    match = _CONDA.fullmatch(text.strip())
    if match is None:
        return None
    keyed = re.search(r"""\bversion\s*=\s*(?:["'](.*?)["']|([^,\]]*))""", match["keys"] or "")
    version = (keyed[1] or keyed[2] or "") if keyed else match["version"].strip()
    ranges = _ranges(_CONDA_BUILD.sub("", version), _conda_clause)
    return Declaration(path, text, ranges, marker)


def _ranges(constraint: str, standard: Callable[[str, str], str]) -> Ranges:
    ranges = []
    for option in re.split(r"\|\|?", constraint):
        option = option.strip()
        if _CLAUSE.sub("", option):
            return None
        clauses = [standard(*clause) for clause in _CLAUSE.findall(option) if clause[1] != "*"]
        try:
            ranges.append(SpecifierSet(_BUILD_OF_BOUND.sub(r"\1", ",".join(clauses))))
        except InvalidSpecifier:
            return None
    return tuple(ranges)


def _poetry_clause(operator: str, version: str) -> str:
    numbers = version.split(".")
    if operator == "~" and len(numbers) > 1:
        return f">={version},=={numbers[0]}.{numbers[1]}.*"
    if operator in ("^", "~"):
        # Every release with torch.compile is a 2, so `^2.1` is no more than a lower bound.
        return f">={version}" if numbers[0] == "2" else f">={version},=={numbers[0]}.*"
    return ("==" if operator in ("", "=") else operator) + re.sub(r"\.[xX]$", ".*", version)


def _conda_clause(operator: str, version: str) -> str:
    stem = version.rstrip(".*")
    is_prefix = stem != version or (operator in ("", "=") and stem.replace(".", "").isdigit())
    operator = "==" if operator in ("", "=") else operator
    return operator + stem + (".*" if is_prefix and operator in ("==", "!=") else "")
