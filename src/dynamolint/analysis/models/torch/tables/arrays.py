"""What NumPy's functions return, and where torch's layers use the numbers that they are given."""

import re
from functools import cache

_TO_FLOAT = frozenset(
    {"sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan"}
    | {"tanh", "arctan", "radians", "deg2rad", "divide", "float64"}
)
_TO_INTEGER = frozenset({"int32", "int64"})

FLOAT_RESULTS = _TO_FLOAT | {"mean", "std", "var", "linspace", "logspace", "geomspace"}
INTEGER_RESULTS = _TO_INTEGER | {"argmax", "argmin"}
ELEMENTWISE = (
    _TO_FLOAT
    | _TO_INTEGER
    | {"abs", "absolute", "ceil", "floor", "round", "around", "rint", "sign", "negative", "power"}
    | {"maximum", "minimum", "clip", "mod", "add", "subtract", "multiply", "floor_divide"}
    | {"gcd", "lcm"}
)
REDUCTIONS = frozenset(
    {"sum", "prod", "max", "min", "amax", "amin", "mean", "std", "var", "argmax", "argmin"}
)
ROWS = frozenset({"arange", "linspace", "logspace", "geomspace", "cumsum", "cumprod", "flatten"})
"""These give one dimension, unless they are given an axis."""
CONVERSIONS = frozenset({"array", "asarray", "astype", "copy"})

_SETTINGS = {
    r"(Alpha|FeatureAlpha)?Dropout(\dd)?": {"p": 0},
    r"Conv\dd": {"stride": 3, "padding": 4, "dilation": 5, "groups": 6},
    r"ConvTranspose\dd": {"stride": 3, "padding": 4, "groups": 6},
    r"(Avg|Max)Pool\dd": {"kernel_size": 0, "stride": 1, "padding": 2},
    r"LayerNorm": {"normalized_shape": 0},
    r"GroupNorm": {"num_groups": 0},
    r"MultiheadAttention": {"embed_dim": 0, "num_heads": 1},
}


@cache
def layer_settings(layer: str) -> dict[str, int]:
    """Return the arguments of a layer's constructor that its `forward` reads, with their places."""
    matching = (
        one for name, one in _SETTINGS.items() if re.fullmatch(rf"torch\.nn\.{name}", layer)
    )
    return next(matching, {})
