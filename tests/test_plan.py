"""`dynamolint plan`: its verdicts, its steps, and what `--apply` writes."""

import json
import subprocess
import textwrap

import pytest

from conftest import PYTHON
from dynamolint.confirm.witness_runner import open_bench, run_witnesses
from dynamolint.engine import catalog
from dynamolint.engine.plan.options import MEASURED, OPTIONS
from dynamolint.frontends.cli import main

SCALARS = "torch._dynamo.config.capture_scalar_outputs = True"
SHAPES = "torch._dynamo.config.capture_dynamic_output_shape_ops = True"
SCALED = """\
import torch

def scaled(x: torch.Tensor):
    return x[: x.argmax().item()]
"""
NET = """\
import torch
from torch import nn

class Block(nn.Module):
    def __init__(self): super().__init__(); self.layer = nn.ReLU()
    def forward(self, x):
        return x + 1

class Net(nn.Module):
    def __init__(self, debug=True):
        super().__init__()
        self.debug = debug
        self.blocks = nn.ModuleList([Block() for _ in range(3)])

    def forward(self, x):
        if self.debug:
            open("log", "w")
        for block in self.blocks:
            x = block(x)
        return x
"""


@pytest.fixture
def plan(workspace, capsys):
    """Write some files, and return the plan as JSON."""

    def run(*flags, release="2.13", **files):
        for name, text in files.items():
            workspace.write(f"{name}.py", text)
        arguments = ["plan", "--format", "json", "--no-cache", "--torch-version", release, *flags]
        assert main(arguments) == 0
        return json.loads(capsys.readouterr().out)

    return run


def steps(site):
    return [
        (step["kind"], [f"{cure['code']}:{cure['line']}" for cure in step["cures"]])
        for step in site["steps"]
    ]


def program(body, options="", call="step(torch.ones(3))"):
    inside = textwrap.indent(textwrap.dedent(body), "    ")
    return (
        f"import torch\n\n@torch.compile({options})\ndef step(x: torch.Tensor):\n{inside}\n{call}\n"
    )


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (program("return x + 1"), "whole"),
        (program("return x.item()"), "breaks"),
        (program("return x.item()", "fullgraph=True"), "whole"),
        (program("return open('f')", "fullgraph=True"), "crashes"),
        (program("torch._dynamo.graph_break()"), "whole"),
        (program("return x.item()  # noqa: DYN202"), "unknown"),
        (program("return x + len(s)", call="for i in range(99):\n    s = str(i)\n    step(torch.ones(1))").replace("len(s)", "(s == 'a')"), "recompiles"),
        ("import torch, pickle\ntorch.compile(pickle.load(open('m', 'rb')))(1)\n", "unknown"),
        (NET + "torch.compile(Net(False))\n", "no-effect"),
        (NET + "c = torch.compile(Net(False))\nprint(isinstance(c, Net))\n", "wrong-result"),
    ],
)  # fmt: skip
def test_verdicts(plan, text, verdict):
    assert [site["verdict"] for site in plan(a=text)["sites"]] == [verdict]


def test_the_shape_of_the_json(plan):
    found = plan(
        model=SCALED, train="import torch, model\ntorch.compile(model.scaled)(torch.ones(2))\n"
    )
    assert (found["version"], found["torch"]) == (1, ["2.13"])
    (site,) = found["sites"]
    assert (site["path"], site["line"], site["target"]) == ("train.py", 2, "model.scaled")
    (step,) = site["steps"]
    assert (step["kind"], step["title"]) == ("option", f"set `{SCALARS}`")
    assert step["cures"] == [{"path": "model.py", "line": 4, "code": "DYN202"}]
    assert "GPU" in step["detail"]
    assert site["verdict_after"] == "whole"


def test_each_site_has_its_own_verdict_for_shared_code(plan):
    sites = "".join(
        f"torch.compile(scaled{options})(torch.ones(2))\n"
        for options in ("", ", fullgraph=True", ", mode='default'")
    )
    found = plan(a=SCALED + sites)["sites"]
    assert [site["verdict"] for site in found] == ["breaks", "whole", "breaks"]


