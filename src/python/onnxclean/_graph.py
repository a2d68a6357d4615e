"""The part of ModelWrapper that finds and edits nodes."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ._handle import Handle
from ._library import Pointer, array_of, c, listed, to_c
from .errors import ModelError, UsageError
from .node import Node, names_of

_FINN_DOMAINS = ("qonnx.custom_op", "finn", "onnx.brevitas")


@dataclass(frozen=True)
class Tensor:
    name: str


@dataclass(frozen=True)
class Graph:
    """The main graph as it was when asked for, under the field names of a GraphProto."""

    node: tuple[Node, ...]
    input: tuple[Tensor, ...]
    output: tuple[Tensor, ...]
    initializer: tuple[Tensor, ...]


def _chain(first: Pointer | None, following: Any) -> Iterator[Pointer]:
    while first:
        yield first
        first = following(first)


def _tensors(values: Iterator[Pointer]) -> tuple[Tensor, ...]:
    return tuple(map(Tensor, names_of([*values])))


class GraphMethods:
    _handle: Handle

    @property
    def graph(self) -> Graph:
        graph = self._handle.graph
        nodes = _chain(c.oc_graph_first_node(graph), c.oc_node_next)
        return Graph(
            tuple(Node(self._handle, node) for node in nodes),
            _tensors(listed(c.oc_graph_input, graph)),
            _tensors(listed(c.oc_graph_output, graph)),
            _tensors(_chain(c.oc_graph_first_initializer(graph), c.oc_value_next_initializer)),
        )

    def get_nodes_by_op_type(self, op_type: str) -> list[Node]:
        return [node for node in self.graph.node if node.op_type == op_type]

    def get_node_from_name(self, node_name: str) -> Node | None:
        return next((node for node in self.graph.node if node.name == node_name), None)

    def get_node_index(self, node: Node) -> int | None:
        return next((i for i, each in enumerate(self.graph.node) if each == node), None)

    def get_finn_nodes(self) -> list[Node]:
        """Those in a domain of qonnx or FINN."""
        return [node for node in self.graph.node if node.domain.startswith(_FINN_DOMAINS)]

    def get_non_finn_nodes(self) -> list[Node]:
        return [node for node in self.graph.node if not node.domain.startswith(_FINN_DOMAINS)]

    def get_first_global_in(self) -> str:
        return self.graph.input[0].name

    def get_first_global_out(self) -> str:
        return self.graph.output[0].name

    def get_all_tensor_names(self) -> list[str]:
        """Each once, whether or not its type is declared."""
        graph = self.graph
        names = [tensor.name for tensor in graph.input + graph.initializer]
        names += [name for node in graph.node for name in node.output if name]
        return list(dict.fromkeys(names))

    def get_tensor_fanout(self, tensor_name: str) -> int:
        """The number of nodes that read it."""
        return len(self.find_consumers(tensor_name))

    def find_upstream(
        self, tensor_name: str, finder_fxn: Callable[[Node], bool], keep_if_not_found: bool = False
    ) -> list[Node]:
        """The producers along first inputs, up to one that `finder_fxn` accepts; else none."""
        chain: list[Node] = []
        node = self.find_producer(tensor_name)
        while node:
            chain.append(node)
            if finder_fxn(node):
                return chain
            node = self.find_producer(node.input[0]) if node.input else None
        return chain if keep_if_not_found else []

    def find_producer(self, tensor_name: str) -> Node | None:
        value = self._handle.find(tensor_name)
        producer = value and c.oc_value_producer(value)
        return Node(self._handle, producer) if producer else None

    def _holder(self, use: Pointer) -> Pointer | None:
        node: Pointer | None = c.oc_use_node(use)
        while node and c.oc_node_graph(node) != self._handle.graph:
            node = c.oc_graph_owner(c.oc_node_graph(node))
        return node

    def find_consumers(self, tensor_name: str) -> list[Node]:
        """Each once. A node whose subgraph reads the tensor counts as reading it."""
        value = self._handle.find(tensor_name)
        uses = _chain(value and c.oc_value_first_use(value), c.oc_use_next)
        return [Node(self._handle, node) for node in dict.fromkeys(map(self._holder, uses)) if node]

    def find_consumer(self, tensor_name: str) -> Node | None:
        """The only consumer. Raises if there are several, rather than choose among them."""
        consumers = self.find_consumers(tensor_name)
        if len(consumers) > 1:
            raise UsageError(f"{tensor_name!r} has several consumers; use find_consumers")
        return consumers[0] if consumers else None

    def find_direct_predecessors(self, node: Node) -> list[Node] | None:
        return [found for found in map(self.find_producer, node.input) if found] or None

    def find_direct_successors(self, node: Node) -> list[Node] | None:
        return [found for name in node.output for found in self.find_consumers(name)] or None

    def is_fork_node(self, node: Node) -> bool:
        """Whether its results have several readers, of which the graph's outputs may be some."""
        outputs = [self._handle.value(name) for name in node.output if name]
        readers = len(self.find_direct_successors(node) or ())
        return readers + sum(bool(c.oc_value_is_output(value)) for value in outputs) > 1

    def is_join_node(self, node: Node) -> bool:
        """Whether several of its inputs come from nodes or from the graph's inputs."""
        inputs = [self._handle.value(name) for name in node.input if name]
        return sum(not c.oc_value_initializer(value) for value in inputs) > 1

    def _own(self, node: Node) -> Pointer:
        if node._handle is not self._handle:
            raise UsageError(f"{node!r} belongs to another model")
        return node._pointer

    def _rewriter(self) -> Pointer:
        if not (self._handle.model and self._handle.rewriter):
            raise UsageError("nodes are added and replaced within a Transformation's apply()")
        self._handle.note_edit()
        return self._handle.rewriter

    def add_node(
        self,
        op_type: str,
        inputs: Sequence[str],
        *,
        before: Node,
        domain: str = "",
        output_count: int = 1,
        **attributes: Any,
    ) -> Node:
        """Its outputs get fresh names. Unless it is in use by the next replace(), it goes again."""
        rewriter = self._rewriter()
        if output_count < 1:
            raise UsageError("a node needs an output")
        values = [self._handle.value(name) if name else None for name in inputs]
        c.oc_rewriter_move_to(rewriter, self._own(before))
        operands = len(values), array_of(ctypes.c_void_p, values), output_count
        node = Node(self._handle, c.oc_emit_in(rewriter, to_c(domain), to_c(op_type), *operands))
        for name, value in attributes.items():
            node.set_nodeattr(name, value)
        return node

    def replace(self, old: str | Sequence[str], new: str | Sequence[str]) -> None:
        """Has all that read a tensor read another, and removes what is then left unused."""
        rewriter = self._rewriter()
        names = ([each] if isinstance(each, str) else each for each in (old, new))
        values = [[self._handle.value(name) for name in side] for side in names]
        for value, replacement in list(zip(*values, strict=True)):
            c.oc_replace(rewriter, value, replacement)
        if c.oc_rewriter_has_failed(rewriter):
            raise ModelError(f"{new!r} is not of the type of {old!r}")
        c.oc_rewriter_commit(rewriter)

    def remove_node(self, node: Node) -> None:
        pointer = self._own(node)
        for name in filter(None, node.output):
            if c.oc_value_use_count(self._handle.value(name)):
                raise UsageError(f"{node!r} cannot be removed while {name!r} is in use")
        c.oc_node_remove(pointer)
        self._handle.note_edit()
