"""What a library works out from known values, the walk works out too. Python itself is the judge."""

import textwrap

import pytest

from environments import USER, causes, check

SET_UP = """\
import collections.abc, dataclasses, functools, inspect, itertools, math, os, re, types

class Config:
    kind = "plain"
    def __init__(self, layers=3, **others):
        self.layers = layers
        self.names = ["full"] * layers
        self.extra = others.pop("extra", None)
        for key, value in others.items():
            setattr(self, key, value)
    def reset(self):
        self.layers = 0

@dataclasses.dataclass
class Base:
    width: int = 4
    def __post_init__(self, **others):
        self.others = others

class Derived(Base):
    def __init__(self, depth):
        super().__init__(width=depth * 2)

class classproperty(property):
    def __get__(self, instance, cls):
        return self.fget(cls)

class Named:
    @classproperty
    def title(cls):
        return cls.__name__.lower()

class Interface(collections.abc.Mapping):
    table = {"sdpa": 1, "flex": 2}
    def __getitem__(self, key):
        return self.table[key]
    def __iter__(self):
        return iter(self.table)
    def __len__(self):
        return len(self.table)

def target(x, flag=False, *, scale=2, **rest):
    return x

@functools.wraps(target)
def wrapped(*args, **kwargs):
    return target(*args, **kwargs)

def first_even(numbers):
    for number in numbers:
        if number % 2 == 0:
            found = number
            break
    else:
        found = None
    return found

def is_given(options):
    absent = object()
    return options.get("a", absent) is not absent

LOSSES = {"ForMaskedLM": 1, "ForCausalLM": 2}
"""
NET = """
import torch
class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.holds = bool({})
    def forward(self, x):
        if self.holds:
            return x.item()
        return x.tolist()
"""
TESTS = [
    "Config().layers == 3",
    "Config(layers=5).layers == 3",
    "Config(rope='yarn').rope == 'yarn'",
    "getattr(Config(), 'window', None)",
    "getattr(Config(window=8), 'window', None)",
    "hasattr(Config(extra=1), 'window')",
    "'window' in Config().__dict__",
    "Config().kind == 'plain'",
    "len(Config(4).names) == 4",
    "'sliding' in Config(200).names",
    "set(Config().names) == {'full'}",
    "len(set(['a', 'b', 'a'])) == 2",
    "Derived(3).width == 6",
    "'width' in {f.name for f in dataclasses.fields(Base)}",
    "'depth' in Base.__dataclass_fields__",
    "dataclasses.fields(Base)[0].default is dataclasses.MISSING",
    "issubclass(Derived, Base)",
    "issubclass(Base, Config)",
    "Named().title == 'named'",
    "Interface().get('flex', 0) == 2",
    "Interface().get('eager', 0) == 2",
    "'eager' in Interface()",
    "'flag' in target.__code__.co_varnames",
    "target.__code__.co_varnames.index('flag') == 1",
    "'scale' in inspect.signature(wrapped).parameters",
    "inspect.signature(target).parameters['scale'].kind == inspect.Parameter.KEYWORD_ONLY",
    "inspect.signature(target).parameters['flag'].default",
    "first_even([1, 4, 6]) == 4",
    "first_even([1, 3]) is None",
    "is_given({'a': None})",
    "is_given({})",
    "next(n for n in (1, 2, 3) if n > 1) == 2",
    "LOSSES[re.findall(f\"({'|'.join(LOSSES)})\", 'NetForCausalLM')[0]] == 2",
    "re.split(r'(\\d.*)', 'k3')[1] == '3'",
    "'Batch_Norm-2'.replace('_', '').lower().split('-')[0] == 'batchnorm'",
    "'decoder_layers'[len('decoder') + 1:] == 'layers'",
    "int('12') // 2 ** 2 == 3",
    "max(1, math.ceil(2.5)) == 3",
    "(Config is None) ^ (Base is not None)",
    "tuple(itertools.repeat(3, 2)) == (3, 3)",
    "[i for i, _ in enumerate(range(5), 1)][::-1][0] == 5",
    "isinstance(Config, tuple)",
    "isinstance(Config, type)",
    "isinstance(3, collections.abc.Iterable)",
    "isinstance(functools.partial(target), functools.partial)",
    "isinstance(target, types.FunctionType)",
    "functools.partial(target, flag=True).keywords['flag']",
    "os.getenv('ZOO_DEBUGGING', '0') == '1'",
]


