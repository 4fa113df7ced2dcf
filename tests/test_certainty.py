"""How sure a finding is follows from the tests on the way to it, and only a sure one is an error."""

import json
import textwrap

import pytest

import dynamolint
from dynamolint.frontends.cli import main

SEVERITY = {"certain": "error", "conditional": "warning", "unlikely": "note"}
PROGRAM = """\
import os, torch, hub
from torch import nn
args = hub.parse()
class Loud(nn.Module):
    def forward(self, x):
        print(x)
class Quiet(nn.Module):
    def forward(self, x):
        return x
class Net(nn.Module):
    def __init__(self, setting=None, flag=False, rate=0.0):
        super().__init__()
        self.setting, self.flag, self.rate = setting, flag, rate
        self.debug, self.cache, self.memo, self.is_ready = False, None, {{}}, False
{made}
    def enable(self):
        self.debug = True
    def prepare(self):
        print("preparing")
        self.is_ready = True
    def forward(self, x, extra=None, verbose=False):
{body}
{use}
"""
CALLED = "torch.compile(Net(args.setting), fullgraph=True)(torch.ones(1))"
UNCALLED = "hub.serve(torch.compile(Net(), fullgraph=True))"
UNSEEN = "def run(net: Net):\n    torch.compile(net, fullgraph=True)(torch.ones(1))"
WARMED = "net = Net()\nif args.warm: net(torch.ones(1))\ntorch.compile(net, fullgraph=True)(1)"
FILLING = "if self.cache is None:\n    print(x)\n    self.cache = torch.ones(1)"


def check(workspace, body, use=CALLED, made=""):
    parts = {"body": textwrap.indent(body, " " * 8), "made": textwrap.indent(made, " " * 8)}
    workspace.write("main.py", PROGRAM.format(use=use, **parts))
    report = dynamolint.check(torch_version="2.13", select=["print-or-log"], scope="compiled")
    assert report.failures == ()
    (finding,) = report.findings
    assert finding.severity == SEVERITY[finding.certainty]
    return finding.certainty, *finding.conditions


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("print(x)", ("certain",)),
        ("if self.training: print(x)", ("certain", "`self.training`")),
        ("if x.sum() > 0: print(x)", ("certain", "`x.sum() > 0`")),
        ("for i in range(9):\n    if i % 2 == 0: print(x)", ("certain", "`i % 2 == 0`")),
        ("if self.setting: raise ValueError\nprint(x)", ("certain",)),
        (
            "if self.training or self.setting: print(x)",
            ("certain", "`self.training or self.setting`"),
        ),
        ("if self.setting: print(x)", ("conditional", "`self.setting`")),
        ("if x.shape[0] > 9: print(x)", ("conditional", "`x.shape[0] > 9`")),
        ("self.setting and print(x)", ("conditional", "`self.setting`")),
        ("if not self.setting: return x\nprint(x)", ("conditional", "`not self.setting` is false")),
        (
            "with hub.scope():\n    if self.setting: return x\nprint(x)",
            ("conditional", "`self.setting` is false"),
        ),
        (
            "for _ in range(9):\n    if self.setting: continue\n    print(x)",
            ("conditional", "`self.setting` is false"),
        ),
        ("for _ in range(9):\n    if self.setting: continue\nprint(x)", ("certain",)),
        ("match self.setting:\n    case 1: print(x)", ("conditional", "`case 1`")),
        ("try: hub.table[0]\nexcept KeyError: print(x)", ("conditional", "`KeyError` is raised")),
        ("if self.debug: print(x)", ("unlikely", "`self.debug`")),
        ("loud = self.debug and self.training\nif loud: print(x)", ("unlikely", "`loud`")),
        (
            "level = 0\nif self.debug: level = 2\nif level > 1: print(x)",
            ("unlikely", "`level > 1`"),
        ),
        (FILLING, ("certain", "`self.cache is None`")),
        ("if not self.is_ready: self.prepare()", ("certain", "`not self.is_ready`")),
    ],
)
def test_a_test_in_compiled_code(body, expected, workspace):
    assert check(workspace, body) == expected


