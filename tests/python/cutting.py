"""Cuts a model in two with ExtractSubgraph, at a random place."""

import re

from random_graphs.graphs import all_graphs, names_read


def reads(node):
    inner = [g for a in node.attribute if a.HasField("g") for g in all_graphs(a.g)]
    return {*node.input, *(name for graph in inner for name in names_read(graph))} - {""}


def needed_nodes(graph):
    wanted, nodes = {y.name for y in graph.output}, []
    for node in reversed(graph.node):
        if wanted & set(node.output):
            wanted |= reads(node)
            nodes.insert(0, node)
    return nodes, wanted


def spec(**lists):
    escaped = (
        (key, re.sub(r"[\\,]", r"\\\g<0>", name)) for key, names in lists.items() for name in names
    )
    return "ExtractSubgraph:" + ",".join(f"{key}={name}" for key, name in escaped)


def random_cut(graph, rng):
    """The passes that give the two parts, or None. Some nodes before the cut go to the second."""
    nodes, _ = needed_nodes(graph)
    early, late = [], set()
    place = rng.integers(1, max(len(nodes), 2))
    for index, node in enumerate(nodes):
        if index < place and not reads(node) & late and rng.random() > 0.3 / place:
            early += filter(None, node.output)
        else:
            late |= set(node.output) - {""}
    read_late = {name for node in nodes if set(node.output) & late for name in reads(node)}
    crossing = [name for name in early if name in read_late]
    outputs = [y.name for y in graph.output]
    of_first = [name for name in outputs if name in early and name not in crossing]
    of_second = [name for name in outputs if name not in of_first]
    if not crossing:
        return None
    return spec(outputs=crossing + of_first), spec(inputs=crossing, outputs=of_second)
