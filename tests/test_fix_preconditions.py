"""A fix holds for every caller, and is borne out by an analysis of its result."""

import pytest

import dynamolint
from dynamolint.frontends.cli import main

PRELUDE = "import functools, math, sys\nimport numpy as np\nimport torch\nfrom torch import nn\n"
CHOICE = """
def scale(x, s{default}):
    return x * 2 if s > 0 else x * 3
@torch.compile
def step(x):
    return scale(x, x.sum())
def main():
    step(torch.ones(2))
    {more}
"""
STEP = "@torch.compile\ndef step(x, q):\n    {}\ndef main():\n    return step({}, [1, 2])\n"
TWICE = """
@torch.compile
def step(x, s):
    return x * 2 if s > 0 else x * 3
class Options(NamedTuple):
    x: torch.Tensor
    s: float
    def rate(self):
        return 0.5
def main(x):
    step(x, x.sum())
    {}
"""
GATE = """
class Gate(nn.Module):
    def forward(self, x, s):
        return x * 2 if s > 0 else x * 3
def main(x):
    return torch.compile(Gate())(x, x.sum())
"""
GUARD = STEP.format("if x.any():\n        raise {}", "torch.ones(2)")
KEPT = STEP.format("return x * 2 if x.any() else x", "torch.ones(2)")
NET = """
class Net(nn.Module):
    def forward(self, x):
        return x + 1
    def twice(self, x):
        return self(self(x))
    def direct(self, x):
        return self.forward(x)
    def describe(self):
        return "net"
def main(x, given):
    {}
"""


def choice(more="pass", default=""):
    return CHOICE.format(more=more, default=default)


def step(body, given="torch.ones(2)"):
    return STEP.format(body, given)


def net(*lines):
    return NET.format("\n    ".join(lines))


SAFE = [
    choice(),
    choice("scale(torch.zeros(3), s=torch.tensor(1.0))", default="=1.0"),
    choice("scale(torch.arange(3), torch.ones(1, 1))"),
    step("y = x * 2\n    y[y < 0] += 360\n    return y", "torch.ones(1).expand(2)"),
]
UNSAFE = [
    TWICE.format("step(x, Options(x, 0.5).x)"),
    TWICE.format("step(*[x, x])"),
    GATE + "class Other(Gate):\n    def forward(self, x, s): pass\nOther()(1, 2)",
    GUARD.format("ValueError()") + "try:\n    main()\nexcept KeyError:\n    pass",
    KEPT + "y = main()\nprint(y is None)",
    choice("step(load())"),
    choice("return getattr(sys.modules[__name__], 'scale')"),
    choice("scale(torch.ones(2), torch.ones(1, device='cuda'))"),
    choice().replace("step(torch.ones(2))", "pass"),
    choice().replace("def scale", "@wrapped\ndef scale"),
    step("return x * 2 if x.any() else x * 3", "torch.ones(2, dtype=kind)"),
    step("print(f'{x.shape} {len(q)}', x.max().item(), *x.shape, file=sys.stderr)"),
    step("return x * x[0].item()"),
    "def main(x):\n    return torch.vmap(torch.compile(lambda x: x.sin()))(x)",
    net("model = torch.compile(Net())", "return model.twice(x)"),
    net("model = Net()", "model = torch.compile(model)", "return model(x), isinstance(model, Net)"),
]
NONE = [
    *(
        TWICE.format(call)
        for call in (
            *("step(x, Options(x, 0.5).s)", "step(x, Options(x, x).rate())", "step(*(x, 0.5))"),
            *("step(x, dict(s=0.5)['s'])", "step(x, {'s': 0.5}.get('s'))", "step(x, **{'s': 1})"),
            *("functools.partial(step, s=0.5)(x)", "list(map(step, [x], [0.5]))"),
            "for s in {'s': 0.5}.values():\n        step(x, s)",
            "q = [x]\n    q.append(0.5)\n    step(x, q[1])",
        )
    ),
    GATE + "class Heir(Gate):\n    pass\nHeir()(torch.ones(2), 0.5)",
    GATE + "class Heir(Gate):\n    def forward(self, x):\n        return super().forward(x, 0.5)",
    GATE + "def run(gate, x):\n    return gate(x, 0.5)\nrun(Gate(), torch.ones(2))",
    *(KEPT + use for use in ("y = main()\ny += 1", "main() is q", "torch.relu_(main())")),
    GUARD.format("KeyError()") + "try:\n    main()\nexcept LookupError:\n    pass",
    GUARD.format("Own()") + "try:\n    main()\nexcept ValueError:\n    pass",
    GUARD.format("KeyError()") + "with suppress(KeyError):\n    main()",
    GUARD.format("StopIteration"),
    net("model = torch.compile(Net())", "return count(model), isinstance(model, Net)")
    + "def count(model):\n    return len(list(model.parameters()))",
    step("try:\n        return x * 2 if x > 0 else x * 3\n    except RuntimeError:\n        pass"),
    step("print(Shown())") + "class Shown:\n    def __repr__(self): return count()",
    step("print(seen[0])") + "seen = defaultdict(int)",
    "def main(x):\n    return torch.vmap(torch.compile(lambda x: x * np.random.rand()))(x)",
    step("return x * math.exp(x.sum())", "torch.ones(12).half()"),
    step("assert x.max().item() < 300", "torch.ones(2, dtype=torch.uint8)"),
    step("return x.sum() if np.prod(a=x.shape) > 1 else x"),
    step("print(x)") + "with redirect_stdout(log):\n    main()",
    step("rest = iter(q)\n    print(1 in rest)"),
    "def main(x):\n    y = torch.vmap(torch.compile(torch.sin))(x)\n"
    "    y[0].backward()\n    y[1].backward()",
    net("model = torch.compile(Net())", 'return f"{Net().load_state_dict(model.state_dict())}"'),
    *(
        choice(f"scale(torch.ones(2), {s})")
        for s in ("0.5", "len(sys.argv)", "np.pi * 2", "load()")
    ),
    *(
        choice(f"scale({x}, torch.ones(1))")
        for x in ("np.ones(2)", "2", "torch.ones(2) > 0", "[1]")
    ),
    choice("scale(torch.ones(2))", default="=1.0"),
    choice("list(map(scale, [1], [2]))"),
    choice("other = scale\n    other(1, 2)"),
    choice("for s in (1, 2):\n        scale(torch.ones(2), s)"),
    choice("s = torch.ones(1)\n    while s:\n        scale(torch.ones(2), s)\n        s = 0"),
    step("m = x > 0\n    return m * 2 if x.sum() > 0 else -m"),
    step("return x * 2 if 0 < x.sum() < torch.rand(()) else x * 3"),
    step("return x * 2 if x.any() else x * 0.5", "torch.arange(2)"),
    step("if x.any():\n        x = x * 2\n    x.add_(1)"),
    step("x[x < 0] += 1", "torch.ones(1).expand(2)"),
    step("x[x < 0] += 0.5", "torch.arange(2)"),
    step("x[x < 0] += 1", "torch.eye(2).to_sparse()"),
    step("a = np.ones(2)\n    a[a < 0] += 1"),
    step("s = x[0]\n    y = x * s.item()\n    s.add_(1)\n    return y"),
    step("return x * np.prod(x.shape).item()"),
    step("n = np.prod([0.5, 3])\n    return x * float(n)"),
    *(step(f"print({what})") for what in ("q.pop()", "x.add_(1)", "next(q)", "torch.rand(1)")),
    *(step(f"print({what})") for what in ("*iter(q)", "list(map(str, q))", "x, file=q")),
    step("if x.any():\n        raise KeyError()") + "try:\n    main()\nexcept KeyError:\n    pass",
    "def main(x):\n    y = torch.vmap(torch.compile(torch.sin))(x)\n    y.backward(x, retain_graph=True)",
    net("model = torch.compile(Net())", "return model.direct(x)"),
    net("model = torch.compile(Net())", "return isinstance(model, Net)"),
    net("model = torch.compile(Net())", "return model(x), isinstance(model, Net), given._orig_mod"),
    net(
        "slow = Net()",
        "fast = torch.compile(slow)",
        "return fast(x) - slow(x), isinstance(fast, Net)",
    ),
    net(
        "slow = model = Net()",
        "model = torch.compile(model)",
        "return model(x), isinstance(model, Net)",
    ),
]


