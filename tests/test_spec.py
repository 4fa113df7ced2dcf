"""Runs the pages in spec/.

Each `##` section is a project. A code block names its file after the language, and is `main.py`
otherwise. `# finds: rule, rule` marks the findings of a line, and there must be no others. A Python
file gets the usual imports of torch for free. The release is 2.13 and the scope is `compiled`,
unless a `toml` block without a name has other settings.
"""

import re
from pathlib import Path

import pytest

import dynamolint

PRELUDE = (
    "import torch; import numpy as np; from torch import nn; import torch.nn.functional as F\n"
)
BLOCK = re.compile(r"```(python|toml|yaml|json|sh) ?(\S*)\n(.*?)```", re.DOTALL)
SECTIONS = {
    f"{page.stem}: {section.partition(chr(10))[0]}": section
    for page in sorted(Path(__file__).parent.glob("spec/*.md"))
    for section in page.read_text("utf-8").split("\n## ")[1:]
}


def lay_out(section, workspace):
    """Write a section's files, and return the findings that it expects."""
    settings, expected = {"torch-version": '"2.13"', "scope": '"compiled"'}, []
    for language, name, code in BLOCK.findall(section):
        if name and language != "python":
            workspace.write(name, code)
            continue
        if language == "toml":
            settings |= dict(line.split(" = ", 1) for line in code.splitlines())
            continue
        workspace.write(name or "main.py", PRELUDE + code)
        for number, line in enumerate(code.splitlines(), start=2):
            rules = line.partition("# finds: ")[2].replace(",", " ").split()
            expected += [(name or "main.py", number, rule) for rule in rules]
    lines = [f"{key} = {value}" for key, value in settings.items()]
    workspace.write("pyproject.toml", "\n".join(["[tool.dynamolint]", *lines]))
    return sorted(expected)


@pytest.mark.parametrize("title", SECTIONS)
def test_section(title, workspace):
    expected = lay_out(SECTIONS[title], workspace)
    report = dynamolint.check()
    assert report.failures == ()
    assert report.entries or report.scope == "modules"
    assert sorted((f.path, f.line, f.rule) for f in report.findings) == expected
