"""Whether a module is training: what `train()` and `eval()` have left, and `self.training`."""

from __future__ import annotations

from dynamolint.analysis.domain.frames import Frame
from dynamolint.analysis.domain.joins import truth, usually
from dynamolint.analysis.domain.values import (
    FALSE,
    MAY_NEVER_HOLD,
    TRUE,
    Constant,
    Instance,
    Scalar,
    Value,
)
from dynamolint.analysis.interpreter import attributes
from dynamolint.analysis.models.torch import submodules, switches

EITHER_MODE = Scalar("bool", "round")
TRAINING_MODE = "<training>"  # no attribute of a program can have this name


def set_mode(frame: Frame, module: Value, mode: Value) -> None:
    """Note that a module and all below it are put into a mode."""
    if frame.entry is not None or frame.run.is_assuming:
        return
    known = truth(mode)
    for part in submodules.descendants(frame, module):
        if isinstance(part, Instance) and part.cls.definition is not None:
            if TRAINING_MODE not in part.attributes:
                attributes.write(frame, part, TRAINING_MODE, TRUE)  # the call may be in a branch
            attributes.write(
                frame, part, TRAINING_MODE, EITHER_MODE if known is None else Constant(known)
            )


def read(frame: Frame, module: Instance) -> Value:
    """Return `module.training`.

    Code that is not walked may switch the mode, so the user's own code is never ruled out by it.
    """
    mode = module.attributes.get(TRAINING_MODE)
    frame.run.footprint.read(module, TRAINING_MODE, mode)
    if frame.run.compiling.is_guessing or frame.run.is_assuming:
        return EITHER_MODE
    known = truth(mode) if mode else None
    if frame.source.is_foreign and known is not None:
        return Constant(known)
    if known is False:
        return usually(EITHER_MODE, FALSE)
    is_inference = known is None and frame.run.switch(switches.CALLED_WITHOUT_GRADIENTS)
    return MAY_NEVER_HOLD.on(EITHER_MODE, True) if is_inference else EITHER_MODE
