"""What could not be followed is said, once for each cause, and the help clears it."""

import json
from pathlib import Path

import pytest

import dynamolint
from dynamolint.analysis import policy
from dynamolint.frontends.cli import main

PRELUDE = "import torch, hub, vendor\nfrom torch import nn\n"
FAULTY = "class {}(nn.Module):\n    def forward(self, x):\n        return x.item()\n"
LOUD = "class {}(nn.Module):\n    def forward(self, x):\n        print(x)\n"
HOLDER = """\
class Net(nn.Module):
    def __init__(self, part):
        super().__init__()
        {}
    def forward(self, x):
        {}
torch.compile(Net(hub.table[0]))(torch.ones(1))
"""
VENDOR = "from torch import nn\n" + FAULTY.format("Backbone")


def check(workspace, program, settings=""):
    workspace.write("pyproject.toml", f"[tool.dynamolint]\n{settings}")
    workspace.write("main.py", PRELUDE + program)
    report = dynamolint.check(torch_version="2.13", jobs=1)
    assert report.failures == ()
    return report


def test_an_unresolved_site_is_cleared_by_an_annotation_or_an_entry_point(workspace):
    program = FAULTY.format("Net") + "net{} = hub.load()\ntorch.compile(net)(torch.ones(1))\n"
    (item,) = check(workspace, program.format("")).unchecked
    assert (item.path, item.line, "entry-points" in item.help) == ("main.py", 7, True)
    for report in (
        check(workspace, program.format(": Net")),
        check(workspace, program.format(""), 'entry-points = ["main.Net"]'),
    ):
        assert (report.unchecked, report.findings[0].severity) == ((), "warning")


def test_an_entry_point_is_traced_with_the_options_of_the_site_that_imports_it(workspace):
    workspace.write("nets.py", PRELUDE + LOUD.format("Net"))
    workspace.write("other.py", PRELUDE + "torch.compile(hub.other())(1)\n")
    program = "import nets\ntorch.compile(hub.one(), fullgraph=True)(1)\n"
    report = check(workspace, program, 'entry-points = ["nets.Net"]')
    assert [item.path for item in report.unchecked] == ["other.py"]
    assert [(f.severity, f.assumed) for f in report.findings] == [("error", False)]
    report = check(workspace, program, 'entry-points = [{name = "nets.Net", fullgraph = false}]')
    assert [f.severity for f in report.findings] == ["warning"]


def test_an_entry_point_stands_for_several_sites_and_gets_their_flags(workspace):
    program = FAULTY.format("Net") + "torch._dynamo.config.capture_scalar_outputs = True\n"
    program += "torch.compile(hub.one())(1)\ntorch.compile(hub.other())(1)\n"
    report = check(workspace, program, 'entry-points = ["main.Net"]')
    assert (report.unchecked, report.findings) == ((), ())


def test_a_stock_model_needs_no_stand_in_and_is_cleared_by_its_search_path(workspace):
    workspace.write(".site/vendor.py", VENDOR)
    program = LOUD.format("Metric") + "torch.compile(vendor.Backbone())(torch.ones(1))\n"
    report = check(workspace, program)
    (item,) = report.unchecked
    assert ("`vendor.Backbone`" in item.reason, "search-paths" in item.help) == (True, True)
    assert report.findings == ()
    assert check(workspace, program, 'search-paths = [".site"]').unchecked == ()


def test_a_stock_model_of_timm_is_cleared_by_its_search_path(workspace):
    maker = "from ._registry import register_model\n@register_model\ndef tiny(**rest):\n"
    workspace.write(".site/timm/__init__.py", "from .models import create_model\n")
    workspace.write(".site/timm/models/__init__.py", "")
    workspace.write(".site/timm/models/nets.py", f"{VENDOR}{maker}    return Backbone()\n")
    program = "import timm\ntorch.compile(timm.create_model('tiny'))(torch.ones(1))\n"
    assert ["search-paths" in item.help for item in check(workspace, program).unchecked] == [True]
    report = check(workspace, program, 'search-paths = [".site"]')
    assert (report.unchecked, len(report.findings)) == ((), 1)


@pytest.mark.parametrize(
    ("maker", "files"), [("hub.load()", ["near.py"]), ("torch.load('a')", ["far.py", "near.py"])]
)
def test_only_what_could_reach_a_site_is_assumed(maker, files, workspace):
    for name in ("near.py", "far.py", "tests/doubles.py"):
        workspace.write(name, PRELUDE + LOUD.format("Net"))
    report = check(workspace, f"import near\ntorch.compile({maker})(1)\n")
    assert [(f.path, f.severity) for f in report.findings] == [(file, "note") for file in files]


