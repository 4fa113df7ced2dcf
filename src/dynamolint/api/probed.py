"""The table of probes, as the rules read it."""

from __future__ import annotations

from dynamolint.analysis.domain.events import LibraryCall
from dynamolint.analysis.domain.joins import options_of
from dynamolint.analysis.domain.values import Opaque
from dynamolint.api.context import Context
from dynamolint.project.probes import Row, probed_rows

_CAPTURE_FLAGS = ("capture_scalar_outputs", "capture_dynamic_output_shape_ops")


def probed(name: str) -> Row | None:
    """Return the row of a name, whatever came of its probe."""
    return probed_rows().get(name)


def untraceable(call: LibraryCall | str, context: Context) -> Row | None:
    """Return the row of a call or a name, if that is a cause of a graph break here."""
    row = probed(call if isinstance(call, str) else call.name)
    if row is None or not row.is_untraceable:
        return None
    if row.is_capturable and any(map(context.flag, _CAPTURE_FLAGS)):
        return None
    return None if isinstance(call, LibraryCall) and _follows_its_maker(call, context) else row


def _follows_its_maker(call: LibraryCall, context: Context) -> bool:
    """A method is no second cause where compiled code could not even make its object."""
    owners = [one for one in options_of(call.receiver, Opaque) if not context.outlives_call(one)]
    makers = [probed(owner.made_by) for owner in owners]
    return any(row and row.is_untraceable and set(row.default) <= set("b-_") for row in makers)
