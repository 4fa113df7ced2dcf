"""Generated helpers with varied callers compute the same after a fix, on real torch."""

import random

import numpy as np
import pytest
import torch

from dynamolint.frontends.cli import main

PROGRAMS = 150
FLOATS = [
    "torch.linspace(-2, 3, 4)",
    "torch.ones(2, 2) * -1.5",
    "torch.tensor([1.0, -2.0]).double()",
]
TENSORS = [
    *(
        "torch.arange(4) - 2",
        "torch.tensor([True, False])",
        "torch.ones(2) > 0",
        "torch.tensor(2.0)",
    ),
    *("torch.tensor([-1.0]).expand(3)", "torch.ones(3, dtype=torch.uint8)", "torch.ones(2).half()"),
    *("torch.eye(2).to_sparse()", "torch.tensor([-1, 3])", "torch.full((2,), True)"),
]
SINGLES = ["torch.tensor(2.5)", "torch.tensor(-1.0)", "torch.ones(1, 1)", "torch.tensor([3])"]
SINGLES += ["torch.tensor(True)", "torch.ones(2).sum() > 0", "torch.tensor(0.1).double()"]
OTHERS = ["0.25", "2", "True", "np.float64(1.5)", "np.array([-1.0, 2.0])", "len('abc')", "math.pi"]
ARMS = ["x", "-x", "x * 2", "x * 0.5", "x + 1", "x - 1", "x / 4", "2 - x", "x + x", "3 * x - 0.5"]
TESTS = ["s > 0", "s", "not s", "x.sum() > 0", "x.any()", "0 < s < 5", "x.max() < s", "s.sum() > 1"]
BODIES = [
    "return {arm} if {test} else {other}",
    "if {test}:\n        return {arm}\n    return {other}",
    "if {test}:\n        x = {arm}\n    return x * 3",
    "y = x\n    if {test}:\n        y = y * 2\n    y += 1\n    return x + y",
    "y = {arm}\n    y[y < 0] {update}\n    return y",
    "x[x < 0] {update}\n    return x",
    "return x[x > 0].sum()",
    "return x {sign} {number}",
    "y = x {sign} {number}\n    s += 1\n    return y",
    "if {test}:\n        raise ValueError('no')\n    return x + 1",
]
# Each passes the same two arguments in its own way.
CALLS = [
    "helper({x}, {s})",
    "helper(s={s}, x={x})",
    "helper({x})",
    "helper(*({x}, {s}))",
    "[helper({x}, one) for one in ({s},)][0]",
    "relay({x}, {s})",
    "alias({x}, {s})",
    "functools.partial(helper, s={s})({x})",
]


def program(chance):
    pick = chance.choice

    def arguments(*, is_tensor):
        is_odd = not is_tensor and chance.random() < 0.4
        x = pick(FLOATS) if chance.random() < 0.7 else pick(TENSORS)
        x = pick(OTHERS) if is_odd and chance.random() < 0.4 else x
        return {"x": f"({x}) * w" if x in FLOATS else x, "s": pick(OTHERS if is_odd else SINGLES)}

    body = pick(BODIES).format(
        arm=pick(ARMS),
        other=pick(ARMS),
        test=pick(TESTS),
        update=pick(["+= 360", "*= 0.5", "-= 1"]),
        sign=pick("+-*/"),
        number=pick(["s.item()", "float(s)", "int(s)", "bool(s)", "math.exp(s)", "float(s > 0)"]),
    )
    calls = ["step({x}, {s})".format(**arguments(is_tensor=True))]
    calls += [pick(CALLS).format(**arguments(is_tensor=False)) for _ in range(chance.randrange(3))]
    cases = "".join(f"def case{n}():\n    return {call}\n" for n, call in enumerate(calls))
    return (
        "import functools, math\nimport numpy as np\nimport torch\n"
        "w = torch.tensor(1.5, requires_grad=True)\n"
        f"def helper(x, s={pick([*OTHERS[:3], SINGLES[0]])}):\n    {body}\n"
        + "def relay(a, b):\n    return helper(a, b)\n" * ("relay" in cases)
        + "alias = helper\n" * ("alias" in cases)
        + f"@torch.compile\ndef step(x, s):\n    return helper(x, s)\n{cases}"
    )


def behaviour(text):
    """Return each caller's result and gradient without compiling, or None where it raises."""
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "compile", lambda function: function)
        exec(text, names)
    results = []
    for case in (names[name] for name in names if name.startswith("case")):
        try:
            result = case()
            has_gradient = getattr(result, "requires_grad", False)
            gradient = torch.autograd.grad(result.sum(), names["w"])[0] if has_gradient else None
            results.append((result, gradient))
        except Exception:
            results.append(None)
    return results


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_safe", [True, False], ids=["safe", "unsafe"])
def test_fixes_keep_values_dtypes_shapes_and_gradients(is_safe, workspace):
    chance = random.Random(is_safe)
    texts = {f"program{number}.py": program(chance) for number in range(PROGRAMS)}
    paths = {name: workspace.write(name, text) for name, text in texts.items()}
    flags = ["--fix", "--torch-version", "2.13", "--format", "concise", "--jobs", "1"]
    assert main(flags if is_safe else [*flags, "--unsafe-fixes"]) in (0, 1)
    changed = [name for name, path in paths.items() if path.read_text() != texts[name]]
    assert len(changed) >= (5 if is_safe else 25)
    for name in changed:
        fixed = paths[name].read_text()
        for old, new in zip(behaviour(texts[name]), behaviour(fixed), strict=True):
            if old is None:
                assert new is None or not is_safe, fixed
                continue
            assert new is not None, fixed
            assert (type(new[0]), np.shape(new[0])) == (type(old[0]), np.shape(old[0])), fixed
            # The titles of unsafe fixes say that a dtype, and with it the rounding, may change.
            leeway = {} if is_safe else {"check_dtype": False, "rtol": 2e-3, "atol": 1e-5}
            torch.testing.assert_close(new, old, equal_nan=True, msg=fixed, **leeway)
