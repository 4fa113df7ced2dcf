"""What is new, changed and gone between two releases, for people."""

from collections.abc import Iterator
from dataclasses import replace

from dynamolint.engine.report import Finding
from dynamolint.engine.upgrade import Upgrade
from dynamolint.output.concise import headline
from dynamolint.output.details import effect_words
from dynamolint.output.full import LineReader, block
from dynamolint.output.summary import caveats, extent, site_count
from dynamolint.output.terminal import Painter, counted


def render(upgrade: Upgrade, paint: Painter, line_of: LineReader) -> Iterator[str]:
    """What is gone comes first and in short, so that what needs work stays on the screen."""
    start, end = upgrade.start, upgrade.end

    def shown(before: Finding | None, after: Finding) -> Iterator[str]:
        change = f"torch {start}: {_state(before)} -> torch {end}: {_state(after)}"
        # The first note of a changed finding says the same, for those who read JSON.
        after = replace(after, notes=after.notes[bool(before) :])
        return block(after, paint, line_of, first=[change])

    if upgrade.gone:
        yield paint(f"Gone on torch {end} ({len(upgrade.gone)})", "good")
        for finding in upgrade.gone:
            yield f"{headline(finding, paint)} [{effect_words(finding.effect)} on {start}]"
        yield ""
    sections: dict[str, list[tuple[Finding | None, Finding]]] = {
        "Milder": [change for change in upgrade.changed if not change.is_worse],
        "Worse": [change for change in upgrade.changed if change.is_worse],
        "New": [(None, finding) for finding in upgrade.new],
    }
    for title, pairs in sections.items():
        if pairs:
            yield paint(f"{title} on torch {end} ({len(pairs)})", "bold")
        for pair in pairs:
            yield from shown(*pair)
    counts = {title.lower(): len(pairs) for title, pairs in reversed(sections.items())}
    counts["gone"] = len(upgrade.gone)
    found = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
    report = upgrade.harms
    yield paint(f"From torch {start} to {end}: {found or 'no change'} {extent(report)}", "bold") + (
        f" ({counted(upgrade.unchanged, 'finding')} on both; scope {report.scope}; "
        f"{counted(site_count(report), 'compile site')})"
    )
    yield from caveats(report, paint)


def _state(finding: Finding | None) -> str:
    return f"{effect_words(finding.effect)} ({finding.severity})" if finding else "no finding"
