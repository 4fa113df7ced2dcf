"""The table of probes, and the tool that writes it."""

import importlib
import json
import os
import sys
from pathlib import Path

import pytest

import dynamolint
from dynamolint.engine.catalog import measured_releases
from dynamolint.project.probes import LEGEND, TABLE, Row, probed_rows
from dynamolint.project.releases import Release


@pytest.fixture
def tools(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent)
    return lambda name: importlib.import_module(f"tools.{name}")


def test_the_table_has_a_letter_for_each_release():
    releases = list(map(str, measured_releases()))
    measured = json.loads(TABLE.read_text())["measured"]
    unmeasured = [place for place, release in enumerate(releases) if release not in measured]
    assert releases[-1] in measured
    for name, row in probed_rows().items():
        assert len(row.default) == len(row.fullgraph) == len(releases), name
        assert set(row.default + row.fullgraph) <= LEGEND.keys(), name
        assert all(row.default[place] == "_" for place in unmeasured), name


@pytest.mark.parametrize(
    ("letters", "expected"),
    [("_b_b_.", [0, 1, 2, 3]), ("_-b-", [2, 3, 4, 5]), (".?b", [2, 3, 4, 5]), ("._b.", [2])],
)
def test_a_release_without_a_result_counts_between_breaks(letters, expected):
    row = Row(letters, "_" * len(letters), "", "")
    assert [n for n in range(6) if row.breaks_on(Release(2, n), fullgraph=False)] == expected


@pytest.mark.parametrize("letters", ["..??", "bb.a", "--__"])
def test_a_doubtful_row_is_no_finding(letters):
    assert not Row(letters, letters, "", "").is_untraceable


def test_a_finding_has_the_releases_of_its_row(workspace):
    program = "import heapq, torch\n@torch.compile\ndef f(x):\n    return x, heapq.heapify([])\n"
    workspace.write("main.py", program)
    (finding,) = dynamolint.check(torch_version="all").findings
    letters = dict(
        zip(map(str, measured_releases()), probed_rows()["heapq.heapify"].default, strict=True)
    )
    assert {letters[release] for release in finding.effects} - {"_"} == {"b"}
    assert [letters[release] for release in letters.keys() - finding.effects].count("b") == 0
    assert "." in letters.values()


def test_the_tool_tells_a_break_from_a_graph_and_from_a_doubt(tools):
    names = r"^(torch\.sin|torch\.Tensor\.apply_|torch\.Tensor\.grad_fn)$"
    results = tools("probe").run_probes(sys.executable, names, None)
    assert {name: result["default"] for name, result in results.items() if name} == {
        "torch.sin": ".",
        "torch.Tensor.apply_": "b",
        "torch.Tensor.grad_fn": "a",
    }


def test_the_fence_refuses_what_leaves_the_scratch_folder(tools, tmp_path):
    """The events are only handed to the hook. Nothing is done."""
    scratch, refuse = tmp_path / "scratch", tools("probing.fence").refuse_side_effects
    inside, outside = str(scratch / "file"), str(scratch / ".." / "file")
    refuse(scratch, "open", (inside, "w", os.O_WRONLY))
    refuse(scratch, "open", (outside, "r", os.O_RDONLY))
    for event, arguments in [
        ("open", (outside, "w", os.O_WRONLY)),
        ("os.rename", (inside, outside)),
        ("socket.connect", ()),
        ("subprocess.Popen", ()),
        ("os.kill", ()),
    ]:
        with pytest.raises(PermissionError):
            refuse(scratch, event, arguments)
