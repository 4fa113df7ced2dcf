"""What a rule's fault looks like at run time: the `symptoms.toml` in its folder, if it has one.

Without one, a fault is whatever goes wrong at the finding's own statement.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

from dynamolint.engine.catalog import all_rules


@dataclass(frozen=True)
class Symptoms:
    says: tuple[str, ...] = ()
    """Patterns of torch's own words. They show the fault in any function on the way to it."""
    needs: str | None = None
    """What the fault lies in, and a run may lack: `autograd`, `inductor` or `cuda-graphs`."""
    recompiles: bool = False
    """Recompilation shows the fault even where the finding has a worse effect."""
    escapes: bool = False
    """The fault is that an exception gets past the finding, which is a handler."""
    makes_no_graph: bool = False
    """The fault is that nothing is compiled."""

    def is_named_in(self, reason: str) -> bool:
        return any(re.search(pattern, reason) for pattern in self.says)


@cache
def symptoms_of(rule: str) -> Symptoms:
    path = all_rules()[rule].folder / "symptoms.toml"
    table = tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
    fields = {key.replace("-", "_"): value for key, value in table.items()}
    return Symptoms(**{**fields, "says": tuple(fields.get("says", ()))})