@pytest.fixture
def found(workspace, env):
    def run(library, program=USER):
        env.install("zoo", {"zoo/__init__.py": library})
        workspace.write("main.py", program)
        return check()

    return run


@pytest.mark.parametrize("test", TESTS)
def test_only_the_branch_that_python_takes_is_reported(test, found):
    namespace = {"__name__": __name__}
    exec(SET_UP, namespace)
    library = SET_UP + NET.replace("{}", test)
    line = library.count("\n") - bool(eval(test, namespace))
    report = found(library)
    assert causes(report) == [("main.py", 4, "zoo/__init__.py", line)]
    assert report.findings[0].certainty == "certain"
    assert report.unchecked == ()


@pytest.mark.parametrize(
    ("test", "program"),
    [
        ("os.getenv('ZOO_DEBUGGING')", "import os; os.environ['ZOO_DEBUGGING'] = '1'\n" + USER),
        ("getattr(Config(**eval('{}')), 'window', None)", USER),
        ("Config(layers=int(input())).layers == 3", USER),
        ("first_even([int(input()), 4]) == 4", USER),
    ],
)
def test_what_is_not_known_leaves_both_branches_as_notes(test, program, found):
    report = found(SET_UP + NET.replace("{}", test), program)
    assert [(one.severity, one.certainty) for one in report.findings] == [
        ("note", "conditional")
    ] * 2


STACK = """\
import torch
from torch import nn

class Loud(nn.Module):
    def forward(self, x):
        return x * x.item()

class Net(nn.Module):
    def __init__(self, depth, is_loud):
        super().__init__()
        self.layers = nn.ModuleList()
        for index in range(depth):
            self.layers.append(nn.ReLU())
            if is_loud and index % 2:
                self.layers.append(Loud())
    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x
"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("1, True", []),
        ("4, True", ["certain"]),
        ("40, True", ["certain"]),
        ("40, False", []),
        ("40, bool(input())", ["conditional"]),
    ],
)
def test_each_layer_of_a_stack_has_its_turn(arguments, expected, found):
    report = found(STACK, USER.replace("Net()", f"Net({arguments})"))
    assert [one.certainty for one in report.findings] == expected


def library_with(body):
    header = "import torch\nclass Net(torch.nn.Module):\n"
    return header + textwrap.indent(textwrap.dedent(body), "    ")


def test_state_that_forward_changes_is_not_relied_on(found):
    report = found(
        library_with("""
        def __init__(self):
            super().__init__()
            self.is_warm = False
        def warm_up(self):
            self.is_warm = True
        def forward(self, x):
            if self.is_warm:
                return x.item()
            self.warm_up()
        """)
    )
    assert [one.code for one in report.findings] == ["DYN202"]


@pytest.mark.parametrize(("mode", "count"), [("no_grad", 0), ("enable_grad", 1)])
def test_the_gradient_mode_decides(mode, count, found):
    library = library_with("def forward(self, x):\n    return torch.is_grad_enabled() and x.item()")
    report = found(library, USER.replace("torch.compile(", f"with torch.{mode}(): torch.compile("))
    assert [one.certainty for one in report.findings] == ["certain"] * count


def test_a_batch_holds_inputs_and_no_flags(found):
    library = library_with("""
        def forward(self, x, mask=None, verbose: bool | None = None, **kwargs):
            if verbose or kwargs.get("debug"):
                print(x)
            if mask is not None:
                x.item()
        """)
    report = found(library, USER.replace("torch.ones(1)", "torch.ones(1), **eval('{}')"))
    assert [(one.code, one.certainty) for one in report.findings] == [("DYN202", "conditional")]


def test_a_break_that_the_library_asks_for_is_reported(found):
    library = library_with("""
        @(getattr(torch.compiler, "disable", None) or (lambda method: method))
        def inner(self, x):
            return x
        def forward(self, x):
            return self.inner(x)
        """)
    assert [(one.code, one.severity) for one in found(library).findings] == [("DYN315", "warning")]


def test_an_unknown_part_is_named_by_its_place_in_the_library(found):
    library = library_with("""
        def __init__(self):
            super().__init__()
            self.part = eval("None")
        def forward(self, x):
            return self.part(x)
        """)
    (item,) = found(library).unchecked
    assert item.reason == "what the library calls at `zoo/__init__.py:8` is not known"
