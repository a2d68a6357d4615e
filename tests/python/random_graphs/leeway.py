"""How far a right result may lie from what onnxruntime gives for the original.

The original is replayed node by node, many times, each time as another right runtime or a rewrite
that rounds might compute it. An element may be off by twice as much as the replays are, and may be
anything if they disagree on whether it is NaN or infinite. Only the original is consulted.

Rounding. Each float result moves by a few units in the last place: of the sum of its terms' sizes
if it is a sum, and of 1 if it is small. There are two exceptions.
- Nothing moves on the way to a jump or a pole whose operand has the same bits in every runtime,
  since it comes from inputs and sizes through IEEE arithmetic in 32 or 64 bits alone.
- On the way to a pole or a root, small values keep their relative accuracy, so no tail is lost.

What ONNX leaves open takes other outcomes in the replays: a Cast of a float that the integer
cannot hold, the greatest of several values with a NaN among them, a Softmax over NaN or infinity,
the sign of the greater of 0 and -0, a window or a mean over nothing, an infinity that an
interpolation weighs with 0 or that a Clip with no bound meets, and whether 16-bit results keep more
bits. This does not hold for a node of constants. Only a fold could change that outcome, and a fold
must leave it alone.

Real arithmetic has no NaN and no infinity. Two rewrites that round move them, and may where no node
tests for one: a written-out Softmax whose sum overflows or vanishes, and a dilated Conv, whose
window may take in what it skips.

An input proves nothing where onnxruntime is wrong about the original's shapes: ONNX's inference
refuses a node's very operands or gives another shape, or a window that does not fit is placed all
the same. Nor does one on which the replays take different branches, or some do not run.

Where onnxruntime's run of the whole model differs from its run node by node, both are accepted. So
is ONNX's result where onnxruntime departs from it: its MaxPool gives the lowest finite number for
-inf, its Where 0 for -0, its Softplus of doubles overflows, and its MeanVarianceNormalization has
no epsilon. Its recurrent layers turn NaN into numbers, so a sequence that is not finite may give
anything."""

import numpy as np
import onnx
from onnx import numpy_helper

from .tape import Tape, Unsettled, type_of, widened

REPLAYS = 64
MARGIN = 2
UNITS_IN_LAST_PLACE = {"float16": 2, "float32": 8, "float64": 8}
# Relative and absolute, as for verification.
TOLERANCES = {"float16": (5e-3, 1e-4), "float32": (1e-4, 1e-6), "float64": (1e-9, 1e-12)}


def names(text):
    return frozenset(text.split())


# An operator that is in none of the next sets moves or selects elements, and is exact.
IEEE = names("Add Sub Mul Div Reciprocal Sqrt LeakyRelu PRelu Clip Max Min")
SUMS = names("""AveragePool BatchNormalization Conv ConvTranspose CumSum Einsum Gemm
    GlobalAveragePool MatMul Mean ReduceMean ReduceSum Sum""")
# Library functions that are accurate relative to their result, and those that are only beside 1.
KEEP_TAILS = names("Atan Erf Exp GlobalLpPool Log LpNormalization LpPool Pow ReduceL2 Softmax Tanh")
RECURRENT = names("GRU LSTM RNN")
LOSE_TAILS = RECURRENT | names("""Cos Elu Gelu GroupNormalization HardSigmoid HardSwish
    InstanceNormalization LayerNormalization LogSoftmax MeanVarianceNormalization Mish
    RMSNormalization Selu Sigmoid Sin Softplus Softsign Swish""")

# ONNX's bodies for these write their constants as floats, even for doubles.
WITH_FLOAT_CONSTANTS = names("Gelu HardSwish")

JUMPS = names("""ArgMax ArgMin Ceil Equal Floor Greater GreaterOrEqual Hardmax IsInf IsNaN Less
    LessOrEqual Mod Range Round Shrink Sign ThresholdedRelu""")
TESTS = names("Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual")
POLES = {"Div": 1, "Log": 0, "Reciprocal": 0}
LAYERS = names("Conv ConvTranspose Einsum Gemm MatMul")
WINDOWS = names("AveragePool Conv LpPool MaxPool")
SEARCHES = names("ArgMax ArgMin GlobalMaxPool Hardmax MaxPool ReduceMax ReduceMin")
PICK_A_ZERO = SEARCHES | names("Clip Max Min PRelu Relu Where")
NEED_ELEMENTS = WINDOWS | names("""ConvTranspose GlobalAveragePool GlobalLpPool GlobalMaxPool
    ReduceMean""")


def is_float(slot):
    return slot.dtype.kind == "f"


