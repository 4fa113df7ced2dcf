"""What may be known of a value beside its kind. Ask as in `facts.PARAMETER.of(tensor)`."""

from dynamolint.analysis.domain.bodies import FORM, SHARES
from dynamolint.analysis.domain.sizes import TEST
from dynamolint.analysis.domain.tensor_facts import (
    ARRAY_FORM,
    BUFFER,
    DEVICE,
    HISTORY,
    INTERMEDIATE,
    LAYOUT,
    PARAMETER,
    REMEMBERED,
    SHARES_STORAGE,
    WITHOUT_GRADIENT,
)
from dynamolint.analysis.domain.values import CACHED_BY, DRAWN_AT, VALIDATES
from dynamolint.analysis.domain.wrappers import COMPILED_IN_PLACE
from dynamolint.analysis.models.torch.distributed import DISTRIBUTED

__all__ = [
    "ARRAY_FORM",
    "BUFFER",
    "CACHED_BY",
    "COMPILED_IN_PLACE",
    "DEVICE",
    "DISTRIBUTED",
    "DRAWN_AT",
    "FORM",
    "HISTORY",
    "INTERMEDIATE",
    "LAYOUT",
    "PARAMETER",
    "REMEMBERED",
    "SHARES",
    "SHARES_STORAGE",
    "TEST",
    "VALIDATES",
    "WITHOUT_GRADIENT",
]
