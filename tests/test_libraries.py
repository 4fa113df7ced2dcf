"""A cause in a library is reported at the user's line, with what can be done from there."""

import json

import pytest

from environments import NET, USER, Venv, causes, check

TWICE = NET.replace("return x * x.max().item()", "x = x * x.max().item()\n        return x.item()")
SWITCHED = """\
import torch
from torch import nn

class Config:
    def __init__(self, **given):
        self.clip, self.limit, self.kind = given["clip"], given["limit"], given["kind"]

class Net(nn.Module):
    def __init__(self, config, loud=False):
        super().__init__()
        self.config = config
        self.loud = loud
        self.clips = config.clip

    def forward(self, x, mask=None, bias=None, check=False):
        if {}:
            return x.item()
        return x
"""
SWITCHING = """\
import torch, zoo
net = zoo.Net(zoo.Config(clip=True, limit=3, kind="slow"), loud=True)
torch.compile(net)(torch.ones(1), mask=torch.ones(1), check=True)
"""
DEPTH = 12


@pytest.fixture
def use(workspace, env):
    """Install a library, and write the program that uses it."""

    def write(library, program=USER):
        env.install("zoo", {"zoo/__init__.py": "from .nets import *\n", "zoo/nets.py": library})
        workspace.write("main.py", program)

    return write


@pytest.fixture
def deep(use):
    steps = (f"def step{n}(x):\n    return step{n + 1}(x)\n" for n in range(DEPTH))
    last = f"def step{DEPTH}(x):\n    return x.item()\n"
    use(NET.replace("x.max().item()", "step0(x)") + "".join(steps) + last)


def accept_all(workspace):
    assert workspace.run("--baseline", "known", "--write-baseline").returncode == 0
    return (workspace.root / "known").read_text().splitlines()[1:]


def beyond_baseline(workspace, *arguments):
    report = workspace.json("--baseline", "known", *arguments)
    return [finding["trace"][-1]["line"] for finding in report["findings"]], report["notices"]


def test_it_stands_at_the_last_line_of_the_project(use):
    program = """\
        import torch, zoo
        class Mine(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.net = zoo.Net()
            def forward(self, x):
                return self.net(x)
        torch.compile(Mine())(torch.ones(1))
    """
    use(NET, program)
    (finding,) = check().findings
    assert (finding.path, finding.line, finding.fix) == ("main.py", 7, None)
    steps = [(step.path, step.line) for step in finding.trace]
    assert steps == [("main.py", 8), ("main.py", 7), ("zoo/nets.py", 7)]


def test_search_paths_are_reported_in_the_same_way(workspace):
    workspace.write("third/party/zoo/__init__.py", NET)
    workspace.write("main.py", USER)
    workspace.write("setup.cfg", "[dynamolint]\nsearch-paths = third/party\n")
    assert causes(check()) == [("main.py", 4, "zoo/__init__.py", 7)]


def test_two_causes_are_two_findings(use, workspace):
    use(TWICE)
    report = check()
    assert causes(report) == [("main.py", 4, "zoo/nets.py", line) for line in (7, 8)]
    assert len({finding.fingerprint for finding in report.findings}) == 2
    first, second, *_ = workspace.run("--format", "concise").stdout.splitlines()
    assert ("at zoo/nets.py:7" in first, "at zoo/nets.py:8" in second) == (True, True)


def test_two_routes_to_one_cause_are_one_finding(use):
    helper = "def top(x):\n    return x.item()\n"
    use(NET.replace("x * x.max().item()", "top(x) + top(x.max())") + helper)
    assert causes(check()) == [("main.py", 4, "zoo/nets.py", 9)]


def test_one_comment_suppresses_all_causes(use):
    use(TWICE, USER.rstrip() + "  # noqa: DYN202\n")
    report = check()
    assert (report.findings, report.hidden.suppressed) == ((), 2)


@pytest.mark.parametrize("form", ["full", "concise", "json", "github", "gitlab"])
def test_paths_start_at_the_package(form, use, workspace):
    use(NET)
    shown = workspace.run("--format", form).stdout
    assert ("zoo/nets.py" in shown, "site-packages" in shown) == (True, False)


def test_sarif_leads_to_the_file_itself(use, workspace, env):
    use(NET)
    (run,) = json.loads(workspace.run("--format", "sarif").stdout)["runs"]
    (result,) = run["results"]
    last = result["codeFlows"][0]["threadFlows"][0]["locations"][-1]["location"]
    file = last["physicalLocation"]["artifactLocation"]["uri"]
    assert workspace.root / file == env.site / "zoo/nets.py"
    assert last["message"]["text"] == "Net.forward (zoo/nets.py:7)"