def test_a_flag_is_written_once_for_the_sites_of_one_function(plan, workspace):
    sites = "torch.compile(scaled)(torch.ones(2))\n" * 2
    assert {site["verdict"] for site in plan("--apply", a=SCALED + sites)["sites"]} == {"whole"}
    assert (workspace.root / "a.py").read_text() == f"{SCALED}{SCALARS}\n{sites}"


def test_no_option_that_brings_a_guard_on_data(plan):
    body = "rows = x.nonzero()\nif rows.shape[0] == 0:\n    open('f')\nreturn rows"
    (site,) = plan(a=program(body))["sites"]
    assert {kind for kind, _ in steps(site)} == {"edit"}
    assert not any("capture_" in step["title"] for step in site["steps"])
    assert "DYN207 at a.py:6" in site["declined"][0]["reason"]


def test_no_flag_that_harms_another_site(plan, workspace):
    guarded = (
        "def other(x: torch.Tensor):\n    for _ in range(len(x.nonzero())):\n        x = x + 1\n"
    )
    text = program("return x.nonzero()") + guarded + "torch.compile(other)(torch.ones(2))\n"
    first, _ = plan("--apply", a=text)["sites"]
    assert (workspace.root / "a.py").read_text() == text
    assert "fullgraph=True" in first["steps"][0]["title"]
    assert not first["steps"][0]["automatic"]


def test_no_capture_is_written_where_its_effect_cannot_be_followed(plan):
    text = "import other\nlayer = other.Layer()\n" + program("return layer(x.nonzero())")
    (site,) = plan("--apply", a=text)["sites"]
    assert (SHAPES in site["steps"][0]["title"], site["steps"][0]["automatic"]) == (True, False)


@pytest.mark.parametrize(
    ("result", "is_offered"),
    [("rows.squeeze()", False), ("rows.cumsum(0)", False), ("rows.cumsum(1)", True), ("x.nonzero().squeeze()", True)],
)  # fmt: skip
def test_no_capture_whose_backward_may_crash(plan, result, is_offered):
    (site,) = plan(a=program(f"rows = x[x > 0]\nreturn {result}"))["sites"]
    assert (site["steps"][0]["kind"] == "option", not site["declined"]) == (is_offered, is_offered)


@pytest.mark.parametrize(
    ("layer", "mode", "verdict"),
    [("GRU", "enable_grad", "whole"), ("LSTM", "no_grad", "whole"), ("LSTM", "enable_grad", "breaks")],
)  # fmt: skip
def test_allow_rnn_only_where_it_works(plan, layer, mode, verdict):
    text = f"""\
    import torch
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.{layer}(2, 2)
        def forward(self, x):
            return self.layer(x)[0]
    with torch.{mode}():
        torch.compile(Net())(torch.ones(3, 2))
    """
    assert plan("--apply", a=text)["sites"][0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "before"),
    [("test_a", ""), ("a", f"import torch\n{SHAPES.replace('True', 'False')}\n")],
)
def test_no_flag_is_written_into_a_test_or_over_a_choice(plan, workspace, name, before):
    text = before + program("return x.nonzero()")
    plan("--apply", **{name: text})
    assert (workspace.root / f"{name}.py").read_text() == text


def test_no_option_on_a_release_where_it_was_seen_to_fail(plan):
    (site,) = plan(a=SCALED + "torch.compile(scaled)(torch.ones(2))\n", release=">=2.7")["sites"]
    assert steps(site) == [("edit", ["DYN202:4"])]
    assert "not known to work on torch 2.7" in site["declined"][0]["reason"]


def test_a_break_that_only_moves_is_not_cured(plan):
    body = "y = x[: x.argmax().item()]\nwhile x.sum().item() > 1:\n    x = x / 2\nreturn y"
    (site,) = plan(a=program(body))["sites"]
    assert steps(site) == [("option", ["DYN202:5"]), ("edit", ["DYN202:6"])]


