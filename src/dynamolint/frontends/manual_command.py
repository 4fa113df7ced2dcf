"""`dynamolint rules` and `dynamolint explain`."""

import os
import re
import sys
from argparse import Namespace

from dynamolint.engine import catalog
from dynamolint.output.terminal import Painter
from dynamolint.project.errors import UsageError

_REGISTRY = "https://meta-pytorch.github.io/compile-graph-break-site"


def rules(options: Namespace) -> int:
    paint = Painter.for_stream(sys.stdout)
    width = max(map(len, catalog.all_rules()))
    for rule in catalog.all_rules().values():
        print(paint(rule.code, "bold"), rule.name.ljust(width), rule.summary)
    return 0


def _registry_entry(number: int) -> str:
    """Return the pages of the rules that list an entry of PyTorch's registry of graph breaks."""
    entry = f"GB{number:04}"
    pages = [rule for rule in catalog.all_rules().values() if f"\n- [{entry}](" in rule.text]
    if not pages:
        raise UsageError(
            f"no rule covers {entry}; if PyTorch has that entry, it is described at "
            f"{_REGISTRY}/gb/{entry.lower()}.html"
        )
    listed = "".join(f"- {rule.code} {rule.name}: {rule.summary}\n" for rule in pages)
    heading = f"# {entry} in PyTorch's registry of graph breaks\n\nCovered by:\n\n{listed}"
    if len(pages) > 1:
        return f"{heading}\nFor a rule's page: `dynamolint explain {pages[0].code}`\n"
    return f"{heading}\n{pages[0].text}"


def explain(options: Namespace) -> int:
    if entry := re.fullmatch(r"(?i)GB(\d{1,9})", options.rule):
        text = _registry_entry(int(entry[1]))
    else:
        text = "\n".join(rule.text for rule in catalog.resolve([options.rule]))
    text = re.sub(r"(?m)^<!--.*-->\n", "", text)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        from rich.console import Console
        from rich.markdown import Markdown

        Console(width=min(Console().width, 100)).print(Markdown(text))
    else:
        print(text, end="")
    return 0