@pytest.mark.parametrize(
    ("body", "use", "expected"),
    [
        ("if verbose: print(x)", UNCALLED, "unlikely"),
        ("if not verbose: print(x)", UNCALLED, "conditional"),
        ("if extra is not None: print(x)", UNCALLED, "conditional"),
        ("if self.flag: print(x)", UNSEEN, "unlikely"),
        ("if self.rate > 0: print(x)", UNSEEN, "unlikely"),
        ("if self.setting is not None: print(x)", UNSEEN, "unlikely"),
        ("if self.debug: print(x)", UNSEEN, "conditional"),
        ("if self.flag: print(x)", CALLED.replace("args.setting", "**args.all"), "conditional"),
        (FILLING, WARMED, "unlikely"),
        ("if not self.is_ready: self.prepare()", WARMED, "unlikely"),
        (
            "if 0 in self.memo: return self.memo[0]\nprint(x)\nself.memo[0] = torch.ones(1)",
            WARMED,
            "unlikely",
        ),
    ],
)
def test_defaults_and_caches(body, use, expected, workspace):
    assert check(workspace, body, use)[0] == expected


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (f"if args.fast:\n    {CALLED}", ("certain",)),
        (f"def run():\n    if not args.fast: return\n    {CALLED}\nrun()", ("certain",)),
        (
            "net = Net()\nif args.fast: net = torch.compile(net, fullgraph=True)\n"
            "if args.test: net(torch.ones(1))",
            ("conditional", "`args.test`"),
        ),
    ],
)
def test_the_switch_that_turns_compiling_on_is_no_condition(use, expected, workspace):
    assert check(workspace, "print(x)", use) == expected


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ("self.part = Loud() if setting else Quiet()", ("conditional", "`self.part` is `Loud`")),
        ("self.part = Loud() if setting else Loud()", ("certain",)),
        ("self.part = nn.Sequential(Quiet(), Loud())", ("certain",)),
    ],
)
def test_which_of_several_objects(made, expected, workspace):
    assert check(workspace, "self.part(x)", made=made) == expected


FLAG = "parser.add_argument('-v', '--be-loud', action='store_true')"
PARSED = "Net(parser.parse_args().be_loud)"


@pytest.mark.parametrize(
    ("declared", "built", "script", "expected"),
    [
        (FLAG, PARSED, "", "unlikely"),
        (FLAG, PARSED, "python main.py --be-louder  # --be-loud", "unlikely"),
        (FLAG, PARSED, "python main.py \\\n  --be-loud", "conditional"),
        (FLAG, "Net(parser.parse_known_args()[0].be_loud)", "", "unlikely"),
        (FLAG.replace("parser.", "parser.add_argument_group('a')."), PARSED, "", "unlikely"),
        (f"{FLAG}\nparser = argparse.ArgumentParser(parents=[parser])", PARSED, "", "unlikely"),
        (
            FLAG.replace("action", "dest='setting', action"),
            "Net(**vars(parser.parse_args()))",
            "",
            "unlikely",
        ),
        (FLAG.replace("action='store_true'", "type=bool, default=False"), PARSED, "", "unlikely"),
        (FLAG.replace("true", "false"), PARSED, "", "conditional"),
        (f"{FLAG}\nparser.set_defaults(be_loud=True)", PARSED, "", "conditional"),
        ("", "Net(tyro.cli(Options).be_loud)", "", "unlikely"),
        (
            "",
            "Net(HfArgumentParser(Options).parse_args_into_dataclasses()[0].be_loud)",
            "",
            "unlikely",
        ),
        ("", "Net(os.getenv('LOUD'))", "", "unlikely"),
        ("", "Net(os.environ.get('LOUD', 'No').lower() in ('1', 'yes'))", "", "unlikely"),
        ("", "Net(bool(int(os.getenv('LOUD', '0'))))", "", "unlikely"),
        ("", "Net(os.getenv('LOUD', '1') == '1')", "", "conditional"),
        ("", "Net(os.getenv('LOUD'))", "export LOUD=1", "conditional"),
        ("os.environ['LOUD'] = '1'", "Net(os.getenv('LOUD'))", "", "conditional"),
        ("", "Net(os.getenv('LOCAL_RANK'))", "", "conditional"),
    ],
)
def test_a_flag_that_nothing_sets_is_off(declared, built, script, expected, workspace):
    workspace.write("run.sh", script)
    use = (
        "import argparse, dataclasses, tyro\nfrom transformers import HfArgumentParser\n"
        "@dataclasses.dataclass\nclass Options:\n    be_loud: bool = False\n"
        f"parser = argparse.ArgumentParser()\n{declared}\n"
        f"torch.compile({built}, fullgraph=True)(torch.ones(1))"
    )
    assert check(workspace, "if self.setting: print(x)", use)[0] == expected


