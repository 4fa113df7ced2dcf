"""The names of the operators that compile by themselves, and so make the code around them a root.

They cannot be root words, since `cond`, `map` and `scan` are common names for other things.
"""

from __future__ import annotations

import re

OPERATOR = (
    r"(?:torch(?=\.(?:cond|while_loop)$)|torch\._higher_order_ops(?:\.\w+)?"
    r"|functorch(?:\.experimental)?\.control_flow)"
    r"\.(?P<operator>cond|while_loop|scan|associative_scan|map)"
)
"""A regular expression for their full names, but for flex attention."""

_COMPILING = re.compile(rf"{OPERATOR}|torch\.nn\.attention\.flex_attention\.flex_attention")
_HINTS = (".cond(", "while_loop", "_higher_order_ops", "control_flow", "flex_attention")
_IMPORTED_COND = re.compile(r"from torch import [^\n]*\bcond\b")
SELF_CONTAINED = frozenset({"cond", "while_loop", "scan", "associative_scan", "map"})
"""These do the same whether or not their caller is compiled."""
VERBS = SELF_CONTAINED | {"flex_attention"}


def is_operator(name: str) -> bool:
    """Whether a full dotted name is that of one of them."""
    return name.rpartition(".")[2] in VERBS and _COMPILING.fullmatch(name) is not None


def may_name_operator(text: str) -> bool:
    """Whether a file may use one. It only selects files, and may select too many."""
    return "torch" in text and (
        any(hint in text for hint in _HINTS) or _IMPORTED_COND.search(text) is not None
    )
