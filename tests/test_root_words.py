"""A framework's file names the words that make a root worth walking."""

from importlib import import_module

import pytest

from dynamolint.analysis.syntax import root_words
from dynamolint.analysis.syntax.trees import Syntax
from dynamolint.engine.survey import Surveyor
from dynamolint.project.parsing import parse
from dynamolint.project.project import load_projects


@pytest.fixture
def framework(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("frameworks")
    (folder / "one.py").write_text('ROOT_WORDS = (\n    "go_fast",  # not "slow"\n    "jit",\n)\n')
    monkeypatch.setattr(root_words, "FRAMEWORKS", folder)
    root_words.root_words.cache_clear()
    yield
    root_words.root_words.cache_clear()


def test_the_text_of_each_framework_says_what_importing_it_would():
    package = "dynamolint.analysis.models.frameworks"
    modules = [import_module(f"{package}.{p.stem}") for p in root_words.FRAMEWORKS.glob("[!_]*.py")]
    declared = {word for module in modules for word in getattr(module, "ROOT_WORDS", ())}
    assert root_words.root_words() == declared


@pytest.mark.usefixtures("framework")
@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("go_fast", True),
        ("a.go_fast", True),
        ("a(go_fast=True)", True),
        ("a({'go_fast': True})", True),
        ("a('do go_fast')", False),
        ("a.go_faster", False),
        ("a.slow  # go_fast", False),
    ],
)
def test_a_root_word_makes_a_root(tmp_path, code, counts):
    text = f"def start(a):\n    {code}\n"
    (tmp_path / "train.py").write_text(text)
    (project,) = load_projects([tmp_path], {}, uses_cache=False, fallback_root=tmp_path)
    walked = [root.name for root, _ in Surveyor(project).survey(project).walked]
    syntax = Syntax(*parse(text))
    assert ("start" in walked) == syntax.may_compile(syntax.tree.body[0]) == counts