def test_options_then_fixes_then_edits_by_harm(plan):
    body = """\
    open('f')
    for i in range(2):
        __import__('time').sleep(1) or open('g').read() or torch.manual_seed(0)
    import logging
    logging.info('a')
    return x.nonzero()"""
    (site,) = plan(a=program(body))["sites"]
    kinds = [kind for kind, _ in steps(site)]
    assert kinds == sorted(kinds, key=["option", "fix", "edit"].index)
    assert kinds[:2] == ["option", "fix"]
    assert "back to eager" in site["steps"][2]["detail"]


def test_the_smallest_function_to_exclude(plan):
    helper = "def dump(x):\n    open('a')\n    open('b')\ndef outer(x):\n    dump(x)\n"
    (site,) = plan(a=helper + program("outer(x)"))["sites"]
    assert all("exclude `dump`" in step["detail"] for step in site["steps"])


def test_a_switch_and_the_blocks_are_offered_but_never_written(plan, workspace):
    train = (
        "import torch\nfrom model import Net\n\nnet = torch.compile(Net())\nnet(torch.ones(1))\n"
    )
    (site,) = plan("--apply", model=NET, train=train)["sites"]
    assert [step["title"] for step in site["steps"] if step["kind"] == "option"] == [
        "pass `debug=False` to `Net`",
        "compile the repeated blocks in place of the whole: "
        "`for block in model.blocks: block.compile()`",
    ]
    assert (workspace.root / "train.py").read_text() == train


def test_blocks_are_no_cure_for_a_fault_inside_them(plan):
    model = NET.replace("return x + 1", "return open('b')").replace("debug=True", "debug=False")
    (site,) = plan(a=model + "torch.compile(Net())(torch.ones(1))\n")["sites"]
    assert steps(site) == [("edit", ["DYN302:7"])]


def test_dynamic(plan, workspace):
    calls = "for n in range(2, 99):\n    step(torch.ones(n))"
    (site,) = plan("--apply", a=program("return x + 1", "dynamic=False", calls))["sites"]
    assert site["verdict"] == "whole"
    assert "@torch.compile(dynamic=None)" in (workspace.root / "a.py").read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import torch as th\n# why\nth.compile(scaled)(1)\n", f"import torch as th\n{SCALARS.replace('torch', 'th')}\n# why\nth.compile(scaled)(1)\n"),
        ("from torch import compile\ncompile(scaled)(1)\n", f"from torch import compile\nimport torch\n{SCALARS}\ncompile(scaled)(1)\n"),
        ("import torch\nif 0: pass\nelif torch.compile(scaled)(1): pass\n", f"import torch\n{SCALARS}\nif 0: pass\nelif torch.compile(scaled)(1): pass\n"),
        ("import torch\nfor _ in 'ab':\n\ttorch.compile(scaled)(1)\n", f"import torch\n{SCALARS}\nfor _ in 'ab':\n\ttorch.compile(scaled)(1)\n"),
        ("import torch\nclass A:\n  @torch.compile\n  def f(self): scaled(1)\n", f"import torch\n{SCALARS}\nclass A:\n  @torch.compile\n  def f(self): scaled(1)\n"),
        ("def f():\n  'doc'\n  import torch\n  torch.compile(scaled)(1)\n", f"def f():\n  'doc'\n  import torch\n  {SCALARS}\n  torch.compile(scaled)(1)\n"),
        ("import torch; torch.compile(scaled)(1)\n", None),
        ("import torch\ndef f(): return torch.compile(scaled)(1)\n", f"import torch\n{SCALARS}\ndef f(): return torch.compile(scaled)(1)\n"),
        ("from torch import compile\ntorch = 3\ncompile(scaled)(1)\n", None),
    ],
)  # fmt: skip
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_where_a_flag_is_written(plan, workspace, before, after, line_end):
    def saved(text):
        text = f"\ufefffrom model import scaled, x  # é\n{text}".replace("(1)", "(x)")
        return text.replace("\n", line_end).encode()

    (site,) = plan("--apply", model=SCALED + "x = torch.ones(2)\n", a=saved(before))["sites"]
    assert (workspace.root / "a.py").read_bytes() == saved(after or before)
    if after is None:
        assert [step["automatic"] for step in site["steps"] if SCALARS in step["title"]] == [False]


