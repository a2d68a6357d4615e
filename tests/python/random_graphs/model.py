"""The model and the inputs that a seed stands for."""

import numpy as np
from onnx import helper

from . import arithmetic, control, layers, movement  # noqa: F401 (they register their patterns)
from .builder import BOOL, Builder, Shared, grow
from .sizes import at


def choose_outputs(g, last):
    """Every result that nothing reads, and a few values from within patterns."""
    read = {name for node in g.nodes for name in node.input}
    outputs = [x for x in g.made if (x in g.operands and x.name not in read) or g.chance(0.04)]
    return outputs if last in outputs else [*outputs, last]


def draw_inputs(shared, trial):
    feeds = {}
    for x in shared.inputs:
        if x.name in shared.defaults:
            if trial == 1:
                feeds[x.name] = np.asarray(shared.defaults[x.name] * 2)
            continue
        numbers = shared.numbers.uniform(-3, 3, [at(size, trial) for size in x.shape])
        feeds[x.name] = np.asarray(numbers > 0 if x.dtype == BOOL else numbers.astype(np.float32))
    return feeds


def random_model(seed):
    """A model, and its inputs for each trial."""
    shared = Shared.seeded(seed)
    g = Builder(shared)
    g.operands.append(g.input([g.size() for _ in range(g.pick(0, 1, 2, 2, 3, 3, 3, 4, 4))]))
    outputs = choose_outputs(g, grow(g, g.operands[0], g.pick(1, 2, 3, 4)))
    graph = g.graph(
        [x.declared() for x in shared.inputs], [y.declared(g.chance(0.3)) for y in outputs]
    )
    imports = [helper.make_opsetid("", g.opset)]
    oldest = max(helper.find_min_ir_version_for(imports), 8 if shared.functions else 4)
    imports += [helper.make_opsetid(control.DOMAIN, 1)] * bool(shared.functions)
    model = helper.make_model(
        graph, opset_imports=imports, functions=shared.functions, ir_version=g.pick(oldest, 11)
    )
    return model, [draw_inputs(shared, trial) for trial in sorted(shared.trials)]
