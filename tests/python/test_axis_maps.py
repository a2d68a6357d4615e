"""The axis maps, held against what the operators compute, and a plug-in's map in the passes."""

import re
from collections import defaultdict

import numpy as np
import onnx
import pytest
from backend import load_cases, read_value
from collection import ROOT
from installation import compile_plugin
from onnx import helper, numpy_helper

QONNX, LAST = "qonnx.custom_op.general", "qonnx.custom_op.channels_last"


@pytest.fixture(scope="module")
def transform(onnxclean, tmp_path_factory):
    """Runs the program with both plug-ins of tests/axes, and returns the process and its output."""
    folder = tmp_path_factory.mktemp("axes")
    plugins = []
    for source in sorted((ROOT / "tests/axes").glob("*.c")):
        built = compile_plugin(source, folder / f"{source.stem}.so", ["-I", ROOT / "include"])
        plugins += ["--plugin", built]

    def run(model, *words, status=0):
        onnx.save(model, folder / "in.onnx")
        done = onnxclean(*plugins, *words, folder / "in.onnx", folder / "out.onnx", status=status)
        return done, folder / "out.onnx"

    return run


def frozen(model, arrays):
    result = onnx.ModelProto()
    result.CopyFrom(model)
    result.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in arrays.items())
    result.ir_version = max(result.ir_version, 4)
    del result.graph.input[:]
    return result


def try_map(transform, model):
    """How many independent axes and how many orders were found true."""
    done, _ = transform(model, "--verify", "off", "--pass", "TryAxisMap")
    counts = re.search(r"tried (\d+) axes and (\d+) orders", done.stdout + done.stderr)
    return np.array([int(count) for count in counts.groups()] if counts else [0, 0])


def backend_cases():
    """Those of one node, by operator."""
    found = defaultdict(list)
    for case in load_cases():
        nodes = case.model.graph.node
        if len(nodes) == 1 and case.has_only_tensors and "" not in nodes[0].output:
            found[nodes[0].op_type].append(case)
    return found


def can_be_cut_up(graph):
    """Gather and Concat do not take the types that came after bfloat16."""
    types = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
    return max(types) <= onnx.TensorProto.BFLOAT16


BACKEND = backend_cases()
del BACKEND["RegexFullMatch"]  # which has no kernel
# What the maps must go on claiming, of the operators that are not elementwise.
REARRANGED = """ArgMax ArgMin AveragePool BatchNormalization CastLike Concat Conv ConvInteger
ConvTranspose CumSum DequantizeLinear Dropout Expand Flatten Gather GlobalAveragePool GlobalMaxPool
GroupNormalization Hardmax InstanceNormalization LRN LayerNormalization LogSoftmax LpNormalization
LpPool MaxPool Pad QLinearConv QuantizeLinear RMSNormalization ReduceL1 ReduceL2 ReduceLogSum
ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Reshape Resize
Slice Softmax Split Squeeze TopK Transpose Unsqueeze Upsample"""
FIXED = "DepthToSpace Gemm MatMul SpaceToDepth"


@pytest.mark.parametrize("op_type", sorted(BACKEND))
def test_backend_cases(transform, op_type):
    axes = orders = 0
    for case in BACKEND[op_type]:
        declared = {value.name: value for value in case.model.graph.input}
        arrays = {name: read_value(p, declared[name]) for name, p in case.input_files().items()}
        if sum(x.size for x in arrays.values()) < 5000 and can_be_cut_up(case.model.graph):
            axes, orders = try_map(transform, frozen(case.model, arrays)) + np.array([axes, orders])
    assert orders > 0 or op_type not in REARRANGED.split()
    assert axes > 0 or op_type not in REARRANGED.split() + FIXED.split()


def parse(opset, graph):
    imports = f'"" : {opset}, "{QONNX}" : 1, "{LAST}" : 1, "outside" : 1'
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> g {graph}")


def one_node(rng, opset, inputs, node):
    """Inputs that are declared with no value get random ones."""
    outputs = node.split("=")[0].replace(",", " ").split()
    model = parse(opset, f"({inputs}) => ({', '.join(outputs)}) {{ {node} }}")
    given = {tensor.name for tensor in model.graph.initializer}
    arrays = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        if value.name not in given:
            numbers = rng.uniform(0.5, 9, [dim.dim_value for dim in tensor.shape.dim])
            arrays[value.name] = numbers.astype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    return frozen(model, arrays)