def fix_of(program, workspace):
    workspace.write("main.py", PRELUDE + program)
    report = dynamolint.check(torch_version="2.13", jobs=1)
    assert report.failures == ()
    return report.findings[0].fix


@pytest.mark.parametrize("program", SAFE)
def test_a_fix_is_safe_where_every_caller_is_shown_to_suit_it(program, workspace):
    assert fix_of(program, workspace).safe


@pytest.mark.parametrize("program", UNSAFE)
def test_a_fix_is_unsafe_where_it_assumes_or_changes_something(program, workspace):
    assert fix_of(program, workspace).safe is False


@pytest.mark.parametrize("program", NONE)
def test_no_fix_is_offered_where_the_source_speaks_against_it(program, workspace):
    assert fix_of(program, workspace) is None


@pytest.mark.parametrize(
    "caller",
    [
        "from main import scale\nscale(1, 2)",
        "from main import scale as resize\nresize(1, 2)",
        "from main import *\nscale(1, 2)",
        "import main\nmain.scale(1, 2)",
    ],
)
def test_a_new_caller_in_another_file_withdraws_a_cached_fix(caller, workspace):
    workspace.write("other.py", "def scale(): pass\nscale()\n")
    workspace.write("later.py", "")
    assert fix_of(choice(), workspace).safe
    workspace.write("later.py", caller)
    assert fix_of(choice(), workspace) is None


def test_the_callers_of_a_module_count_too(workspace):
    loss = "class Loss(nn.Module):\n    def forward(self, step, base: torch.Tensor):\n"
    loss += "        return base * 0.1 if step < 100 else base * 1.0\n"
    assert "from every caller" in fix_of(loss, workspace).title
    assert fix_of(loss + "loss = Loss().cuda()\nloss(5, torch.ones(2))\n", workspace) is None


def test_a_chained_comparison_is_a_finding_wherever_it_stands(workspace):
    workspace.write("main.py", PRELUDE + step("return torch.where(0 < x.sum() < 5, x, -x)"))
    assert [finding.code for finding in dynamolint.check().findings] == ["DYN201"]


def test_a_fix_that_raises_a_finding_elsewhere_is_dropped_and_the_others_are_kept(
    workspace, capsys
):
    workspace.write("rows.py", "def row(x):\n    print(x)\n    return x.sin()\n")
    program = """
def plain(x):
    return x.cos()
def main(x):
    first = torch.vmap(torch.compile(rows.row))(x)
    return first, torch.vmap(torch.compile(plain))(x)
"""
    path = workspace.write("main.py", f"{PRELUDE}import rows\n{program}")
    flags = ["--fix", "--unsafe-fixes", "--torch-version", "2.13", "--format", "full", "main.py"]
    assert main(flags) == 1
    printed = capsys.readouterr()
    assert "torch.vmap(torch.compile(rows.row))" in path.read_text()
    assert "torch.compile(torch.vmap(plain))" in path.read_text()
    assert "applied 1 rewrite in 1 file, and not 1 that" in printed.err
    assert "--fix" not in printed.out
