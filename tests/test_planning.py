"""Which units become roots."""

import pytest

from dynamolint.analysis import policy
from dynamolint.analysis.planning.planner import Planner
from dynamolint.analysis.syntax import indexing
from dynamolint.engine.cache import Cache
from dynamolint.engine.survey import Surveyor
from dynamolint.project.project import load_projects

STEP = "import torch\n@torch.compile\ndef step(x):\n    return x\n"
SCRIPT = "if __name__ == '__main__':\n    main()\n"


@pytest.fixture
def project_of(tmp_path):
    def load(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        return load_projects([tmp_path], {}, uses_cache=False, fallback_root=tmp_path)[0]

    return load


def roots_of(project, cache=None):
    cache = cache or Cache(project, is_on_disk=False)
    outlines = {path: cache.outline(path) for path in project.modules}
    plan = Planner(project, outlines, cache.text, cache.index).plan()
    return [f"{root.path.stem}.{root.name}" for wave in plan.waves for root in wave]


@pytest.mark.parametrize(
    "other",
    [
        "import lib\nfrom unrelated import step\ndef main(): step()",
        "from lib import step\ndef main(step): step()",
        "import lib\ndef main(optimizer): optimizer.step()",
        "from lib import step\ndef main(): return 'step'  # step()",
        "import re as patterns\ndef main(): patterns.compile('a')",
        "from re import compile\ndef main(): compile('a')",
        "from tools.compile import helper\ndef main(): helper()",
    ],
)
def test_a_namesake_is_no_caller(project_of, other):
    project = project_of(lib=STEP, unrelated="def step(): pass", other=other)
    assert roots_of(project) == ["lib.step"]


@pytest.mark.parametrize(
    "user",
    [
        "import lib\ndef main(): getattr(lib, 'step', None)(1)",
        "def main():\n    from torch import compile as quick\n    quick(abs)",
        "import torch._dynamo as dynamo\ndef main(): dynamo.optimize('eager')(abs)",
        "from torch import cond as either\ndef main(x): either(x, abs, abs, (x,))",
    ],
)
def test_a_name_counts_under_any_spelling(project_of, user):
    assert "user.main" in roots_of(project_of(lib=STEP, user=user))


def test_newer_syntax_gives_roots(project_of):
    lib = "import torch\n@torch.compile\ndef step[T](x: T):\n    return x\n"
    user = "type A = int\ndef main[T]():\n    from lib import step as go\n    go(1)\n" + SCRIPT
    assert roots_of(project_of(lib=lib, user=user)) == ["user.", "user.main", "lib.step"]


@pytest.mark.parametrize("small", ["a", "z"])
def test_file_names_do_not_choose_from_a_crowd(project_of, small):
    caller = "from lib import step\ndef main():\n    step({})\n"
    files = {f"m{n}": caller.format("1 + 1") for n in range(policy.CALLERS_OF_A_SITE)}
    project = project_of(lib=STEP, **files, **{small: caller.format(1)})
    assert roots_of(project) == [f"{small}.main", "lib.step"]


def test_a_script_is_walked_once(project_of):
    train = "import torch\ndef main():\n    if False:\n        torch.compile(abs)\n" + SCRIPT
    project = project_of(train=train, launch="from train import main\n" + SCRIPT)
    walked = [root for root, _ in Surveyor(project).survey(project).walked if root.kind == "unit"]
    assert [(root.path.stem, root.name) for root in walked] == [("train", "")]


def test_an_index_is_made_once(project_of, monkeypatch):
    project = project_of(lib=STEP, user="from lib import step\ndef main(): step(1)\n")
    cache = Cache(project, is_on_disk=False)
    first = roots_of(project, cache)
    monkeypatch.delattr(indexing, "index_of")
    assert roots_of(project, cache) == first == ["user.main", "lib.step"]


TRAIN = """\
import argparse, torch
class Net(torch.nn.Module):
    def forward(self, x, debug):
        if debug:
            print(x)
        return x
def run(args, model=None):
    torch.compile(model or Net())(torch.ones(2), args.debug)
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--debug", action="store_true")
    run(parser.parse_args())
"""
TESTS = """\
import argparse, torch, train
def test_settings():
    train.run(argparse.Namespace(debug=True))
def test_model():
    train.run(argparse.Namespace(debug=False), lambda x, debug: x.item())
"""


@pytest.mark.parametrize(("script", "is_walked"), [(SCRIPT, False), ("", True)])
def test_a_test_that_only_runs_a_command_is_left_to_its_script(project_of, script, is_walked):
    project = project_of(train=TRAIN + script, test_train=TESTS)
    survey = Surveyor(project).survey(project)
    walks = {root.name: observed for root, observed in survey.walked}
    assert bool(walks["test_settings"].visits) == is_walked
    assert {one.place.line for one in walks["test_model"].sightings} >= {5}
    assert any(one.place.path.endswith("/train.py") for one in survey.sightings)


def test_a_wrapper_that_names_only_itself_is_not_stepped_over(workspace):
    workspace.write(
        "marks.py",
        """\
        def counted(*functions):
            def wrapper(*args, **kwargs):
                wrapper.was_called = True
                return functions[0](*args, **kwargs)
            return wrapper
        """,
    )
    model = (
        "class Net{}(torch.nn.Module):\n    @counted\n    def forward(self, x): return x.item()\n"
    )
    models = "".join(map(model.format, range(10)))
    workspace.write("models.py", f"import torch\nfrom marks import counted\n{models}")
    assert len(workspace.json("--scope", "modules", "--select", "DYN202")["findings"]) == 10