X, IMAGE = "float[2,3,4] x", "float[2,4,4,6] x"
VECTOR = "float[3] v"
# What the backend cases lack: old opsets, qonnx's operators, and batches of more than one image.
# A row is the opset, the inputs, the node, the axes that are not mixed, and whether it rearranges.
NODES = [
    (6, f"{X}, {VECTOR}", "y = Add <broadcast = 1, axis = 1> (x, v)", 3, False),
    (6, f"{X}, float[4] v", "y = Mul <broadcast = 1> (x, v)", 3, False),
    (6, f"{X}, {VECTOR}", "y = PRelu(x, v)", 3, False),
    (6, X, "y = Sum(x, x)", 3, True),
    (13, f"{X}, float[3,1] v", "y = Sub(v, x)", 3, True),
    (11, X, "y = Softmax(x)", 1, True),
    (11, X, "y = LogSoftmax <axis = -1> (x)", 2, True),
    (11, X, "y = Hardmax(x)", 1, True),
    (9, X, "y = Slice <starts = [0, 1], ends = [1, 3]> (x)", 1, True),
    (13, f"{X}, int32[1] s = {{1}}, int32[1] e = {{2}}", "y = Slice(x, s, e)", 2, True),
    (9, X, "y = Pad <pads = [0, 1, 0, 0, 0, 2]> (x)", 1, True),
    (1, X, "y = Pad <paddings = [0, 0, 1, 0, 0, 2]> (x)", 2, True),
    (7, X, "y = Upsample <scales = [1.0, 1.0, 2.0]> (x)", 2, True),
    (10, f"{X}, float[3] s = {{1, 1, 1.5}}", 'y = Resize <mode = "linear"> (x, s)', 2, True),
    (13, f"{X}, int64[3] s = {{2, 3, 7}}", 'y = Resize <mode = "cubic"> (x, "", "", s)', 2, True),
    (11, X, "y = ReduceSum <axes = [-1, 0], keepdims = 0> (x)", 1, True),
    (11, X, "y = ReduceMax <keepdims = 0> (x)", 0, True),
    (11, "float[2,1,3] x", "y = Squeeze <axes = [1]> (x)", 2, True),
    (11, "float[2,1,3] x", "y = Squeeze(x)", 0, True),
    (11, X, "y = Squeeze(x)", 0, False),
    (11, "float[2,3] x", "y = Unsqueeze <axes = [-2]> (x)", 2, True),
    (13, f"{X}, int64 i = {{1}}", "y = Gather <axis = 1> (x, i)", 2, True),
    (13, f"{X}, int64[2,2] i = {{1, 0, 2, 2}}", "y = Gather <axis = 1> (x, i)", 4, False),
    (13, f"{X}, int64[3] s = {{2, 4, 3}}", "y = Reshape(x, s)", 1, True),
    (13, f"{X}, int64[2] s = {{6, 4}}", "y = Reshape(x, s)", 1, True),
    (13, f"{X}, int64[2] s = {{1, 4}}", "y = Expand(x, s)", 3, True),
    (13, f"{X}, int64[3] s = {{1, 2, 1}}", "y = Tile(x, s)", 2, True),
    (13, f"{X}, float[2,4,5] w", "y = MatMul(x, w)", 3, False),
    (13, f"float[4,2] a, float[3,4] b, {VECTOR}", "y = Gemm <transA = 1, transB = 1> (a, b, v)", 2,
     False),
    (13, f"{X}, float[5,3,2] w", "y = Conv <pads = [1, 0], strides = [2]> (x, w)", 1, True),
    (13, f"{X}, float[3,2,2] w", "y = ConvTranspose <output_padding = [1], strides = [2]> (x, w)",
     1, True),
    (13, X, "y, i = MaxPool <kernel_shape = [2]> (x)", 0, True),
    (13, X, "y = GlobalLpPool(x)", 2, True),
    (13, X, "y = LRN <size = 3> (x)", 1, True),
    (13, IMAGE, "y = DepthToSpace <blocksize = 2> (x)", 1, False),
    (7, f"{X}, float[3,4] v", "y = BatchNormalization <spatial = 0> (x, v, v, v, v)", 2, False),
    (15, "float[3] x, float[1] v", "y = BatchNormalization(x, v, v, v, v)", 1, False),
    (13, f"{X}, {VECTOR}", "y = QuantizeLinear <axis = -2> (x, v)", 3, True),
    (21, f"{X}, float[2,3,2] s", "y = QuantizeLinear <axis = 2, block_size = 2> (x, s)", 2, True),
    (13, X, f"y = {QONNX}.DebugMarker(x)", 3, True),
    (13, f"{X}, float[3,1] s", f"y = {QONNX}.BipolarQuant(x, s)", 3, True),
    (13, f"{X}, float[4,2] w", f"y = {QONNX}.XnorPopcountMatMul(x, w)", 3, False),
    (13, f"{X}, float[3,5] t", f'y = {QONNX}.MultiThreshold <out_dtype = "UINT4", '
     'data_layout = "NCW"> (x, t)', 3, True),
    (13, f"{IMAGE}, float[6,5] t", f'y = {QONNX}.MultiThreshold <out_dtype = "UINT4", '
     'data_layout = "NHWC"> (x, t)', 4, True),
    (13, f"{X}, float[4,5] t", f'y = {QONNX}.MultiThreshold <out_dtype = "INT4"> (x, t)', 1, False),
    (13, IMAGE, f"y = {QONNX}.QuantAvgPool2d <kernel = 2, stride = 2, ibits = 4, obits = 4, "
     "signed = 0> (x)", 2, True),
    (13, IMAGE, f"y = {QONNX}.MaxPoolNHWC <kernel_shape = [2, 2]> (x)", 2, False),
    (13, IMAGE, f"y = {QONNX}.Im2Col <kernel_size = [2, 2], stride = [1, 1], "
     'input_shape = "(2,4,4,6)"> (x)', 1, False),
    (13, f"{X}, float[5,2,4] w", f"y = {LAST}.Conv(x, w)", 1, False),
    (13, X, f"y = {LAST}.AveragePool <kernel_shape = [2]> (x)", 2, False),
    (13, f"{X}, float[4] v", f"y = {LAST}.BatchNormalization(x, v, v, v, v)", 3, False),
    (13, f"{X}, {VECTOR}", "y = outside.Scale(x, v)", 3, True),
]  # fmt: skip


