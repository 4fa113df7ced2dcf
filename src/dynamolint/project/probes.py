"""What Dynamo did with each probed call, by release. `tools/probe.py` generates the table."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dynamolint.project.releases import Release

TABLE = Path(__file__).parent / "probed_api.json"

TRACED, BREAK, FAILURE, BY_ARGUMENTS, ABSENT, NOT_MEASURED = ".b?a-_"
LEGEND = {
    TRACED: "one graph",
    BREAK: "a graph break, which under fullgraph=True raises",
    FAILURE: "another failure, for which the made-up arguments may be to blame",
    BY_ARGUMENTS: "a graph break with some arguments and not with others",
    ABSENT: "not there, or eager code accepted none of the arguments",
    NOT_MEASURED: "not measured",
}


class Row(NamedTuple):
    """One function, method, attribute or context manager."""

    default: str
    """A letter of the legend for each release, from 2.0 on."""
    fullgraph: str
    topic: str
    """`clock`, `file`, `attribute`, `form` or nothing."""
    probe: str
    """The statement that was compiled."""

    @property
    def is_untraceable(self) -> bool:
        """Whether some release broke the graph here, and the arguments were not to blame."""
        return BREAK in self.default and BY_ARGUMENTS not in self.default

    @property
    def is_manager(self) -> bool:
        """Whether it was entered by `with`."""
        return self.probe.startswith("with ")

    @property
    def is_capturable(self) -> bool:
        """Whether it breaks over data, which `fullgraph=True` and the capture flags let through."""
        return (BREAK, TRACED) in zip(self.default, self.fullgraph, strict=True)

    def breaks_on(self, release: Release, *, fullgraph: bool) -> bool:
        """A release without a result counts only if its nearest neighbours with one all break."""
        letters = self.fullgraph if fullgraph and self.is_capturable else self.default
        older = letters[: release.minor + 1].rstrip(ABSENT + NOT_MEASURED)[-1:]
        newer = letters[release.minor :].lstrip(ABSENT + NOT_MEASURED)[:1]
        is_too_new = not older and ABSENT in letters[release.minor :].partition(BREAK)[0]
        return set(older + newer) == {BREAK} and not is_too_new


@cache
def probed_rows() -> dict[str, Row]:
    """Return the rows, under the names by which the rules know calls."""
    rows = json.loads(TABLE.read_text("utf-8"))["rows"]
    return {name: Row(*row) for name, row in rows.items()}
