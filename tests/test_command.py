import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dynamolint
from conftest import PLAIN_FAULT, copy_checkout, places

EXAMPLE = Path(__file__).parent.parent / "examples/captioner"
RULES = EXAMPLE.parent.parent / "rules"


def test_full_format_shows_the_line_the_chain_and_the_help(workspace):
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True)
    done = workspace.run("--torch-version", "2.7", "--select", "DYN101")
    assert done.returncode == 1
    assert done.stdout.splitlines()[:7] == [
        "layers.py:12:9: warning DYN101 attribute `lengths` is set on a tensor in compiled code",
        "  12 |         pooled.lengths = mask.sum(1)",
        "     |         ^^^^^^^^^^^^^^",
        "  effect: graph break on torch 2.0-2.7",
        "  compiled at train.py:7 -> Captioner.forward (model.py:14) -> Pool.forward",
        "  help: keep `lengths` in a variable, or return it beside the tensor",
        "  confirm: dynamolint confirm DYN101",
    ]


def test_json_has_the_promised_keys_and_equals_the_python_report(workspace):
    workspace.write("app/step.py", PLAIN_FAULT)
    printed = workspace.json("./app", "--torch-version", "2.13")
    assert printed == dynamolint.check("app", torch_version="2.13").to_json()
    assert printed["entries"] == [
        {"path": "app/step.py", "line": 4, "target": "step.step", "fullgraph": False}
    ]
    top = {"version": 1, "torch": ["2.13"], "scope": "compiled", "files": 1}
    assert printed.items() >= top.items()
    assert printed["hidden"] == {"other_releases": 0, "suppressed": 0, "baseline": 0}
    (finding,) = printed["findings"]
    assert (
        finding.items()
        >= {
            "code": "DYN202",
            "rule": "tensor-to-number",
            "path": "app/step.py",
            "line": 6,
            "column": 16,
            "end_line": 6,
            "end_column": 30,
            "assumed": False,
            "severity": "warning",
            "effect": "graph-break",
            "effects": {"2.13": "graph-break"},
            "explain": "dynamolint explain DYN202",
            "confirm": "dynamolint confirm DYN202",
        }.items()
    )
    assert finding["trace"][0] == {"path": "app/step.py", "line": 4, "name": "torch.compile"}


@pytest.mark.parametrize(
    "witness",
    [
        "tensor_attribute_assignment/witnesses/value_on_input.py",
        "dict_subclass_setattr/witnesses/defined_write.py",
        "hook_closure/witnesses/closed_over_state.py",
        "transform_around_compiled/witnesses/around.py",
    ],
)
def test_founding_faults_fail_a_run_without_flags(witness, workspace):
    workspace.write("main.py", (RULES / witness).read_bytes())
    assert workspace.run().returncode == 1


@pytest.mark.parametrize(("level", "status"), [("error", 0), ("warning", 1), ("never", 0)])
def test_fail_on(level, status, workspace):
    workspace.write("main.py", PLAIN_FAULT)
    assert workspace.run("check", "--fail-on", level).returncode == status


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["mian.py"], "`main.py`"),
        (["entires"], "`entries`"),
        (["--select", "DYN1010"], "did you mean `DYN1"),
        (["--ignore", "hook-closures"], "`hook-closure`"),
        (["--torch-version", "1.13"], "`2.0`"),
        (["--torch-version", "instaled"], "`installed`"),
        (["--scope", "module"], "`modules`"),
        (["--format", "jsn"], "`json`"),
        (["--selct", "DYN1"], "`--select`"),
        (["explain", "tensor-conditon"], "`tensor-condition`"),
        (["--jobs", "0"], "above 0"),
        (["--output", "main.py/report"], "cannot write"),
    ],
)
def test_bad_arguments_exit_2_with_the_nearest_choice(arguments, hint, workspace):
    workspace.write("main.py", PLAIN_FAULT)
    done = workspace.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert hint in done.stderr
    assert "Traceback" not in done.stderr


def test_standard_input_replaces_the_file_on_disk(workspace):
    workspace.write("train.py", "import torch, model\ntorch.compile(model.step)(torch.ones(1))\n")
    workspace.write("model.py", "def step(x):\n    return x\n")
    edited = "def step(x):\n    print(x)\n"
    report = workspace.json("-", "--stdin-filename", "model.py", input=edited)
    assert [(f["path"], f["code"]) for f in report["findings"]] == [("model.py", "DYN301")]


