"""The one name by which the analysis and the rules know each thing in another library."""

import re
from functools import cache

_RENAMED = tuple(
    (re.compile(pattern), name)
    for pattern, name in {
        r"torch\.nn\.(?:modules(?:\.[a-z_]+)?|parameter)\.([A-Z]\w+.*)": r"torch.nn.\1",
        r"torch\.nn\.parallel\.(?:[a-z_]+\.)?DataParallel": "torch.nn.DataParallel",
        r"torch\.optim\.(?!lr_scheduler|swa_utils)[a-z_]+\.([A-Z].*)": r"torch.optim.\1",
        r"torch\.autograd\.(?:function|anomaly_mode|grad_mode)\.(.+)": r"torch.autograd.\1",
        r"torch\.functional\.F": "torch.nn.functional",
        r"torch\.(?:functional|random)\.(\w+)": r"torch.\1",
        r"torch\.(?:_functorch\.(?:apis|vmap|eager_transforms)\.)(\w+)": r"torch.func.\1",
        r"torch\.vmap": "torch.func.vmap",
        r"functorch\.experimental\.(\w+)": r"functorch.\1",
        r"torch\.nn\.utils\.stateless\.functional_call": "torch.func.functional_call",
        r"torch\.compiler\.compile": "torch.compile",
        r"(torch\._dynamo\.)(?:eval_frame|decorators|external_utils)\.([a-z]\w+)": r"\1\2",
        r"torch\.(?:_dynamo|_utils|compiler)\.is_(?:dynamo_)?compiling": (
            "torch.compiler.is_compiling"
        ),
        r"torch\._dynamo\.(disable|allow_in_graph|assume_constant_result|reset)": (
            r"torch.compiler.\1"
        ),
        r"torch\._dynamo\.(set_stance|substitute_in_graph)": r"torch.compiler.\1",
        r"torch\._dynamo\.skip": "torch.compiler.disable",
        r"torch\.compiler\.(nonstrict_trace|error_on_graph_break)": r"torch._dynamo.\1",
        r"torch\._inductor\.cudagraph_(?:trees\.)?mark_step_begin": (
            "torch.compiler.cudagraph_mark_step_begin"
        ),
        r"torch\._disable_dynamo": "torch.compiler.disable",
        r"torch\.compiler\.config(.*)": r"torch._dynamo.config\1",
        r"(torch\._dynamo\.config\.)ignore_logger_methods(.*)": r"\1ignore_logging_functions\2",
        r"(torch\._dynamo\.config\.\w*?)cache(?:_size)?_limit(\w*)": r"\1recompile_limit\2",
        r"typing_extensions(.*)": r"typing\1",
        r"typing\.OrderedDict": "collections.OrderedDict",
        r"typing\.Dict": "builtins.dict",
        r"typing\.(?:List|Tuple)": "builtins.list",
    }.items()
)

MODULE_SERIES = frozenset({"torch.nn.Sequential", "torch.nn.ModuleList", "torch.nn.ParameterList"})
MODULE_TABLES = frozenset({"torch.nn.ModuleDict", "torch.nn.ParameterDict"})
NOT_MODULES = frozenset(
    {"torch.nn.Parameter", "torch.nn.Buffer", "torch.nn.UninitializedParameter"}
)
TRANSFORMS = frozenset(
    {"vmap", "grad", "grad_and_value", "jacrev", "jacfwd", "hessian", "functionalize"}
    | {"jvp", "vjp", "linearize"}
)
TRANSFORMS_THAT_CALL = frozenset({"jvp", "vjp", "linearize"})
"""These call the function at once, where the others return a new function."""
PREPARING_METHODS = frozenset({"prepare", "setup"})
"""A launcher's method that returns each of its arguments, wrapped."""


@cache
def canonical(name: str) -> str:
    """Return the one name of something that can be imported under several."""
    if name.startswith(("torch.", "functorch.", "typing")):
        for pattern, renamed in _RENAMED:
            if match := pattern.fullmatch(name):
                name = match.expand(renamed)
    return name


def is_module_class(name: str) -> bool:
    """Whether a canonical name is that of one of torch's modules."""
    package, _, last = name.rpartition(".")
    return package == "torch.nn" and last[:1].isupper() and name not in NOT_MODULES
