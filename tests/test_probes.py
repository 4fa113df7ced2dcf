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
    assert list(json.loads(TABLE.read_text())["measured"]) == releases
    for name, row in probed_rows().items():
        assert len(row.default) == len(row.fullgraph) == len(releases), name
        assert set(row.default + row.fullgraph) <= LEGEND.keys(), name
        assert not (row.is_untraceable and "_" in row.default), name


def test_a_release_without_a_result_is_taken_for_an_older_one():
    row = Row("-b_.?b", "______", "", "")
    broken = [minor for minor in range(8) if row.breaks_on(Release(2, minor), fullgraph=False)]
    assert broken == [1, 2, 5, 6, 7]


@pytest.mark.parametrize("letters", ["..??", "bb.a", "--__"])
def test_a_doubtful_row_is_no_finding(letters):
    assert not Row(letters, letters, "", "").is_untraceable


def test_a_finding_has_the_releases_of_its_row(workspace):
    program = "import re, torch\n@torch.compile\ndef f(x):\n    return x, re.match('a', 'b')\n"
    workspace.write("main.py", program)
    (finding,) = dynamolint.check(torch_version="all").findings
    letters = probed_rows()["re.match"].default
    assert set(letters) == {"b", "."}
    assert list(finding.effects) == [f"2.{n}" for n, letter in enumerate(letters) if letter == "b"]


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