def test_a_folder_of_a_project_that_compiles_is_no_library(workspace):
    workspace.write("tools/setup.cfg", "[flake8]\n")
    workspace.write("tools/smooth.py", PRELUDE + LOUD.format("Smoother"))
    assert check(workspace, "torch.compile(nn.ReLU())(1)\n").findings == ()
    assert len(check(workspace, "").findings) == 1


@pytest.mark.parametrize(
    "call",
    [
        "torch.export.export(Net(), ())",
        "from torch.export import export_for_training as trace; trace(Net(), ())",
        "import torch._inductor as aoti; aoti.aoti_compile_and_package(hub.program)",
        "torch._export.aot_compile(Net(), ())",
    ],
)
def test_an_export_is_listed_until_a_strict_entry_point_stands_for_it(call, workspace):
    program = LOUD.format("Net") + f"{call}\nhub.export(1)\ntorch.export.load('a')\n"
    (item,) = check(workspace, program).unchecked
    assert (item.line, "fullgraph = true" in item.help) == (6, True)
    settings = 'entry-points = [{name = "main.Net", fullgraph = true}]'
    assert check(workspace, program, settings).unchecked == ()


def test_the_unknown_parts_of_a_class_are_one_item_and_a_callback_is_none(workspace):
    parts = "self.a, self.b, self.act = part, hub.table[2], hub.table[1] or torch.relu"
    program = HOLDER.format(parts, "return self.act(self.b(self.a(x)))")
    (item,) = check(workspace, program).unchecked
    assert [name in item.reason for name in ("`self.a`", "`self.b`", "act")] == [True, True, False]


@pytest.mark.parametrize(
    "program",
    [
        HOLDER.format("self.body = vendor.Backbone()", "return self.body(self.body(x))"),
        HOLDER.format("self.body = vendor.Backbone().eval()", "return self.body.forward(x)"),
        HOLDER.format("self.all = nn.Sequential(vendor.Backbone())", "return self.all(x)"),
        "class Own(vendor.Backbone):\n    def forward(self, x):\n        return super().forward(x)\n"
        "torch.compile(Own())(torch.ones(1))\n",
    ],
)
def test_a_module_of_another_package_is_cleared_by_its_search_path(program, workspace):
    workspace.write(".site/vendor.py", VENDOR)
    (item,) = check(workspace, program).unchecked
    assert ("`vendor.Backbone`" in item.reason, "search-paths" in item.help) == (True, True)
    report = check(workspace, program, 'search-paths = [".site"]')
    assert (report.unchecked, len(report.findings)) == ((), 1)


def test_an_unknown_part_is_one_item_and_is_cleared_by_an_annotation(workspace):
    program = FAULTY.format("Part") + HOLDER.format(
        "self.part{} = part", "x = self.part(x)\n        return self.part(x)"
    )
    (item,) = check(workspace, program.format("")).unchecked
    assert (item.line, "`self.part`" in item.reason) == (11, True)
    report = check(workspace, program.format(": Part"))
    assert (report.unchecked, len(report.findings)) == ((), 1)


@pytest.mark.parametrize(
    "body",
    [
        "return self.body(x).relu().sum(-1)",
        "return part.get('a').mean() + vendor.scale(x).flatten()",
        "return torch.distributions.Normal(x, 1).log_prob(x)",
    ],
)
def test_methods_of_unknown_values_are_no_gap(body, workspace):
    program = HOLDER.format("self.body = nn.Linear(1, 1)", f"part = x\n        {body}")
    assert check(workspace, program).unchecked == ()


def test_what_an_inherited_factory_makes_names_no_package(workspace):
    program = "class Part(hub.Mixin): ...\n"
    program += HOLDER.format("self.part = Part.load()", "return self.part(x)")
    assert ["`self.part`" in item.reason for item in check(workspace, program).unchecked] == [True]


def test_a_table_of_more_models_than_are_followed_says_so(workspace):
    names = [f"Net{number}" for number in range(60)]
    program = "".join(map(FAULTY.format, names))
    program += f"torch.compile([{', '.join(names)}][hub.index]())(torch.ones(1))\n"
    report = check(workspace, program)
    assert 0 < len(report.findings) < 60
    assert ["more objects than are followed" in item.reason for item in report.unchecked] == [True]
    assert check(workspace, program, 'entry-points = ["main.Net59"]').unchecked == ()


def test_calls_that_nest_too_deep_say_so(workspace):
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(x)\n" for n in range(210))
    program = f"{chain}def f210(x):\n    return x.item()\ntorch.compile(f0)(1)\n"
    (item,) = check(workspace, program).unchecked
    assert "nest deeper" in item.reason
    named = item.help.split("`")[1]
    assert check(workspace, program, f'entry-points = ["main.{named}"]').unchecked == ()


