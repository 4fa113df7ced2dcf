"""`--steps N` lets a program take N steps, wherever it takes them."""

import pytest

from conftest import PYTHON, confirm

PRELUDE = """\
import torch

class Block(torch.nn.Module):
    def forward(self, x):
        return x.sin()

def wave(x):
    return x.cos()

x = torch.ones(2)
"""
PROGRAMS = {
    "blocks, each compiled by itself": """
blocks = [torch.compile(Block()) for _ in range(6)] + [torch.compile(wave) for _ in range(6)]
try:
    for _ in range(99):
        [block(x) for block in blocks]
        print("step")
finally:
    open("cleaned", "w").close()
""",
    "a compiled helper of a compiled function": """
helper = torch.compile(wave)
eagerly = torch._dynamo.disable(lambda x: [helper(x) for _ in range(9)][0])
step = torch.compile(lambda x: eagerly(x + 1))
for _ in range(99):
    step(x)
    print("step")
""",
    "an operator that compiles for itself": """
step = torch.compile(wave)
for _ in range(99):
    step(x)
    [torch.cond(x.sum() > 0, wave, wave, (x,)) for _ in range(4)]
    print("step")
""",
    "a loader whose worker compiles": """
augment, step = torch.compile(wave), torch.compile(Block())
class Data(torch.utils.data.Dataset):
    __len__ = lambda self: 99
    __getitem__ = lambda self, index: augment(x)
for batch in torch.utils.data.DataLoader(Data(), batch_size=8, num_workers=1):
    step(batch)
    print("step")
""",
    "a loop that catches everything, and compiles anew": """
for _ in range(99):
    try:
        torch.compile(wave)(x)
        print("step")
    except BaseException:
        pass
print("the end")
""",
    "a thread": """
import threading
def work(step=torch.compile(wave)):
    while step(x) is not None:
        print("step")
threading.Thread(target=work).start()
threading.Event().wait()
""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_three_steps_are_taken(name, workspace):
    workspace.write("train.py", PRELUDE + PROGRAMS[name])
    done, report = confirm(workspace, "--steps=3", "--backend=eager", "--", PYTHON, "train.py")
    assert (done.stdout, report["run"]["stopped"]) == ("step\n" * 3, True)
    assert (report["run"]["status"], "Traceback" in done.stderr) == (0, False)
    assert (workspace.root / "cleaned").exists() == ("finally" in PROGRAMS[name])


def test_pytest_ends_without_a_failure(workspace):
    tests = "import pytest\n@pytest.mark.parametrize('_', range(5))\ndef test(_): torch.compile(wave)(x)\n"
    workspace.write("test_it.py", PRELUDE + tests)
    done, report = confirm(workspace, "--steps=2", "--backend=eager", "--", PYTHON, "-m", "pytest")
    assert " 2 passed" in done.stdout
    assert ("failed" in done.stdout, report["run"]["status"]) == (False, 0)
