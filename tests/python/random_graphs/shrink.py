"""Makes a failing model smaller for as long as it fails in the same way."""

import copy

import onnx
from onnx import helper

from .graphs import all_graphs, all_nodes, names_read


def keep(field, is_wanted):
    for i in reversed(range(len(field))):
        if not is_wanted(field[i]):
            del field[i]


def prune(model):
    size = None
    while size != model.ByteSize():
        size, read = model.ByteSize(), names_read(model.graph)
        for graph in reversed(list(all_graphs(model.graph))):
            keep(graph.node, lambda node, read=read: read.intersection(node.output))
            keep(graph.initializer, lambda tensor, read=read: tensor.name in read)
        keep(model.graph.value_info, lambda x, read=read: x.name in read)
        keep(model.graph.input, lambda x, read=read: x.name in read)
    called = {node.domain for node in all_nodes(model.graph)} | {""}
    keep(model.functions, lambda function: function.domain in called)
    keep(model.opset_import, lambda entry: entry.domain in called)
    return model


def declaration(name, array, sizes):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), sizes)


def inner_values(judge, model, feeds):
    """Of the main graph, in its order."""
    names = [name for node in model.graph.node for name in node.output]
    probe = copy.deepcopy(model)
    del probe.graph.output[:]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    run = judge.original(probe, [feeds])
    pairs = zip(names, run.expected[0][1], strict=True) if run else []
    return {name: array for name, array in pairs if not isinstance(array, list)}


def ending_at(model, name, array):
    model = copy.deepcopy(model)
    del model.graph.output[:]
    model.graph.output.append(declaration(name, array, [None] * array.ndim))
    return model


def starting_at(model, name, array, sizes):
    model = copy.deepcopy(model)
    keep(model.graph.node, lambda node: list(node.output) != [name])
    keep(model.graph.value_info, lambda x: x.name != name)
    model.graph.input.append(declaration(name, array, sizes))
    return model


def bypassing(model, name, source):
    model = copy.deepcopy(model)
    for node in all_nodes(model.graph):
        node.input[:] = [source if read == name else read for read in node.input]
    return model


def candidates(model, feeds, values):
    outputs = [y.name for y in model.graph.output]
    for name, array in values.items():
        if outputs != [name]:
            yield ending_at(model, name, array), feeds
    for name in outputs if len(outputs) > 2 else []:
        fewer = copy.deepcopy(model)
        keep(fewer.graph.output, lambda y, name=name: y.name != name)
        yield fewer, feeds
    for node in reversed(model.graph.node):
        name = node.output[0]
        if len(node.output) == 1 and name in values and name not in outputs:
            array = values[name]
            for sizes in (array.shape, [None] * array.ndim):
                yield starting_at(model, name, array, sizes), feeds | {name: array}
    for node in all_nodes(model.graph):
        for source in node.input[:2]:
            yield bypassing(model, node.output[0], source), feeds


def shrink(judge, original, pipeline, fault):
    """The small original and its fault, which has feeds."""
    fault.feeds = original.expected[0][0] if fault.feeds is None else fault.feeds
    while True:
        model, count = original.model, len(all_nodes(original.model.graph))
        values = inner_values(judge, model, fault.feeds)
        for smaller, feeds in candidates(model, fault.feeds, values):
            if len(all_nodes(prune(smaller).graph)) >= count:
                continue
            feeds = {x.name: feeds[x.name] for x in smaller.graph.input if x.name in feeds}
            small = judge.original(smaller, [feeds])
            if not small or small.passes_checker < original.passes_checker:
                continue
            found = judge.fault(small, pipeline, "verif" in fault.symptom)
            if found and found.symptom == fault.symptom:
                original, fault, found.feeds = small, found, feeds
                break
        else:
            return original, fault