def is_sum(step):
    if step.op_type in ("Resize", "Upsample"):
        return step.attributes.get("mode", b"nearest") != b"nearest"
    return step.op_type in SUMS and (step.op_type not in ("Sum", "Mean") or len(step.inputs) > 2)


def is_ieee(step):
    return step.op_type in IEEE | {"Sum", "Mean"} and not is_sum(step)


def depends_on_runtime(step):
    if step.outputs[0].dtype == np.float16 and (is_ieee(step) or step.op_type == "Cast"):
        return is_float(step.inputs[0])
    return is_float(step.outputs[0]) and (is_sum(step) or step.op_type in KEEP_TAILS | LOSE_TAILS)


def sources(step):
    """The inputs whose elements count."""
    return [] if step.op_type in ("Shape", "Size") else step.inputs


def sensitive_operands(step):
    if step.op_type in POLES:
        return [step.inputs[POLES[step.op_type]]]
    if step.op_type in ("Resize", "Upsample"):
        return step.inputs[1:]
    is_jump = step.op_type in JUMPS or (step.op_type == "Cast" and not is_float(step.outputs[0]))
    return step.inputs if is_jump else []


def protected_slots(steps):
    """Those whose bits matter, and those whose tails do."""
    varying, pinned, tails = set(), set(), set()
    for step in steps:
        if depends_on_runtime(step) or varying.intersection(sources(step)):
            varying.update(step.outputs)
    for step in reversed(steps):
        if varying.isdisjoint(sensitive_operands(step)):
            pinned.update(sensitive_operands(step))
        if pinned.intersection(step.outputs):
            pinned.update(sources(step))
        if step.op_type in POLES or step.op_type == "Sqrt":
            tails.add(step.inputs[POLES.get(step.op_type, 0)])
        if tails.intersection(step.outputs) and step.op_type not in LAYERS | JUMPS:
            tails.update(sources(step))
    return pinned, tails


def tested_slots(steps):
    """Those that reach a node which can tell a NaN or an infinity from a number."""
    tested = set()
    for step in reversed(steps):
        if step.op_type in TESTS or tested.intersection(step.outputs):
            tested.update(sources(step))
    return tested


def beyond_real_numbers(step, arrays, y, made_by):
    """A mask of the result."""
    operands = [made_by.get(x) for x in step.inputs]
    if step.op_type == "Div" and operands == ["Exp", "ReduceSum"]:
        return ~np.isfinite(arrays[1]) | (arrays[1] < np.finfo(step.outputs[0].dtype).tiny)
    if step.op_type == "Conv" and max(step.attributes.get("dilations", [1])) > 1:
        return ~np.isfinite(arrays[0]).all(axis=tuple(range(1, y.ndim)), keepdims=True)
    return False


def window_fits(step):
    sizes = np.array(step.inputs[0].array.shape[2:])
    taps = step.attributes.get("kernel_shape") or step.inputs[1].array.shape[2:]
    span = (np.array(taps) - 1) * step.attributes.get("dilations", 1) + 1
    pads = np.reshape(step.attributes.get("pads", [0, 0]), (2, -1)).sum(axis=0)
    return step.attributes.get("auto_pad", b"").startswith(b"SAME") or all(sizes + pads >= span)


def require_standard_shapes(step, opset):
    if step.op_type in WINDOWS and not window_fits(step):
        raise Unsettled("a window does not fit")
    given = {n: x.array for n, x in zip(filter(None, step.node.input), step.inputs, strict=True)}
    types = {name: type_of(x, x.shape) for name, x in given.items()}
    data = {name: numpy_helper.from_array(x) for name, x in given.items() if x.ndim < 2}
    schema = onnx.defs.get_schema(step.op_type, opset)
    imports = [onnx.helper.make_opsetid("", opset)]
    try:
        inferred = onnx.shape_inference.infer_node_outputs(
            schema, step.node, types, data, opset_imports=imports
        )
    except onnx.shape_inference.InferenceError:
        raise Unsettled(f"ONNX refuses the operands of a {step.op_type}") from None
    for name, y in zip(step.node.output, step.outputs, strict=True):
        dims = inferred[name].tensor_type.shape.dim if name in inferred else []
        pairs = zip(dims, y.array.shape, strict=False)
        if any(dim.HasField("dim_value") and dim.dim_value != size for dim, size in pairs):
            raise Unsettled(f"ONNX gives a {step.op_type} another shape")


def require_standard_run(tape):
    for step in tape.steps:
        if step.node and not step.node.domain:
            require_standard_shapes(step, tape.opset)


