"""When CUDA graph trees reuse their memory, after `CUDAGraphTreeManager` of Inductor."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dynamolint.api import constant_of, inductor_option, truth, uses_cuda_graphs, values


class Call(NamedTuple):
    invocation: values.Invocation
    branches: tuple[object, ...]
    """The arms of unknown tests that it is made in. Each walk of an arm is an object of its own."""
    witness: str
    """The form of the fault that its output would show."""
    marks: int
    """How many steps had been marked by then."""


@dataclass
class Pool:
    """The memory that all compiled callables on one device share."""

    calls: dict[values.Invocation, Call] = field(default_factory=dict)
    starts: list[Call] = field(default_factory=list)
    """The calls that began a generation, and so ended the life of all earlier outputs."""
    marks: int = 0
    """Those of the latest call."""
    awaits_backward: bool = False

    def run(self, call: Call, *, is_inference: bool) -> None:
        # From the first mark on, marks alone decide.
        if call.marks > self.marks or not (call.marks or self.awaits_backward):
            self.starts.append(call)
        self.calls[call.invocation] = call
        self.marks = call.marks
        self.awaits_backward |= not is_inference

    def starts_after(self, invocation: values.Invocation) -> list[Call]:
        return [call for call in self.starts if call.invocation.number > invocation.number]

    def overwriter(self, output: values.Invocation, branches: tuple[object, ...]) -> Call | None:
        """Return a call that has surely overwritten an output which is read in these branches."""
        taken = {*map(id, branches), *map(id, self.calls[output].branches)}
        sure = (c for c in self.starts_after(output) if taken.issuperset(map(id, c.branches)))
        return next(sure, None)


@dataclass
class Pools:
    by_device: dict[str, Pool] = field(default_factory=dict)
    marks: int = 0

    def of(self, invocation: values.Invocation) -> Pool:
        """A device that is not named, or has no number, is taken for the first GPU."""
        device = invocation.device or "cuda"
        return self.by_device.setdefault("cuda:0" if device == "cuda" else device, Pool())


def runs_in_a_pool(invocation: values.Invocation) -> bool:
    wrapper = invocation.wrapper
    if not uses_cuda_graphs(wrapper) or not (invocation.device or "cuda").startswith("cuda"):
        return False
    trees = inductor_option(wrapper, "triton.cudagraph_trees") or values.TRUE
    cloning = inductor_option(wrapper, "triton.cudagraph_trees_generation_cloning")
    return truth(trees) is not False and constant_of(cloning) is None