@pytest.mark.usefixtures("deep")
def test_a_long_chain_is_cut_for_people_and_whole_in_json(workspace):
    (finding,) = workspace.json()["findings"]
    names = [f"step{n}" for n in range(DEPTH + 1)]
    assert [step["name"] for step in finding["trace"]] == ["torch.compile", "Net.forward", *names]
    assert not [key for key in (*finding, *finding["trace"][-1]) if key.startswith("_")]
    for form in ("full", "github"):
        shown = " ".join(workspace.run("--format", form).stdout.split())
        assert [name for name in names if f"{name} (" in shown] == [names[0], *names[-3:]]
        assert "-> (9 more) ->" in shown


@pytest.mark.parametrize(
    ("test", "advice"),
    [
        ("mask is not None", "leave out `mask`"),
        ("bias is None", "pass `bias`"),
        ("check", "pass `check=False`"),
        ("self.training and check", "pass `check=False`"),
        ("self.loud", "turn the constructor's `loud` off"),
        ("self.config.clip", "turn the config's `clip` off"),
        ("self.clips", "turn the config's `clip` off"),
        ("getattr(self.config, 'clip', False)", "turn the config's `clip` off"),
        ("self.config.limit is not None", "set the config's `limit` to `None`"),
        (
            "self.config.kind == 'slow'",
            "change the config's `kind` so that `self.config.kind == 'slow'` is false",
        ),
        ("check or self.loud", None),
        ("x is not None", None),
    ],
)
def test_the_help_names_what_avoids_the_branch(test, advice, use):
    use(SWITCHED.format(test), SWITCHING)
    (finding,) = check().findings
    start = f"to avoid this branch of `zoo`, {advice};" if advice else "the cause is in `zoo`"
    assert finding.help.startswith(start)


def test_the_help_sees_past_an_early_return(use):
    library = SWITCHED.format("mask is None").replace("x.item()", "x")
    use(library.removesuffix("\n") + ".item()\n", SWITCHING)
    (finding,) = check().findings
    assert "leave out `mask`" in finding.help


@pytest.mark.parametrize(
    ("call", "advice"),
    [("mask", "leave out `mask`"), ("mask=mask", "leave out `mask`"), ("x > 0", "the cause is in")],
)
def test_the_help_names_only_an_argument_that_gets_there(call, advice, use):
    inner = "def inner(x, mask):\n    if mask is not None:\n        return x.item()\n"
    library = SWITCHED.format("x is not None").replace("x.item()", f"inner(x, {call})")
    use(library + inner, SWITCHING)
    (finding,) = check().findings
    assert advice in finding.help


@pytest.mark.parametrize(("value", "is_named"), [("x > 0", False), ("mask.bool()", True)])
def test_the_help_names_no_argument_that_was_replaced(value, is_named, use):
    library = SWITCHED.replace("if {}", f"mask = {value}\n        if mask is not None")
    use(library, SWITCHING)
    (finding,) = check().findings
    assert ("leave out `mask`" in finding.help) is is_named


def test_under_fullgraph_the_help_offers_no_other_break(use):
    use(NET.replace("return x * x.max().item()", "print(x)"))
    assert "torch.compiler.disable" in check().findings[0].help
    use(
        NET.replace("return x * x.max().item()", "print(x)"),
        USER.replace("Net()", "Net(), fullgraph=True"),
    )
    (finding,) = check().findings
    assert (finding.severity, "disable" in finding.help) == ("error", False)
    assert "drop `fullgraph=True`" in finding.help


def test_a_wrapper_that_eager_code_of_a_library_misuses(use):
    library = NET.replace(".item()", "") + "def size(stack):\n    return len(stack)\n"
    use(library, "import torch, zoo\nzoo.size(torch.compile(torch.nn.Sequential(zoo.Net())))\n")
    report = check(torch_version="2.7")
    assert causes(report) == [("main.py", 2, "zoo/nets.py", 9)]
    assert report.findings[0].help == "give `zoo` the original module, and not the compiled one"


def test_a_baseline_outlasts_an_upgrade_and_a_move_but_accepts_no_new_cause(use, workspace):
    use(TWICE)
    assert len(accept_all(workspace)) == 2
    moved = Venv(workspace.root / "elsewhere")
    upgraded = "\n\n" + TWICE.replace(
        "return x.item()", "x = x * x.min().item()\n        return x.item()"
    )
    moved.install("zoo", {"zoo/__init__.py": "from .nets import *\n", "zoo/nets.py": upgraded})
    assert beyond_baseline(workspace, "--environment", "elsewhere") == ([10], [])


@pytest.mark.parametrize("entry", ["1\nmain.py DYN202 {}", "2\nmain.py DYN202 {} warning"])
def test_an_entry_that_names_only_the_line_accepts_all_its_causes(entry, use, workspace):
    use(TWICE)
    workspace.write("known", f"# dynamolint baseline, format {entry.format('fd1e9c3c3a529d80')}\n")
    lines, notices = beyond_baseline(workspace)
    assert (lines, [notice for notice in notices if "format 1" not in notice]) == ([], [])
    assert len(accept_all(workspace)) == 2
    assert beyond_baseline(workspace) == ([], [])
