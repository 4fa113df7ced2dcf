"""What a walk can tell about a compile site whose target it could not name."""

from __future__ import annotations

from itertools import islice

from dynamolint.analysis import policy
from dynamolint.analysis.domain.kinds import underlying
from dynamolint.analysis.domain.observations import Unresolved
from dynamolint.analysis.domain.run import Run
from dynamolint.analysis.domain.values import Constant, Opaque, Reason
from dynamolint.analysis.domain.wrappers import Compiled
from dynamolint.analysis.syntax import registrations

# Their factories give models of their own, where another package's may give any class.
_MODEL_ZOOS = frozenset(
    {"timm", "torchvision", "torchaudio", "transformers", "diffusers", "open_clip", "clip"}
    | {"monai", "whisper", "segmentation_models_pytorch", "sentence_transformers"}
)
# These make an object of a class that no file need import.
_LOADERS = ("torch.load", "pickle.", "dill.", "joblib.", "hydra.", "importlib.", "pydoc.")


def describe(run: Run, wrapper: Compiled) -> Unresolved:
    """Return why a target is unknown, and the files that its class could be in."""
    targets = map(underlying, wrapper.target.options)
    reasons = [one.reason for one in targets if isinstance(one, Opaque)]
    cause, subject = next((one for one in reasons if one.subject), Reason("data"))
    maker = subject.partition("(")[0]
    if cause == "unread" and reasons and all(_is_stock(one.subject) for one in reasons):
        script = run.sources.project.root / "-"
        is_read = run.sources.absolute(maker.partition(".")[0], script, may_be_script=True)
        if is_read and any(".from_pretrained" in one.subject for one in reasons):
            return Unresolved("checkpoint", maker)
        return Unresolved("stock", "" if is_read else maker)
    loaded = (one.source for one in run.imports.modules.values() if one.source)
    most = len(run.imports.modules) + policy.REGISTRY_IMPORTS
    imported = list(islice(registrations.imported_by(run.sources, loaded), most))
    is_open = maker.startswith(_LOADERS) or any(map(registrations.has_hidden_imports, imported))
    is_open |= len(imported) == most
    return Unresolved(cause, maker, tuple(sorted(str(one.path) for one in imported)), is_open)


def _is_stock(maker: str) -> bool:
    package, *members = maker.partition("(")[0].split(".")
    is_class = any(member[:1].isupper() for member in members[-1:])
    return package in _MODEL_ZOOS or (package not in ("torch", "builtins") and is_class)


def settings_of(wrapper: Compiled) -> tuple[tuple[str, object], ...]:
    """Return the constant options of a site, and the config flags that it is called under."""
    flags = ((name, switch.value) for name, switch in (wrapper.first_switches or {}).items())
    given = [*wrapper.keywords.items(), *(flag for flag in flags if flag[0].startswith("torch._"))]
    constants = {name: value.value for name, value in given if isinstance(value, Constant)}
    return tuple(sorted(pair for pair in constants.items() if isinstance(pair[1], int | str)))