def open_elements(step, arrays, y):
    """A mask of the result."""
    x = arrays[0]
    if step.op_type == "Cast" and x.dtype.kind == "f" and y.dtype.kind in "iu":
        limits, whole = np.iinfo(y.dtype), np.trunc(x.astype(np.float64))
        return ~((whole >= limits.min) & (whole < float(limits.max + 1)))
    if step.op_type in NEED_ELEMENTS and x.size == 0:
        return True
    if step.op_type in ("Resize", "Upsample") and is_sum(step):
        return not np.isfinite(x).all()
    if step.op_type in ("LogSoftmax", "Softmax"):
        return not (x < np.inf).all()
    if step.op_type in RECURRENT:
        return ~np.isfinite(x).all(axis=(0, 2))[:, None]
    if step.op_type in SEARCHES and x.dtype.kind == "f" and np.isnan(x).any():
        if step.op_type in ("ArgMax", "ArgMin", "Hardmax"):
            axis, is_kept = step.attributes.get("axis"), y.ndim == x.ndim
            return np.isnan(x).any(axis=axis, keepdims=is_kept)
        mark = np.isnan(x).astype(x.dtype) * (-1 if step.op_type == "ReduceMin" else 1)
        return step.compute(mark, *arrays[1:])[0] != 0
    return False


def scaled_input(step, x, scale):
    """onnxruntime's InstanceNormalization adds a shift to this, which may cancel it."""
    variance = x.var(axis=tuple(range(2, x.ndim)), keepdims=True)
    factor = scale.reshape(-1, *[1] * (x.ndim - 2))
    return np.abs(x * factor) / np.sqrt(variance + step.attributes.get("epsilon", 1e-5))


class Replay:
    def __init__(self, tape, protected, seed):
        self.tape, (self.pinned, self.tails) = tape, protected
        self.tested = tested_slots(tape.steps)
        self.made_by = {y: step.op_type for step in tape.steps for y in step.outputs}
        self.rng = np.random.default_rng(seed)
        self.strength = (1, 1, 0.4, 0.15)[seed % 4]
        self.prefers_numbers = seed // 8 % 2
        self.keeps_more_bits = seed // 4 % 2

    def now_and_then(self, mask, other, y):
        return np.where(mask & (self.rng.random(y.shape) < 0.4), other, y).astype(y.dtype)

    def moved(self, array, size, dtype):
        """By some units in the last place of `size`. What could be 0 sometimes is."""
        reach = np.float64(np.finfo(dtype).eps) * UNITS_IN_LAST_PLACE[dtype.name] * size
        reach = np.where(np.isfinite(reach), reach, 0)
        reach = np.where(array != 0, np.maximum(reach, np.finfo(array.dtype).tiny), reach)
        shift = reach * self.strength * self.rng.uniform(-1, 1, array.shape)
        result = np.where(reach > 0, array + shift, array).astype(array.dtype)
        return self.now_and_then((reach > 0) & (np.abs(array) <= reach), 0 * result, result)

    def rounded(self, step, arrays, y):
        slot, size = step.outputs[0], np.abs(y)
        if is_sum(step):
            terms = [np.abs(x) if x.dtype.kind == "f" else x for x in arrays]
            if step.op_type == "BatchNormalization":
                terms[3] = -terms[3]
            size = np.maximum(size, np.abs(step.compute(*terms)[0]))
            y = self.now_and_then(y == 0, -y, y)
        elif step.op_type in KEEP_TAILS | LOSE_TAILS:
            first = self.moved(arrays[0], np.abs(arrays[0]), step.inputs[0].dtype)
            y = step.compute(first, *arrays[1:])[0]
        if step.op_type == "InstanceNormalization":
            size = np.maximum(size, scaled_input(step, *arrays[:2]))
        if step.op_type in LOSE_TAILS or slot not in self.tails:
            size = np.maximum(size, 1)
        is_coarse = step.op_type in WITH_FLOAT_CONSTANTS and slot.dtype == np.float64
        return self.moved(y, size, np.dtype(np.float32) if is_coarse else slot.dtype)

    def other_outcome(self, step, arrays, y):
        mask = open_elements(step, arrays, y)
        if step.outputs[0] not in self.tested:
            mask = mask | beyond_real_numbers(step, arrays, y, self.made_by)
        if np.any(mask):
            floats = [np.nan, np.inf, -np.inf, 0, 1, -1, 50, -50]
            floats = floats[3:] if self.prefers_numbers else floats
            whole = [0, 1, 2, -1, -(2**7), -(2**31), -(2**63)]
            others = self.rng.choice(floats if y.dtype.kind == "f" else whole, y.shape)
            y = np.where(mask, others.astype(y.dtype), y)
        if y.dtype.kind != "f":
            return y
        if step.op_type in PICK_A_ZERO and any(np.any(np.signbit(x) & (x == 0)) for x in arrays):
            y = self.now_and_then(y == 0, -y, y)
        if step.op_type in ("MaxPool", "GlobalMaxPool"):
            y = self.now_and_then(y == np.finfo(y.dtype).min, -np.inf, y)
        if step.op_type == "Clip":
            largest = np.finfo(step.outputs[0].dtype).max
            y = self.now_and_then(np.abs(y) >= largest, np.copysign(np.inf, y), y)
            y = self.now_and_then(np.abs(y) >= largest, np.copysign(largest, y), y)
        if step.op_type == "MeanVarianceNormalization" and np.isfinite(arrays[0]).all():
            y = self.now_and_then(np.isnan(y), 0, y)
        if step.op_type == "Softplus":
            y = self.now_and_then(np.isinf(y), arrays[0], y)
        if step.outputs[0].dtype == np.float16 and not self.keeps_more_bits:
            return widened(y.astype(np.float16))
        if step.outputs[0].dtype == np.float16 and step.op_type == "Cast":
            return np.where(np.isinf(y), arrays[0], y).astype(y.dtype)
        return y

    def outputs(self):
        values = {}
        for step in self.tape.steps:
            arrays = [values.get(x, x.array) for x in step.inputs]
            try:
                results = [widened(np.asarray(y)) for y in step.compute(*arrays)]
            except Exception:
                raise Unsettled("whether it runs depends on the runtime") from None
            slot = step.outputs[0]
            is_free = is_float(slot) and is_ieee(step) and slot not in self.pinned
            if is_free or depends_on_runtime(step):
                results[0] = self.rounded(step, arrays, results[0])
            if not slot.is_constant:
                results[0] = self.other_outcome(step, arrays, results[0])
            values |= zip(step.outputs, results, strict=True)
        if any(values.get(x, x.array) != x.array for x in self.tape.decisions):
            raise Unsettled("the path depends on the runtime")
        return [values.get(y, y.array).astype(y.dtype) for y in self.tape.outputs]


