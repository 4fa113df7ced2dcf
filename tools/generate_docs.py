"""Fill the generated parts of the rule pages and of docs/ from the measurements."""

import argparse
import ast
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from dynamolint.engine.catalog import RulePage, all_rules, measured_releases
from dynamolint.engine.measurements import (
    EFFECTS,
    INDUCTOR_ON_CPU,
    INDUCTOR_ON_CUDA,
    REFERENCE,
    Harm,
)
from dynamolint.project.releases import Release, describe_releases

DOCS = Path(__file__).parent.parent / "docs"
_BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_LETTERS = dict(zip(EFFECTS, "nrbwc", strict=True))


def listed(harms: Iterable[tuple[Release, Harm | None]]) -> str:
    releases: dict[str, list[Release]] = defaultdict(list)
    for release, harm in harms:
        words = "fine" if not harm else "raises" if harm.raises else harm.effect.replace("-", " ")
        releases[f"{words} (reported)" if harm and harm.source else words].append(release)
    return "; ".join(f"{k} on {describe_releases(v)}" for k, v in releases.items())


def harms_of(
    rule: RulePage, witness: str, release: Release, *, fullgraph: bool
) -> tuple[Harm | None, Harm | None]:
    """Return the harm with any backend, and Inductor's if that is worse."""
    harm = partial(rule.measurements.harm, witness, release, fullgraph=fullgraph)
    by_default = harm(inductor=True)
    return (harm(), by_default) if by_default and by_default.is_inductors else (by_default, None)


def describe(rule: RulePage, witness: str, *, fullgraph: bool) -> str:
    table = rule.measurements
    common, worse, on_gpu = [], [], []
    for release in measured_releases():
        harm, inductors = harms_of(rule, witness, release, fullgraph=fullgraph)
        common += [(release, harm)] * bool(harm)
        worse += [(release, inductors)] * bool(inductors)
        if table.has_pair(witness, release, INDUCTOR_ON_CUDA):
            seen = table.measured_harm(witness, release, INDUCTOR_ON_CUDA, fullgraph=fullgraph)
            is_same = listed([(release, seen)]) == listed([(release, inductors or harm)])
            on_gpu += [(release, seen)] * (not is_same)
    parts = [listed(common) or "fine"]
    parts += [f"with Inductor, {listed(worse)}"] * bool(worse)
    parts += [f"on a GPU, {listed(on_gpu)}"] * bool(on_gpu)
    return "; ".join(parts)


def forms(rule: RulePage) -> Iterator[str]:
    yield "| Form | Effect | With `fullgraph=True` |\n|---|---|---|"
    for path in rule.witnesses:
        summary = ast.get_docstring(ast.parse(path.read_text("utf-8")))
        effects = " | ".join(
            describe(rule, path.stem, fullgraph=strict) for strict in (False, True)
        )
        yield f"| {summary} ([witness](witnesses/{path.name})) | {effects} |"
    for witness, report in rule.measurements.reported.items():
        on_gpu = sorted(rule.measurements.outcomes(witness, INDUCTOR_ON_CUDA))
        but = f" except on {describe_releases(on_gpu)}" if on_gpu else ""
        yield f"\n`{witness}` is [reported]({report['source']}), not measured{but}."
        yield report["why"]
    yield f"\nTo run these on your own torch: `dynamolint confirm {rule.code}`"


def code(rule: RulePage, program: str) -> Iterator[str]:
    text = (rule.folder / "witnesses" / f"{program}.py").read_text("utf-8")
    body = re.sub(r'\A""".*?"""\n+', "", text, flags=re.DOTALL)
    yield f"```python\n{body}```"


def worst(harms: Iterable[Harm | None]) -> str:
    harm = max(filter(None, harms), key=lambda harm: EFFECTS.index(harm.effect), default=None)
    letter = _LETTERS[harm.effect] if harm else ""
    return f"({letter})" if harm and harm.source else letter


def cell(rule: RulePage, release: Release) -> str:
    pairs = [harms_of(rule, path.stem, release, fullgraph=False) for path in rule.witnesses]
    common = worst(harm for harm, _ in pairs)
    by_default = worst(inductors or harm for harm, inductors in pairs)
    return common if by_default == common else f"{common}/{by_default}"


def overview() -> Iterator[str]:
    releases = measured_releases()
    yield f"| Rule | {' | '.join(map(str, releases))} |\n|---|{'---|' * len(releases)}"
    for rule in all_rules().values():
        cells = [cell(rule, release) for release in releases]
        link = f"[{rule.code} {rule.name}](../rules/{rule.folder.name}/README.md)"
        yield f"| {link} | {' | '.join(cells)} |"


def coverage() -> Iterator[str]:
    programs = [(rule, path.stem) for rule in all_rules().values() for path in rule.programs]
    yield f"| Device | Backend | Programs measured, of {len(programs)} |\n|---|---|---|"
    for setup in (REFERENCE, INDUCTOR_ON_CPU, INDUCTOR_ON_CUDA):
        counts = Counter(
            release
            for rule, name in programs
            for release in rule.measurements.outcomes(name, setup)
        )
        parts = (
            f"{count} on {describe_releases(sorted(r for r in counts if counts[r] == count))}"
            for count in sorted(set(counts.values()), reverse=True)
        )
        yield f"| `{setup.device}` | `{setup.backend}` | {'; '.join(parts) or 'none'} |"


def filled(rule: RulePage | None, block: re.Match[str]) -> str:
    kind, _, program = block[2].partition(" ")
    if rule is None:
        lines = coverage() if kind == "coverage" else overview()
    else:
        lines = code(rule, program) if kind == "code" else forms(rule)
    return block[1] + "\n".join(lines) + "\n" + block[3]


def stale_pages() -> dict[Path, str]:
    pages = {rule.folder / "README.md": rule for rule in all_rules().values()}
    stale = {}
    for path, rule in (*pages.items(), (DOCS / "rules.md", None), (DOCS / "witnesses.md", None)):
        text = path.read_text("utf-8")
        if (fresh := _BLOCK.sub(partial(filled, rule), text)) != text:
            stale[path] = fresh
    return stale


def write_pages() -> None:
    for path, text in stale_pages().items():
        path.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if stale")
    if not parser.parse_args().check:
        write_pages()
    elif stale := stale_pages():
        sys.exit("stale; run tools/generate_docs.py:\n" + "\n".join(map(str, stale)))


if __name__ == "__main__":
    main()