@pytest.mark.parametrize("row", NODES, ids=lambda row: row[2])
def test_other_nodes(transform, rng, row):
    axes, orders = try_map(transform, one_node(rng, *row[:3]))
    assert (axes, orders > 0) == row[3:]


@pytest.mark.parametrize("op_type", ["ScaleWithoutLink", "ScaleWithoutArgument"])
def test_a_wrong_map_is_caught(transform, rng, op_type):
    model = one_node(rng, 13, f"float[3,3,3] x, {VECTOR}", f"y = outside.{op_type}(x, v)")
    done, _ = transform(model, "--verify", "off", "--pass", "TryAxisMap", status=3)
    assert "does not fit" in done.stderr


def between(before, node, after):
    return parse(
        13,
        f"""(float[1,3,3,3] x) => (float[1,3,3,3] y) <float[3] v = {{1, 2, 3}}>
        {{ a = {before}(x) b = {node} y = {after}(b) }}""",
    )


POOL = "MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]>"
OUTSIDE = ["outside.Scale(a, v)", "outside.Scale <axis = -1> (a, v)", "outside.Square(a)"]


def verified(transform, model, step):
    return onnx.load(transform(model, "--require-verified", "--pass", step)[1]).graph


def count_transposes(graph):
    return sum(node.op_type == "Transpose" for node in graph.node)


@pytest.mark.parametrize("node", OUTSIDE)
def test_the_passes_read_the_map_of_a_plugin(transform, node):
    model = between(POOL, node, POOL)
    output = verified(transform, model, "ChangeBatchSize:bsize=5").output[0]
    assert output.type.tensor_type.shape.dim[0].dim_value == 5
    assert count_transposes(verified(transform, model, "ConvertToChannelsLast")) == 2
    model = between("Transpose <perm = [0, 3, 1, 2]>", node, "Transpose <perm = [0, 2, 3, 1]>")
    assert count_transposes(verified(transform, model, "MergeTransposes")) == 0


def test_without_a_map_they_stop(transform):
    model = between(POOL, "outside.ScaleWithoutMap(a, v)", POOL)
    done, _ = transform(model, "--pass", "ChangeBatchSize:bsize=5", status=3)
    assert "not known to keep the samples of a batch apart" in done.stderr
    assert count_transposes(verified(transform, model, "ConvertToChannelsLast")) == 4
