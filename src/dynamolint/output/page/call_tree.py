"""The calls of a compile site as a tree, with each finding at the function that has it."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from dynamolint.engine.report import CompileSite, Finding, Step


@dataclass
class Node:
    function: Step
    parent: int | None
    findings: list[Finding] = field(default_factory=list)
    is_repeat: bool = False
    """Some of the function's callees or findings are at another node."""


class CallTree:
    """The calls may have cycles and shared callees, so each function lists its callees once."""

    def __init__(self, site: CompileSite, findings: Sequence[Finding]) -> None:
        self.nodes: list[Node] = []
        """Each comes after its parent."""
        self.outside: list[Finding] = []
        """The findings in no traced function, such as a misuse of the compiled object."""
        self._numbers: dict[tuple[int | None, Step], int] = {}
        self._calls = {call: order for order, call in enumerate(dict.fromkeys(site.calls))}
        self._callees: dict[Step | None, list[Step]] = defaultdict(list)
        for caller, callee in self._calls:
            self._callees[caller].append(callee)
        self._nearest_caller = self._nearest_callers()
        self._namesakes: dict[tuple[str, int | None, str], list[Step]] = defaultdict(list)
        for function in self._nearest_caller:
            self._namesakes[_name_of(function)].append(function)
        for finding in findings:
            self._place(finding)
        self._add_other_calls()

    def _nearest_callers(self) -> dict[Step, Step | None]:
        callers: dict[Step, Step | None] = {}
        pending: deque[Step | None] = deque([None])
        while pending:
            caller = pending.popleft()
            for callee in self._callees[caller]:
                if callee not in callers:
                    callers[callee] = caller
                    pending.append(callee)
        return callers

    def _function_at(self, step: Step) -> Step | None:
        """A step of a trace has the line of a call, and a function that of its definition."""
        above = (one for one in self._namesakes[_name_of(step)] if one.line <= step.line)
        return max(above, key=lambda function: function.line, default=None)

    def _route_to(self, finding: Finding) -> list[Step]:
        """Follow the trace, as a helper may be at fault for one of its callers only."""
        route = list(filter(None, map(self._function_at, finding.trace[1:])))
        if all(call in self._calls for call in pairwise([None, *route])):
            return route
        route = route[-1:]  # the trace starts at another site
        while caller := self._nearest_caller[route[-1]]:
            route.append(caller)
        return route[::-1]

    def _place(self, finding: Finding) -> None:
        number = None
        for function in self._route_to(finding):
            number = self._child(number, function)
        (self.outside if number is None else self.nodes[number].findings).append(finding)

    def _child(self, parent: int | None, function: Step) -> int:
        if (parent, function) not in self._numbers:
            self._numbers[parent, function] = len(self.nodes)
            self.nodes.append(Node(function, parent))
        return self._numbers[parent, function]

    def _add_other_calls(self) -> None:
        for function in self._callees[None]:
            self._child(None, function)
        faulty = {node.function for node in self.nodes if node.findings}
        listed: set[Step] = set()
        for number, node in enumerate(self.nodes):  # it grows meanwhile
            callees = self._callees[node.function]
            if node.function in listed:
                node.is_repeat = bool(callees) or node.function in faulty
                continue
            listed.add(node.function)
            for callee in callees:
                self._child(number, callee)

    def order_of(self, node: Node) -> int:
        """Return a key that sorts siblings as they are called."""
        caller = None if node.parent is None else self.nodes[node.parent].function
        return self._calls[caller, node.function]


def _name_of(step: Step) -> tuple[str, int | None, str]:
    return step.path, step.cell, step.name.replace("<lambda>", "lambda")
