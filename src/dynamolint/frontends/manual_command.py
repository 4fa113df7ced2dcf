"""`dynamolint rules` and `dynamolint explain`."""

import os
import sys
from argparse import Namespace

from dynamolint.engine import catalog
from dynamolint.output.terminal import Painter


def rules(options: Namespace) -> int:
    paint = Painter.for_stream(sys.stdout)
    width = max(map(len, catalog.all_rules()))
    for rule in catalog.all_rules().values():
        print(paint(rule.code, "bold"), rule.name.ljust(width), rule.summary)
    return 0


def explain(options: Namespace) -> int:
    text = "\n".join(rule.text for rule in catalog.resolve([options.rule]))
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        from rich.console import Console
        from rich.markdown import Markdown

        Console(width=min(Console().width, 100)).print(Markdown(text))
    else:
        print(text, end="")
    return 0
