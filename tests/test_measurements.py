"""How rows of several devices and backends add up, in a table, a finding and a page."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import packaging
import pytest

import dynamolint
from dynamolint.engine.measurements import (
    INDUCTOR_ON_CPU,
    INDUCTOR_ON_CUDA,
    REFERENCE,
    Measurements,
    Outcome,
    fingerprint,
)
from dynamolint.project.releases import Release

ROOT = Path(__file__).parent.parent
RELEASES = [Release(2, minor) for minor in (10, 11, 12, 13)]
ANNEALING = """\
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.heat = 1.0

    def forward(self, x):
        {body}

def main(**settings):
    fast = {site}
    return [fast(torch.ones(3)) for _ in range(6)]
"""
SCALING = "self.heat *= 0.9; return x * self.heat"


@pytest.fixture
def table(workspace):
    def with_rows(*rows):
        witness = workspace.write("witnesses/fault.py", "")
        twin = workspace.write("witnesses/fault_mended.py", "")
        for setup, minor, seen, mended in rows:
            measurements = Measurements(workspace.root)
            measurements.record(witness, Release(2, minor), setup, Outcome(seen, seen))
            measurements.record(twin, Release(2, minor), setup, Outcome(mended, mended))
            measurements.save()
        return Measurements(workspace.root)

    return with_rows


def effects(measurements, *, inductor):
    harms = [measurements.harm("fault", r, fullgraph=False, inductor=inductor) for r in RELEASES]
    return [harm and harm.effect + "?" * bool(harm.source) for harm in harms]


def recompiling(*minors):
    return [(REFERENCE, minor, "recompile", "clean") for minor in minors]


def test_a_cuda_row_hides_no_other_release(table):
    rows = table(*recompiling(10, 11, 12), (INDUCTOR_ON_CUDA, 11, "crash", "clean"))
    expected = [rows.expected("fault", release, INDUCTOR_ON_CUDA).default for release in RELEASES]
    assert expected == ["recompile", "crash", "recompile", "recompile"]
    assert effects(rows, inductor=True) == ["recompile"] * 4


def test_inductor_decides_only_where_it_was_measured_and_is_worse(table):
    rows = table(
        *recompiling(10, 11, 12, 13),
        (INDUCTOR_ON_CPU, 10, "clean", "clean"),
        (INDUCTOR_ON_CPU, 11, "wrong-result", "clean"),
        (INDUCTOR_ON_CPU, 13, "crash", "crash"),
    )
    assert effects(rows, inductor=True) == ["recompile", "wrong-result", "recompile", "recompile"]
    assert effects(rows, inductor=False) == ["recompile"] * 4


def test_a_release_beyond_the_table_is_taken_for_the_newest(table):
    rows = table(*recompiling(10, 11), (INDUCTOR_ON_CPU, 11, "crash", "clean"))
    assert effects(rows, inductor=True) == ["recompile", "crash", "crash", "crash"]


def test_a_cuda_row_supersedes_a_report_on_its_release(table, workspace):
    report = {"effect": "crash", "releases": "2.1-", "source": "hearsay"}
    workspace.write("reported.json", json.dumps({"fault": report}))
    rows = table(
        (INDUCTOR_ON_CUDA, 10, "crash", "clean"),
        (INDUCTOR_ON_CUDA, 11, "clean", "clean"),
        (INDUCTOR_ON_CUDA, 12, "invalid", "invalid"),
    )
    assert effects(rows, inductor=True) == ["crash", None, "crash?", "crash?"]


def verdict(workspace, body, site, release="2.13"):
    workspace.write("main.py", ANNEALING.format(body=body, site=site))
    (finding,) = dynamolint.check(torch_version=release, select=["DYN401"]).findings
    assert ("Inductor" in finding.message) == (finding.effect == "wrong-result")
    return finding.severity, finding.effect


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (SCALING, ""),
        (SCALING, "backend='inductor', dynamic=True"),
        ("y = x + self.heat; self.heat += 1.0; return y", ""),
        ("self.heat = self.heat * 0.9; return torch.sigmoid(x / self.heat)", ""),
    ],
)
def test_inductors_wrong_result_is_an_error(body, options, workspace):
    assert verdict(workspace, body, f"torch.compile(Net(), {options})") == ("error", "wrong-result")


@pytest.mark.parametrize(
    ("body", "site"),
    [
        (SCALING, "torch.compile(Net(), backend='aot_eager')"),
        (SCALING, "torch.compile(Net(), backend=settings['backend'])"),
        (SCALING, "torch.compile(Net(), **settings)"),
        (SCALING, "torch._dynamo.optimize('eager')(Net())"),
        (SCALING, "torch.compile(Net(), dynamic=False)"),
        (SCALING, "torch.compile(Net()); torch._inductor.config.fx_graph_cache = False"),
        ("self.heat *= 0.9; return x * 2", "torch.compile(Net())"),
        (
            "self.heat *= 0.9; return x * self.heat if self.heat > 0.7 else x",
            "torch.compile(Net())",
        ),
        ("self.heat *= 0.9; return torch.add(x, x, alpha=self.heat)", "torch.compile(Net())"),
        ("self.heat *= 0.9; print(); return x * self.heat", "torch.compile(Net())"),
    ],
)
def test_elsewhere_it_stays_a_recompilation(body, site, workspace):
    assert verdict(workspace, body, site) == ("warning", "recompile")


def test_a_release_that_has_mended_it_gives_no_error(workspace):
    assert verdict(workspace, SCALING, "torch.compile(Net())", "2.16") == ("warning", "recompile")


def test_results_from_another_machine_reach_tables_and_pages_of_a_bare_checkout(workspace):
    for folder in ("src", "rules", "tools", "docs"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(Path(packaging.__file__).parent, "src/packaging")
    rule = workspace.root / "rules/data_parallel"
    (rule / "measured.json").unlink(missing_ok=True)

    def row(name, outcome, digest=None):
        digest = digest or fingerprint(rule / f"witnesses/{name}.py")
        outcome = {"default": outcome, "fullgraph": outcome}
        return {"rule": "data-parallel", "witness": name, "sha256": digest, "outcome": outcome}

    rows = [
        row("compiled_replicas", "wrong-result"),
        row("compiled_replicas_mended", "clean"),
        row("compiled_replicas", "crash", digest="of an older text"),
    ]
    where = {"torch": "2.11.0+cu130", "device": "cuda:0", "backend": "inductor"}
    workspace.write("gpu.json", json.dumps({**where, "witnesses": rows}))
    command = [sys.executable, "-S", "tools/measure.py", "--load", "gpu.json"]
    subprocess.run(command, env={**os.environ, "PYTHONPATH": "src"}, check=True)
    page = (rule / "README.md").read_text()
    assert "wrong result on 2.11 |" in page
    assert "not measured except on 2.11" in page
    assert "| (n) | w | (n) |" in Path("docs/rules.md").read_text()