def test_only_the_named_files_are_written(plan, workspace):
    train = "import torch, model\ntorch.compile(model.scaled)(torch.ones(2))\n"
    (site,) = plan("--apply", "model.py", model=SCALED, train=train)["sites"]
    assert (workspace.root / "train.py").read_text() == train
    assert (site["steps"][0]["kind"], site["steps"][0]["automatic"]) == ("option", False)


def test_a_verdict_is_not_bettered_by_looking_away(plan, workspace):
    workspace.write("a.py", program("return open('f')"))
    (site,) = plan("--select", "DYN2")["sites"]
    assert (site["verdict"], site["steps"]) == ("breaks", [])


def test_a_library_without_a_site(plan):
    found = plan(model=NET.replace("return x + 1", "return x.nonzero()"))
    assert found["sites"] == []
    assert found["other_steps"][0]["title"] == f"set `{SHAPES}`"


def test_an_entry_point_speaks_for_its_site(plan, workspace):
    workspace.write("pyproject.toml", '[tool.dynamolint]\nentry-points = ["model.scaled"]\n')
    train = "import torch, pickle\ntorch.compile(pickle.load(open('m', 'rb')))(1)\n"
    (site,) = plan(model=SCALED, train=train)["sites"]
    assert (site["path"], site["verdict"], site["target"]) == ("train.py", "breaks", "model.scaled")


def test_a_notebook_gets_its_option_by_hand(plan, workspace):
    source = SCALED + "torch.compile(scaled)(torch.ones(2))"
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}
    text = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    workspace.write("a.ipynb", text)
    (site,) = plan("--apply")["sites"]
    assert (site["cell"], site["steps"][0]["kind"]) == (1, "option")
    assert (workspace.root / "a.ipynb").read_text() == text


def test_text_and_diff(workspace):
    text = program("return x.nonzero()")
    path = workspace.write("a.py", text)
    shown = workspace.run("plan", "--torch-version", "2.13")
    assert shown.returncode == 0
    assert shown.stdout.startswith("a.py:3 a.step: breaks, and after --apply whole\n")
    assert "cures DYN204 at a.py:5" in shown.stdout
    diff = workspace.run("plan", "--diff", "--torch-version", "2.13")
    assert (diff.returncode, f"+{SHAPES}\n" in diff.stdout, path.read_text()) == (0, True, text)


@pytest.mark.parametrize(
    "flags", [["--apply", "--diff"], ["--format", "sarif"], ["--diff", "--format", "json"], ["-"]]
)
def test_flags_that_make_no_sense(workspace, capsys, flags):
    assert main(["plan", *flags]) == 2
    assert capsys.readouterr().err.startswith("dynamolint: ")


def test_every_option_is_measured_for_each_of_its_forms():
    table = json.loads(MEASURED.read_text())
    assert table.keys() == {option.name for option in OPTIONS}
    for option in OPTIONS:
        forms = {f"{rule}/{one}" for rule, names in option.witnesses.items() for one in names}
        assert table[option.name].keys() == forms
        assert any("clean" in row.values() for row in table[option.name].values())
        newest = str(catalog.measured_releases()[-1])
        assert all(newest in row for row in table[option.name].values())


def test_applied_plans_make_one_graph_on_real_torch(plan, workspace):
    bodies = {
        "shapes": "return x[x > 0].unique().sum() + x.nonzero().sum()",
        "scalars": "return torch.zeros(x.argmax().item() + 1) + x.max().item()",
        "printing": "print('x', x)\nimport warnings\nwarnings.warn('a')\nreturn x + 1",
    }
    call = "def main(device):\n    return step(torch.arange(-1.0, 3.0))"
    files = {name: program(body, call=call) for name, body in bodies.items()}
    bench = open_bench(PYTHON, "cpu")
    sites = plan("--apply", release=str(bench.release), **files)["sites"]
    assert [site["verdict"] for site in sites] == ["whole"] * 3
    results = run_witnesses(bench, [workspace.root / f"{name}.py" for name in files])
    assert [result.outcome.default for result in results] == ["clean"] * 3
    # The runner has imported Dynamo, and a user's program may not have.
    assert subprocess.run([PYTHON, "shapes.py"], check=False).returncode == 0
