"""Made-up arguments, the likeliest first. A function gets those that eager code accepts."""

import re

PRELUDE = """
import dataclasses, io, numpy, torch

stream = io.StringIO()
record = dataclasses.make_dataclass("Record", ["size"])(1)

def function(value, *others):
    return value
"""
DATA = """
x = torch.tensor([[0.9, 0.2, 0.1], [0.2, 0.8, 0.3], [0.1, 0.3, 0.7]])
v, i, m, w = x[0].clone(), torch.tensor([0, 2, 1]), x > 0.25, x.clone().requires_grad_()
line, image, volume = torch.ones(1, 3, 4), torch.ones(1, 3, 4, 4), torch.ones(1, 3, 4, 4, 4)
a, b, n = x.double().numpy(), v.double().numpy(), i.numpy().copy()
"""
"""Made anew after each call, which may have taken one of these for its `out`."""
LAYER = "torch.nn.Linear(3, 3)"
"""`layer` is made anew for each probe, since many calls change it."""

_TENSORS = """
    X; X, x; X, 1; X, 0.5; X, x, x; V; V, v; V, 2; X, 0, i; X, 0, i, x; X, 0, i, 1.0; X, i; X, m
    X, m, 1.0; X, m, x; X, 0, 1; X, 0, 1, 1; X, (3, 3); X, (1, 0); X, v; X, v, v; X, 0, m.long()
    X, 0, m.long(), x; X, (i,), v; X, i, v; [X, x]; [V, v]; I; I, i; I, 3; m.clone(); m.clone(), m
    line, 2; image, 2; volume, 2; line, line; image, image; volume, volume; X, 0.1, 0.9
    X, function; X, x, function; X, x, x, function; X, torch.float64; X.cfloat(); 3; 3, 3
    (3, 3); 0, 1, 3; (3, 3), 1; 0, 3, (3,); 'ij->ji', X; torch.float32, torch.int32; 'relu'
    [w], 1.0; layer; v.repeat(3), [w]; X, [1.0]; [X, x], 1.0; image; X, (3,), (1,)
"""
_ARRAYS = """
    A; B; A, a; B, b; B, b, b; N; N, n; A, 1; B, 2; A, a, a; [A, a]; A, 0, 1; A, (3, 3); B, n
    A > 0.5, a; B, n, b; B, b, 1; B, 1, 0.5; A, n[None], 1; function, 0, A; function
    A, numpy.float32; 3; 3, 3; 1, 2, 3; (3, 3); (3, 3), 1; 1, (3, 3); 'ij->ji', A
    numpy.float32; [1, 2], float; numpy.float32, numpy.floating; b'12345678'
"""
_PLAIN = """
    [1, 3, 2]; [1, 3, 2], 2
    [1, 3, 2], [2, 1, 4]; 2, [1, 3, 2]; function, [1, 3, 2]; 0.5; 3; 3, 2
    0.5, 0.25; 0.5, 0.2, 0.1; 'a', 'ab'; 'a', 'b', 'ab'; 'abcd'; 'a'; '[1]'; b'abcd'; b'AAAAAAAA'
    'ab cd', 4; 'i', 1; 'i', b'abcd'; 'i'; 'md5'; 'NFC', 'ab'; 'Pair', ['a', 'b']; ['ab'], 'a*'
    {'a': 1}; function; function, function; list; record; b'x\\x9c\\x03\\x00\\x00\\x00\\x00\\x01'
"""
_MODULES = "layer.state_dict(); 'weight'; torch.float32; function; 'name', x; 'name', None; True"
_FRESH = {"X": "x.clone()", "V": "v.clone()", "I": "i.clone()"}
_FRESH |= {"A": "a.copy()", "B": "b.copy()", "N": "n.copy()"}


def _lists(text: str) -> list[str]:
    """A capital is a copy, which the call may change."""
    text = re.sub(rf"\b[{''.join(_FRESH)}]\b", lambda short: _FRESH[short[0]], text)
    return [part.strip() for row in text.strip().splitlines() for part in row.split(";")]


TENSORS, ARRAYS, PLAIN, MODULES = map(_lists, (_TENSORS, _ARRAYS, _PLAIN, _MODULES))