def test_the_summary_the_formats_and_the_exit_status(workspace, capsys):
    def run(*flags):
        return main(["--jobs", "1", *flags]), capsys.readouterr().out

    workspace.write("main.py", PRELUDE + "torch.compile(nn.ReLU())(torch.ones(1))\n")
    assert json.loads(run("--format", "json")[1])["unchecked"] == []
    assert run("--fail-on-unchecked")[0] == 0
    workspace.write("main.py", PRELUDE + "torch.compile(hub.load())(torch.ones(1))\n")
    status, printed = run()
    assert (status, "No findings" in printed, "not checked: main.py:3: " in printed) == (
        0,
        False,
        True,
    )
    (item,) = json.loads(run("--format", "json")[1])["unchecked"]
    assert list(item) == ["path", "line", "reason", "help"]
    assert all(item["reason"] in run("--format", name)[1] for name in ("github", "sarif"))
    assert run("--fail-on-unchecked", "--fail-on", "never")[0] == 1
    workspace.write("setup.cfg", "[dynamolint]\nfail-on-unchecked = true\n")
    assert run()[0] == 1


def test_what_a_function_gives_that_was_too_distant_is_cleared_by_an_annotation(workspace):
    chain = "".join(f"def step{n}(): return step{n + 1}()\n" for n in range(5))
    program = FAULTY.format("Loud") + chain + "def step5(){}: return Loud()\n"
    holder = HOLDER.format("self.body = step0()", "return self.body(x)")
    (item,) = check(workspace, program.format("") + holder).unchecked
    assert "`step5`" in item.reason
    assert "annotate the result of `step5`" in item.help
    report = check(workspace, program.format(" -> Loud") + holder)
    assert (report.unchecked, report.findings[0].line) == ((), 5)


def test_a_site_behind_a_function_that_was_not_followed_names_it(workspace, monkeypatch):
    monkeypatch.setattr("dynamolint.analysis.policy.EAGER_DISTANCE", 1)
    program = FAULTY.format("Net") + "def inner(){}: return Net()\ndef outer(): return inner()\n"
    program += "torch.compile(outer())(torch.ones(1))\n"
    (item,) = check(workspace, program.format("")).unchecked
    assert "annotate the result of `inner`" in item.help
    assert check(workspace, program.format(" -> Net")).unchecked == ()


def test_a_function_that_is_walked_too_often_is_listed(workspace, monkeypatch):
    calls = "".join(f"    x = scale(x, {n})\n" for n in range(4))
    program = "def scale(x, n): return x.item() if n == 3 else x\n@torch.compile\ndef run(x):\n"
    monkeypatch.setattr("dynamolint.analysis.policy.TRACED_WALKS", 3)
    (item,) = check(workspace, program + calls).unchecked
    assert (item.line, "`scale` is called in more" in item.reason) == (9, True)
    assert check(workspace, program + calls, 'entry-points = ["main.scale"]').unchecked == ()


@pytest.mark.parametrize(
    "made", ["self.part = getattr(nn, part)()", "self.part = getattr(nn.functional, part)"]
)
def test_one_of_torchs_own_layers_that_is_picked_by_name_is_not_listed(workspace, made):
    assert not check(workspace, HOLDER.format(made, "return self.part(x)")).unchecked


@pytest.mark.parametrize(("callers", "is_cut"), [(1, False), (12, True)])
def test_a_costly_call_that_loops_reach_too_often_is_listed(callers, is_cut, workspace):
    body = "".join(f"        x = x + {n}\n" for n in range(120))
    workspace.write(
        "main.py",
        "import torch\nclass Net(torch.nn.Module):\n    def forward(self, x, top):\n"
        f"        self.seen.append(x)\n{body}        return x.item()\n"
        "net = Net()\nnet.seen = []\nfast = torch.compile(net)\n"
        "def run(batches, top):\n    for x in batches:\n        fast(torch.ones(1), top)\n"
        + "".join(f"run(input(), {top})\n" for top in range(callers)),
    )
    report = dynamolint.check(torch_version="2.13")
    assert "DYN202" in {finding.code for finding in report.findings}
    expected = ["`Net` is called in more different ways than are followed"] * is_cut
    assert [item.reason for item in report.unchecked] == expected


def test_the_manual_names_every_limit_that_can_change_a_finding():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text()
    missing = {name for name in vars(policy) if name.isupper() and f"`{name}`" not in page}
    assert missing == {"SUMMARIES_KEPT", "COPIES_OF_A_STATEMENT", "MAKER"}