@pytest.mark.parametrize(
    ("default", "test", "expected"),
    [
        (0, "self.setting > 0", "unlikely"),
        (0, "self.setting", "unlikely"),
        (0, "self.setting == 0", "conditional"),
        (0, "self.setting + 1 > 0", "conditional"),
        (0.1, "self.setting > 0", "conditional"),
    ],
)
def test_so_is_a_number_that_is_zero(default, test, expected, workspace):
    use = (
        "import argparse\nparser = argparse.ArgumentParser()\n"
        f"parser.add_argument('--noise', type=float, default={default})\n"
        "torch.compile(Net(parser.parse_args().noise), fullgraph=True)(torch.ones(1))"
    )
    assert check(workspace, f"if {test}: print(x)", use)[0] == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("output_attentions", "unlikely"), ("use_experts", "conditional")]
)
def test_a_checkpoint_sets_anything_but_the_flags_of_one_call(name, expected, workspace):
    use = (
        "import transformers\nclass Loaded(transformers.PreTrainedModel):\n"
        "    forward = Net.forward\n"
        "torch.compile(Loaded.from_pretrained('a'), fullgraph=True)(torch.ones(1))"
    )
    assert check(workspace, f"if self.config.{name}: print(x)", use)[0] == expected


def test_a_flag_in_eager_code_chooses_what_the_program_does(workspace):
    use = (
        f"import argparse\nparser = argparse.ArgumentParser()\n{FLAG}\n"
        "net = torch.compile(Net(), fullgraph=True)\nif parser.parse_args().be_loud: net(1)"
    )
    assert check(workspace, "print(x)", use)[0] == "conditional"


def test_the_surest_way_decides_whatever_the_order(workspace):
    ways = ["if self.debug: Loud()(x)", "if self.training: Loud()(x)", "if self.setting: Loud()(x)"]
    for order in (ways, ways[::-1]):
        assert check(workspace, "\n".join(order)) == ("certain", "`self.training`")


def test_a_condition_in_third_party_code_makes_a_note(workspace):
    workspace.write("pyproject.toml", '[tool.dynamolint]\nsearch-paths = [".site"]')
    workspace.write(".site/vendor.py", "import os\ndef step(x):\n    if x is os.altsep: print(x)")
    workspace.write("main.py", "import torch, vendor\ntorch.compile(lambda x: vendor.step(x))(1)")
    (finding,) = dynamolint.check(torch_version="2.13").findings
    assert (finding.certainty, finding.severity) == ("conditional", "note")


@pytest.mark.parametrize("style", ["full", "concise", "json", "sarif", "github", "gitlab"])
def test_every_format_says_it(style, workspace, capsys):
    check(workspace, "if self.setting: print(x)")
    main(["--format", style, "--torch-version", "2.13"])
    shown = capsys.readouterr().out
    if style == "json":
        (finding,) = json.loads(shown)["findings"]
        assert (finding["certainty"], finding["conditions"]) == ("conditional", ["`self.setting`"])
    else:
        assert "is called in compiled code (conditional)" in shown


TRAINING = "if self.training: print(x)"
MODES = "net = Net()\nfast = torch.compile(net, fullgraph=True)\n"


