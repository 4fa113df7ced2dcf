"""Every claim is a measurement: the witnesses against real torch, and against their rules."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import dynamolint
from conftest import Workspace
from dynamolint.confirm.witness_runner import DEFAULT_TIMEOUT, open_bench
from dynamolint.confirm.witnesses import trials
from dynamolint.engine.catalog import all_rules, measured_releases, resolve
from dynamolint.engine.measurements import INDUCTOR_ON_CPU, TWIN_SUFFIX, gpus_needed

ROOT = Path(__file__).parent.parent
RULES = [rule for rule in all_rules().values() if rule.programs]
WITNESSES = [(rule, path) for rule in RULES for path in rule.witnesses]
NAMES = [f"{rule.code}-{path.stem}" for rule, path in WITNESSES]
SHARES = 2


def disagreements(bench, rules, jobs=1):
    done = list(trials(bench, rules, DEFAULT_TIMEOUT, jobs=jobs))
    assert len(done) == sum(len(rule.programs) for rule in rules)
    return [(t.rule.code, *t[1:]) for t in done if t.status not in ("agrees", "skipped")]


@pytest.mark.long
@pytest.mark.parametrize("share", range(SHARES))
def test_witnesses_do_what_the_tables_say(share, monkeypatch):
    monkeypatch.setenv("CI", "true")  # which must not reach torch, where it changes DYN705
    assert disagreements(open_bench(sys.executable, "cpu"), RULES[share::SHARES]) == []


@pytest.mark.long
def test_inductor_does_what_the_tables_say(monkeypatch):
    """These two show that its cache of graphs is on, and that its random numbers are eager's."""
    monkeypatch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "0")  # vector code is slow to probe and compile
    bench = open_bench(sys.executable, "cpu", "inductor")
    assert disagreements(bench, resolve(["python-counter", "bypassed-cache"])) == []


@pytest.mark.gpu
def test_witnesses_on_a_gpu():
    assert disagreements(open_bench(sys.executable, "cuda"), RULES, jobs=None) == []


@pytest.mark.parametrize(("rule", "witness"), WITNESSES, ids=NAMES)
def test_rule_flags_the_witness_where_it_harms_and_never_the_twin(
    rule, witness, workspace: Workspace
):
    workspace.write("witness.py", witness.read_bytes())
    if "IS_LIBRARY = True" in witness.read_text():
        workspace.write("pyproject.toml", '[tool.dynamolint]\nsearch-paths = [".site"]')
        workspace.write(".site/library.py", witness.read_bytes())
        workspace.write("witness.py", "import library, torch\ntorch.compile(library.step)(1)")
    workspace.write("twin.py", witness.with_stem(witness.stem + TWIN_SUFFIX).read_bytes())
    report = dynamolint.check(torch_version="all", select=[rule.code], jobs=1)
    is_strict = "fullgraph=True" in witness.read_text()
    harmed = {
        str(release)
        for release in measured_releases()
        if rule.measurements.harm(witness.stem, release, fullgraph=is_strict, inductor=True)
    }
    flagged = {release for f in report.findings if f.path == "witness.py" for release in f.effects}
    assert harmed
    assert harmed <= flagged
    # What harms a twin is a form of its own, and is over by 2.7.
    recent = dynamolint.check("twin.py", torch_version=">=2.7", jobs=1)
    assert [finding.message for finding in recent.findings] == []
    for finding in report.findings:
        assert re.fullmatch(r"[^A-Z].*[^.]|(Dynamo|Python).*[^.]", finding.message)
        assert finding.help


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_tables_cover_the_present_witnesses_on_every_release(rule):
    for program in rule.programs:
        if gpus_needed(program):
            assert program.stem.removesuffix(TWIN_SUFFIX) in rule.measurements.reported
        else:
            assert all(rule.measurements.is_current(program, r) for r in measured_releases())
            assert rule.measurements.is_current(program, measured_releases()[-1], INDUCTOR_ON_CPU)


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_rule_imports_only_the_api(rule):
    code = "".join(path.read_text() for path in rule.folder.glob("*.py"))
    assert set(re.findall(r"^(?:from|import) (dynamolint\S*)", code, re.M)) == {"dynamolint.api"}
    assert rule.folder.name == rule.name.replace("-", "_")


def test_generated_docs_are_fresh():
    command = [sys.executable, ROOT / "tools/generate_docs.py", "--check"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
