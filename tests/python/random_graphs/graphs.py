"""Looking into ONNX's graphs."""


def all_graphs(graph):
    """A graph comes before those within it."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from all_graphs(attribute.g)


def all_nodes(graph):
    return [node for inner in all_graphs(graph) for node in inner.node]


def names_read(graph):
    outputs = {y.name for inner in all_graphs(graph) for y in inner.output}
    return outputs | {name for node in all_nodes(graph) for name in node.input}


def input_names(graph):
    """The required ones, and those with a default."""
    stored = {tensor.name for tensor in graph.initializer}
    names = [x.name for x in graph.input]
    return [name for name in names if name not in stored], [n for n in names if n in stored]


def declared_sizes(value):
    dims = value.type.tensor_type.shape.dim
    return [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in dims]
