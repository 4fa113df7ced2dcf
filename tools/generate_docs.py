"""Fill the generated parts of the rule pages and of docs/rules.md from the measurements."""

import argparse
import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dynamolint.engine.catalog import RulePage, all_rules, measured_releases
from dynamolint.engine.measurements import EFFECTS, Harm
from dynamolint.project.releases import Release, describe_releases

DOCS = Path(__file__).parent.parent / "docs"
_BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_LETTERS = dict(zip(EFFECTS, "nrbwc", strict=True))


def describe(rule: RulePage, witness: str, *, fullgraph: bool) -> str:
    releases: dict[str, list[Release]] = defaultdict(list)
    for release in measured_releases():
        if harm := rule.measurements.harm(witness, release, fullgraph=fullgraph):
            words = "raises" if harm.raises else harm.effect.replace("-", " ")
            releases[f"{words} (reported)" if harm.source else words].append(release)
    return "; ".join(f"{k} on {describe_releases(v)}" for k, v in releases.items()) or "fine"


def forms(rule: RulePage) -> Iterator[str]:
    yield "| Form | Effect | With `fullgraph=True` |\n|---|---|---|"
    for path in rule.witnesses:
        summary = ast.get_docstring(ast.parse(path.read_text("utf-8")))
        effects = " | ".join(
            describe(rule, path.stem, fullgraph=strict) for strict in (False, True)
        )
        yield f"| {summary} ([witness](witnesses/{path.name})) | {effects} |"
    for witness, report in rule.measurements.reported.items():
        yield f"\n`{witness}` is [reported]({report['source']}), not measured.\n{report['why']}"
    yield f"\nTo run these on your own torch: `dynamolint confirm {rule.code}`"


def code(rule: RulePage, program: str) -> Iterator[str]:
    text = (rule.folder / "witnesses" / f"{program}.py").read_text("utf-8")
    body = re.sub(r'\A""".*?"""\n+', "", text, flags=re.DOTALL)
    yield f"```python\n{body}```"


def worst(rule: RulePage, release: Release) -> Harm | None:
    harms = (rule.measurements.harm(path.stem, release, fullgraph=False) for path in rule.witnesses)
    return max(filter(None, harms), key=lambda harm: EFFECTS.index(harm.effect), default=None)


def overview() -> Iterator[str]:
    releases = measured_releases()
    yield f"| Rule | {' | '.join(map(str, releases))} |\n|---|{'---|' * len(releases)}"
    for rule in all_rules().values():
        harms = [worst(rule, release) for release in releases]
        cells = [
            f"({_LETTERS[h.effect]})" if h and h.source else _LETTERS[h.effect] if h else ""
            for h in harms
        ]
        link = f"[{rule.code} {rule.name}](../rules/{rule.folder.name}/README.md)"
        yield f"| {link} | {' | '.join(cells)} |"


def filled(rule: RulePage | None, block: re.Match[str]) -> str:
    kind, _, program = block[2].partition(" ")
    lines = overview() if rule is None else code(rule, program) if kind == "code" else forms(rule)
    return block[1] + "\n".join(lines) + "\n" + block[3]


def stale_pages() -> dict[Path, str]:
    pages = {rule.folder / "README.md": rule for rule in all_rules().values()}
    stale = {}
    for path, rule in (*pages.items(), (DOCS / "rules.md", None)):
        text = path.read_text("utf-8")
        if (fresh := _BLOCK.sub(partial(filled, rule), text)) != text:
            stale[path] = fresh
    return stale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if stale")
    is_check, stale = parser.parse_args().check, stale_pages()
    if is_check and stale:
        sys.exit("stale; run tools/generate_docs.py:\n" + "\n".join(map(str, stale)))
    for path, text in stale.items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
