"""The models and the inputs that a seed stands for."""

import numpy as np
import onnx
from onnx import TensorProto, helper

from . import control, measures
from .builder import FLOAT, Builder, Shared, grow
from .feeds import draw_trials

STALE = "Some declared sizes hold only for some inputs."


def choose_outputs(g, last):
    """Every result that nothing reads, and a few values from within patterns."""
    read = {name for node in g.nodes for name in node.input}
    outputs = [x for x in g.made if (x in g.operands and x.name not in read) or g.chance(0.04)]
    return outputs if last in outputs else [*outputs, last]


@np.errstate(over="ignore")
def random_model(seed, draw=0):
    """A model, and its inputs for each trial. Each draw gives another."""
    shared = Shared.seeded(seed + (draw << 40))
    shared.real = shared.rng.choices([FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16], [6, 1, 1])[0]
    shared.open_share = shared.rng.choice([0, 0.4, 0.4, 0.7])
    g = Builder(shared)
    g.operands.append(g.input([g.size() for _ in range(g.pick(0, 1, 2, 2, 3, 3, 3, 4, 4))]))
    outputs = choose_outputs(g, grow(g, g.operands[0], g.pick(1, 2, 3, 4)))
    graph = g.graph(
        [x.declared() for x in shared.inputs], [y.declared(g.chance(0.3)) for y in outputs]
    )
    graph.value_info.extend(shared.value_info)
    imports = [helper.make_opsetid("", g.opset)]
    oldest = max(helper.find_min_ir_version_for(imports), 8 if shared.functions else 4)
    imports += [helper.make_opsetid(control.DOMAIN, 1)] * bool(shared.functions)
    imports += [helper.make_opsetid(measures.FOREIGN, 1)] * bool(shared.value_info)
    version = g.pick(oldest, max(oldest, 11))
    model = helper.make_model(
        graph, opset_imports=imports, functions=shared.functions, ir_version=version
    )
    if shared.is_stale:
        model.doc_string = STALE
    if g.chance(0.15):
        model = onnx.shape_inference.infer_shapes(model)
    return model, draw_trials(shared)
