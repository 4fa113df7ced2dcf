"""Findings come from what a program does: no spelling, comment or unrelated file changes one."""

import ast
import io
import itertools
import random
import tokenize

import pytest

import dynamolint
from dynamolint.engine.catalog import all_rules

WITNESSES = [path for rule in all_rules().values() for path in rule.witnesses]
LOADED_WORDS = [
    "_orig_mod",
    "torch.compile(model)",
    "mark_static_address",
    "torch._dynamo.config.verbose=True",
    "device",
    "register_forward_hook",
    "fullgraph=True",
    "set_default_backend",
    "backward",
    "hook",
    "compile",
    "forward",
]
LOADED_NAMES = ("device", "hook", "compile", "forward", "init", "config", "mask", "plain", "dtype")


def tokens_of(text):
    return list(tokenize.generate_tokens(io.StringIO(text).readline))


def with_names(text, names):
    """Replace variables and keywords, and leave attributes, each in its own line."""
    lines, tokens = text.split("\n"), tokens_of(text)
    for before, token in reversed(list(itertools.pairwise(tokens))):
        if token.type == tokenize.NAME and token.string in names and before.string != ".":
            (row, start), (_, end) = token.start, token.end
            lines[row - 1] = lines[row - 1][:start] + names[token.string] + lines[row - 1][end:]
    return "\n".join(lines)


def renamed(text, chance):
    """Rename the functions and parameters that nothing else can know by name."""
    nodes = list(ast.walk(ast.parse(text)))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.name for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)}
    fixed = {getattr(node, "attr", None) for node in nodes}
    fixed |= {node.arg for node in nodes if isinstance(node, ast.keyword)}
    fixed |= {node.value for node in nodes if isinstance(node, ast.Constant)}
    in_strings = (node for node in nodes if isinstance(node, ast.JoinedStr))
    fixed |= {getattr(part, "id", None) for node in in_strings for part in ast.walk(node)}
    names = {
        name: f"{chance.choice(LOADED_NAMES)}_{number}"
        for number, name in enumerate(sorted(own - fixed))
    }
    return with_names(text, names)


def aliased(text, chance):
    if "import torch\n" not in text or "import torch." in text:
        return text
    text = with_names(text, {"torch": "th"}).replace("from th", "from torch")
    return text.replace("import th\n", "import torch as th\n")


def commented(text, chance):
    lines = text.split("\n")
    for token in tokens_of(text):
        if token.type in (tokenize.NEWLINE, tokenize.NL) and token.start[0] <= len(lines):
            lines[token.start[0] - 1] += f"  # {' '.join(chance.sample(LOADED_WORDS, 3))}"
    return "\n".join(lines)


def findings_of(texts, workspace, folder):
    """Return the findings of each program. They share a project, and know nothing of each other."""
    for name, text in texts.items():
        workspace.write(f"{folder}/{name}", text)
    workspace.write(f"{folder}/pyproject.toml", "")
    report = dynamolint.check(folder, torch_version="all", scope="compiled", jobs=1)
    assert report.failures == ()
    order = {f"{folder}/{name}": number for number, name in enumerate(texts)}
    return sorted(
        (WITNESSES[order[f.path]].stem, f.line, f.code, f.severity, sorted(f.effects.items()))
        for f in report.findings
    )


@pytest.fixture
def programs():
    return {f"program{number}.py": path.read_text() for number, path in enumerate(WITNESSES)}


@pytest.mark.parametrize("change", [renamed, aliased, commented])
def test_spelling_changes_no_finding(change, programs, workspace):
    chance = random.Random(0)
    changed = {name: change(text, chance) for name, text in programs.items()}
    assert sum(changed[name] != programs[name] for name in programs) > len(programs) / 2
    before = findings_of(programs, workspace, "before")
    assert len(before) >= len(programs)
    assert findings_of(changed, workspace, "after") == before


def test_names_of_files_and_unrelated_files_change_no_finding(programs, workspace):
    chance = random.Random(0)
    moved = {f"{chance.choice('abcxyz')}{name}": text for name, text in programs.items()}
    unrelated = f'"""{" ".join(LOADED_WORDS)}"""\ndef step(x):\n    return x.item()\n'
    for name in ("a.py", "main.py", "zz/step.py"):
        workspace.write(f"after/{name}", unrelated)
    assert findings_of(moved, workspace, "after") == findings_of(programs, workspace, "before")
