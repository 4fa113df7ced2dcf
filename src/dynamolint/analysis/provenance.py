"""How the walk came to a point, in the words of a finding."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from dynamolint.analysis.observations import SKIPS_FRAME, Hop
from dynamolint.analysis.sources import Site
from dynamolint.analysis.state import Block, Frame
from dynamolint.analysis.values import Compiled

_MAX_QUOTED = 60
_BLOCK_NAMES: dict[type, str] = {cst.For: "a loop", cst.While: "a loop", cst.Try: "a `try`"}


def quoted(site: Site) -> str:
    lines = site.source.syntax.positions.text(site.node).splitlines()
    text = " ".join(" ".join(line.partition("  #")[0] for line in lines).split())
    text = f"case {text}" if isinstance(site.node, cst.MatchPattern) else text
    return text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + "..."


def frames_outward(frame: Frame, node: cst.CSTNode) -> Iterator[tuple[Frame, cst.CSTNode]]:
    """Yield each frame with the node that it is at, as far out as the compiled call."""
    yield frame, node
    while frame.caller and frame.call_node and frame.caller.entry is frame.entry:
        yield frame.caller, frame.call_node
        frame = frame.caller


def enclosing_blocks(frame: Frame, node: cst.CSTNode) -> Iterator[tuple[Block, Site]]:
    for outer, _ in frames_outward(frame, node):
        yield from ((block, outer.site(block.node)) for block in reversed(outer.blocks))


def trace_to(
    frame: Frame, node: cst.CSTNode, wrapper: Compiled | None, via: tuple[Site, str] | None
) -> tuple[Hop, ...]:
    steps = [(wrapper.site, wrapper.label)] if wrapper else []
    if frame.entry is not None:
        steps = steps or [(frame.entry.site, frame.entry.label)]
        calls = frames_outward(frame, node)
        steps += reversed([(f.site(at), f.function.name) for f, at in calls if f.function])
    elif frame.function is not None and (not wrapper or wrapper.site != frame.site(node)):
        steps.append((frame.site(node), frame.function.name))
    return tuple(
        Hop(str(site.source.path), site.place.line, name.replace(".<lambda>", ".lambda"))
        for site, name in (*steps, *([via] if via else []))
        if not site.source.is_summary
    )


def notes_on(frame: Frame, node: cst.CSTNode) -> tuple[str, ...]:
    """Say under which condition traced code gets here, and what else a break here costs."""
    if frame.entry is None:
        return ()
    tests = [pair for pair in enclosing_blocks(frame, node) if pair[0].outcome is not None]
    notes = [
        f"only if `{quoted(site)}`" + ("" if test.outcome else " is false")
        for test, site in tests[:1]
    ]
    for outer, _ in frames_outward(frame, node):
        where = next(filter(None, (_BLOCK_NAMES.get(type(b.node)) for b in outer.blocks)), None)
        if outer.function is not None and where:
            notes.append(
                f"{SKIPS_FRAME} {where} sends all of `{outer.function.name}` back to eager"
            )
            break
    return tuple(notes)