def test_entries_draws_what_each_site_reaches(workspace):
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True)
    workspace.write("serve.py", "import torch, hub\nmodel = torch.compile(hub.load())\n")
    assert workspace.run("entries").stdout.splitlines() == [
        "serve.py:2: not resolved; name it under `entry-points`",
        "train.py:7: model.Captioner.forward",
        "  Captioner.forward  model.py:12",
        "    Pool.forward  layers.py:8",
        "2 compile sites in 4 files",
    ]


def test_rules_and_explain(workspace):
    assert "DYN103 hook-closure" in workspace.run("rules").stdout
    page = workspace.run("explain", "hook-closure").stdout
    assert page.startswith("# DYN103 hook-closure")
    assert "<!--" not in page
    assert page == workspace.run("explain", "dyn103").stdout


def on_terminal(arguments, **environment):
    main, side = pty.openpty()
    command = [sys.executable, "-m", "dynamolint", *arguments]
    with subprocess.Popen(command, stdout=side, env={**os.environ, "TERM": "xterm", **environment}):
        os.close(side)
        return os.read(main, 10_000).decode()


def test_colour_only_on_a_terminal_that_wants_it(workspace):
    workspace.write("main.py", PLAIN_FAULT)
    assert "\x1b[" in on_terminal([])
    assert "\x1b[" not in on_terminal([], NO_COLOR="1")
    assert "\x1b[" not in workspace.run().stdout


def test_control_characters_never_reach_the_terminal(workspace):
    workspace.write("main.py", PLAIN_FAULT.replace("item()", "item()  # \x1b[2J\x07"))
    printed = workspace.run().stdout
    assert "item()" in printed
    assert "\x1b" not in printed
    assert "\x07" not in printed


def test_checking_imports_neither_torch_nor_the_checked_code(workspace):
    workspace.write("main.py", PLAIN_FAULT + "open('ran', 'w')\n")
    script = (
        "import sys, dynamolint; assert dynamolint.check().findings; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
    assert not (workspace.root / "ran").exists()


def test_wheel_works_outside_the_checkout(workspace, tmp_path_factory):
    source, site = copy_checkout(tmp_path_factory.mktemp("source")), tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source]
    subprocess.run(install, check=True, capture_output=True)
    shutil.copytree(EXAMPLE, workspace.root, dirs_exist_ok=True)
    script = "import dynamolint.rules, dynamolint as d; print(d.rules.__file__, d.check().files)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env={"PYTHONPATH": site}, text=True
    )
    assert printed.split() == [str(site / "dynamolint/rules/__init__.py"), "3"]
    shipped = {
        path.relative_to(site / "dynamolint/rules")
        for path in site.glob("dynamolint/rules/*/**/*.*")
    }
    written = {path.relative_to(RULES) for path in RULES.glob("*/**/*.*") if path.suffix != ".pyc"}
    assert written <= shipped
    page = {path.suffix for path in site.glob("dynamolint/output/page/page.*")}
    assert page == {".html", ".css", ".js"}


@pytest.mark.parametrize(
    "user",
    [
        "from lib import shrink\nact = shrink",
        "from lib import renamed as other\nact = other",
        "import lib\nact = lib.core.shrink",
        "from lib.middle import *\nact = TABLE['a']",
        "from lib.middle import wrap\ndef act(x):\n    return wrap(x)",
    ],
)
def test_a_named_helper_has_the_findings_of_the_modules_that_reach_it(user, workspace):
    workspace.write("lib/core.py", "def shrink(x):\n    return x / x.max().item()\n")
    workspace.write("lib/__init__.py", "from .core import shrink, shrink as renamed\n")
    middle = "TABLE = {'a': shrink}\ndef inner(x):\n    return shrink(x)\ndef wrap(x):\n    return inner(x)"
    workspace.write("lib/middle.py", f"from . import shrink\n{middle}\n")
    net = "class Net(torch.nn.Module):\n    def forward(self, x):\n        return act(x)\n"
    workspace.write("net.py", f"import torch\n{user}\n{net}")
    assert places(dynamolint.check("lib/core.py")) == [("lib/core.py", 2, 16, "DYN202")]
