"""What torch's operators and layers do to a shape, by the last part of their names."""

ALIKE = frozenset(
    {"abs", "bfloat16", "bool", "clamp", "clamp_max", "clamp_min", "clip", "clone", "contiguous"}
    | {"cos", "cpu", "cuda", "cumprod", "cumsum", "detach", "double", "dropout", "elu", "exp"}
    | {"empty_like", "flip", "float", "floor", "full_like", "gelu", "half", "int", "isfinite"}
    | {"isnan", "layer_norm", "leaky_relu", "log", "log1p", "log_softmax", "logical_not", "long"}
    | {"masked_fill", "nan_to_num", "neg", "normalize", "ones_like", "pin_memory", "rand_like"}
    | {"randn_like", "relu", "requires_grad", "rms_norm", "roll", "round", "rsqrt", "sigmoid"}
    | {"sign", "silu", "sin", "softmax", "softplus", "sqrt", "square", "tanh", "to", "tril"}
    | {"triu", "type_as", "zeros_like", "argsort", "as_tensor"}
)
"""The result has the shape of the first operand."""
BROADCASTING = frozenset(
    {"add", "sub", "mul", "div", "pow", "maximum", "minimum", "where", "lerp", "logical_and"}
    | {"logical_or", "eq", "ne", "lt", "le", "gt", "ge"}
)
REDUCING = frozenset(
    {"sum", "mean", "prod", "amax", "amin", "argmax", "argmin", "any", "all", "logsumexp"}
)
FROM_SIZES = frozenset(
    {"zeros", "ones", "empty", "rand", "randn", "new_zeros", "new_ones", "new_empty", "expand"}
    | {"view", "reshape"}
)
"""Their arguments, or the one series that they are given, are the shape."""
FROM_A_SERIES = {"full": 0, "new_full": 0, "randint": -1, "normal": -1}
"""The position of the series that is the shape."""
GROWING = frozenset({"repeat", "tile", "narrow", "eye", "linspace", "repeat_interleave", "arange"})
"""Some size of the result follows their integer arguments."""
SELECTING = frozenset({"masked_select", "unique", "unique_consecutive", "bincount"})
ROW_LOSSES = frozenset({"cross_entropy", "nll_loss", "CrossEntropyLoss", "NLLLoss"})
"""The scores and the targets have as many rows."""
PAIRED_LOSSES = frozenset(
    {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "binary_cross_entropy", "kl_div"}
    | {"binary_cross_entropy_with_logits", "MSELoss", "L1Loss", "SmoothL1Loss", "HuberLoss"}
    | {"BCELoss", "BCEWithLogitsLoss"}
)
LAYERS_ALIKE = frozenset(
    {"Dropout", "ELU", "GELU", "LeakyReLU", "LogSoftmax", "ReLU", "SiLU", "Sigmoid", "Softmax"}
    | {"Tanh", "LayerNorm", "RMSNorm", "BatchNorm1d", "BatchNorm2d", "GroupNorm"}
)
WEIGHTED_DIMS = {
    **dict.fromkeys(("Linear", "LayerNorm", "RMSNorm", "LSTM", "GRU", "RNN"), -1),
    **dict.fromkeys(("BatchNorm1d", "BatchNorm2d"), 1),
    "Conv1d": -2,
    "Conv2d": -3,
    "Conv3d": -4,
}
"""The dimension of a layer's input that must fit its weight."""