def distance(a, b):
    """Infinite between a NaN or an infinity and anything else."""
    same = (a == b) | ((a != a) & (b != b))
    gap = np.abs(a.astype(np.float64) - b.astype(np.float64))
    gap = gap if a.dtype.kind == "f" else np.maximum(gap, 1)
    return np.where(same, 0, np.where(np.isnan(gap), np.inf, gap))


def wrong_elements(got, want, spread=0):
    relative, absolute = TOLERANCES.get(want.dtype.name, (0, 0))
    size = np.nan_to_num(np.abs(want.astype(np.float64)), posinf=0)
    return distance(got, want) > MARGIN * spread + relative * size + absolute


@np.errstate(all="ignore")
def difference(results, wanted, spreads=None):
    """A symptom and its particulars, or None. A spread of None stands for an open shape."""
    if isinstance(results, str):
        return "does not run", results
    for i, (got, want) in enumerate(zip(results, wanted, strict=True)):
        spread = spreads[i] if spreads else 0
        if got.dtype != want.dtype:
            return "another type", f"output {i} is {got.dtype}, not {want.dtype}"
        if spread is None:
            continue
        if got.shape != want.shape:
            return "another shape", f"output {i} is {got.shape}, not {want.shape}"
        if got.tobytes() != want.tobytes() and (wrong := wrong_elements(got, want, spread)).any():
            a, b = got[wrong][0], want[wrong][0]
            symptom = "another value" if np.isfinite([a, b]).all() else "NaN or infinity differs"
            return symptom, f"output {i} has {a} for {b} at {np.argwhere(wrong)[0].tolist()}"
    return None


@np.errstate(all="ignore")
def weigh(serialized, feeds, results, wanted):
    """The difference that the leeway does not cover, or else None and the reason that it does."""
    tape = Tape(onnx.load_from_string(serialized), feeds)
    protected = protected_slots(tape.steps)
    spreads = [0] * len(wanted)

    def widen(outputs):
        for i, (y, want) in enumerate(zip(outputs, wanted, strict=True)):
            is_open = spreads[i] is None or y.shape != want.shape
            spreads[i] = None if is_open else np.maximum(spreads[i], distance(y, want))
        return difference(results, wanted, spreads)

    try:
        require_standard_run(tape)
        if not widen([y.array.astype(y.dtype) for y in tape.outputs]):
            return None, "onnxruntime gives other results node by node"
        for seed in range(REPLAYS):
            if not (found := widen(Replay(tape, protected, seed).outputs())):
                return None, "rounding, or an open outcome"
    except Unsettled as reason:
        return None, str(reason)
    return found, None


def is_standard(serialized, feeds):
    """Whether every node of the run has the shape that ONNX gives it."""
    tape = Tape(onnx.load_from_string(serialized), feeds)
    try:
        require_standard_run(tape)
    except Unsettled:
        return False
    return True