@pytest.mark.parametrize(
    ("body", "use", "expected"),
    [
        (TRAINING, "fast.eval()(1)", "unlikely"),
        (TRAINING, "nn.Sequential(net).train(False)\nfast(1)", "unlikely"),
        ("if not self.training: print(x)", "net.eval()\nfast(1)", "certain"),
        (TRAINING, "net.eval()\nfast(1)\nnet.train()\nfast(1)", "certain"),
        (TRAINING, "net.eval()\nnn.Sequential(net).train()\nfast(1)", "certain"),
        (TRAINING, "if args.test: net.eval()\nfast(1)", "certain"),
        (TRAINING, "net.eval()\nhub.serve(fast)", "certain"),
        (TRAINING, "with torch.no_grad(): fast(1)", "conditional"),
        ("if not self.training: return\nprint(x)", "with torch.no_grad(): fast(1)", "conditional"),
        ("if not self.training: print(x)", "with torch.no_grad(): fast(1)", "certain"),
        (TRAINING, "net.train()\nwith torch.no_grad(): fast(1)", "certain"),
        (f"with torch.no_grad():\n    {TRAINING}", "fast(1)", "certain"),
    ],
)
def test_the_mode_of_a_module_counts(workspace, body, use, expected):
    assert check(workspace, body, MODES + use)[0] == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("not hasattr(torch.distributed._functional_collectives, 'all_gather_tensor')", "unlikely"),
        ("not (torch.distributed is not None and hasattr(torch.distributed, 'new'))", "unlikely"),
        ("not getattr(nn.functional, 'newer', None)", "unlikely"),
        ("hasattr(torch, 'rfft')", "conditional"),
        ("not hasattr(torch, 'npu')", "conditional"),
        ("not hasattr(nn.functional.gelu, 'weight')", "conditional"),
        ("not getattr(torch.backends.cudnn, 'benchmark', False)", "conditional"),
    ],
)
def test_a_fallback_for_a_name_that_torch_may_lack_is_unlikely(test, expected, workspace):
    assert check(workspace, f"if {test}: print(x)")[0] == expected


@pytest.mark.parametrize(
    "test",
    ["x.is_sparse", "x.layout == torch.sparse_csc", "x.layout != torch.strided", "is_sparse(x)"],
)
def test_a_tensor_is_usually_dense(workspace, test):
    workspace.write(
        "a.py",
        f"""\
        import torch

        def is_sparse(x):
            if x.layout in (torch.sparse_coo, torch.sparse_csr):
                return True
            return False

        @torch.compile
        def step(x: torch.Tensor):
            if {test}:
                return x.nonzero()
            return x.item()
        """,
    )
    found = workspace.json("--torch-version", "2.13")["findings"]
    assert [(one["line"], one["severity"]) for one in found] == [(11, "note"), (12, "warning")]


def test_an_update_of_what_is_there_is_no_lazy_set_up(workspace):
    workspace.write(
        "a.py",
        """\
        import torch

        class Loss(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.weight = torch.ones(2)

            def forward(self, x):
                if self.weight is not None and x.shape[0] != 1:
                    self.weight = self.weight.to(x)
                    return self.weight.min().item()

        torch.compile(Loss())(torch.ones(2))
        """,
    )
    assert [one["severity"] for one in workspace.json()["findings"]] == ["warning"]


@pytest.mark.parametrize(
    ("body", "mode", "severity"),
    [
        ("skip = torch.rand([]) < 0.1 if self.training else False; return x if skip else -x", "eval", "note"),
        ("skip = torch.rand([]) < 0.1 if self.training else False; return x if skip else -x", "train", "warning"),
        ("if self.kind == 'sparse' and len(x) < 9: self.kind, self.part = 'full', torch.nn.Linear(1, 1)", "eval", "warning"),
    ],
)  # fmt: skip
def test_a_stored_test_and_a_change_of_mode(workspace, body, mode, severity):
    workspace.write(
        "a.py",
        f"""\
        import sys, torch

        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.kind, self.part = sys.argv[1], torch.nn.ReLU()

            def forward(self, x):
                {body}

        torch.compile(Net().{mode}())(torch.ones(2))
        """.replace(": self.kind", ":\n                    self.kind"),
    )
    found = workspace.json("--torch-version", "2.13")["findings"]
    assert [one["severity"] for one in found] == [severity]
