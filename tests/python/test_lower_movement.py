"""Operators that move elements, made to fit small targets and held against onnxruntime."""

import numpy as np
import onnx
import pytest
from lowered import Stored, assert_agree, node_model, operators_of
from onnx import shape_inference

RNG = np.random.default_rng(0)
VIEWS = "Reshape Squeeze Unsqueeze"
INDEXING = "Add Cast Equal Less Mul ReduceSum Sub Where"
STEPS = "{node: {op: Slice, input 4: {has_other_than: 1}}, refused: steps}"


def floats(*shape):
    return RNG.normal(size=shape).astype(np.float32)


def ints(*elements):
    return Stored(elements, np.int64)


def picks(size, *shape):
    return RNG.integers(-size, size, shape)


def case(op_type, inputs, attributes=None, *, to="", rule="", opset=18, **options):
    """`to` lists the target's operators. Without it, the target has any but refuses `rule`."""
    target = f"operators: {[*VIEWS.split(), *to.split()]}\n" if to else ""
    target += f"rules: [{rule}]\n" if rule else ""
    target += f"best_opsets: {opset}\nfinite_inputs: true\n"
    return pytest.param(op_type, opset, inputs, attributes, target, options, id=f"{op_type}-{to}")


def at_rank(most, op_type, inputs, attributes=None, **options):
    """The interface keeps its rank, so the rule spares the nodes that only reshape."""
    rule = (
        f"{{node: {{not: {{op: {VIEWS.split()}}}, any: [{{input: {{rank: {most + 1}..}}}}, "
        f"{{output: {{rank: {most + 1}..}}}}]}}, refused: rank}}"
    )
    return case(op_type, inputs, attributes, rule=rule, **options)


X5 = floats(2, 3, 4, 3, 2)
RANKS = [
    row
    for most in (3, 4)
    for row in [
        at_rank(
            most, "Transpose", [floats(2, 3, 1, 4, 2, 3)], {"perm": [4, 1, 5, 0, 2, 3]}, free=[0]
        ),
        at_rank(most, "Where", [floats(2, 1, 4, 1, 2) > 0, X5, floats(3, 1, 3, 1)]),
        at_rank(most, "Slice", [X5, ints(1, -1), ints(3, 0), ints(1, 3), ints(1, -1)], free=[0]),
        at_rank(most, "Pad", [X5, ints(0, 1, 0, 0, 0, 0, 2, 0, 1, 0)], {"mode": "edge"}, free=[0]),
        at_rank(most, "ReduceL2", [X5, ints(1, 3)], {"keepdims": most % 2}, free=[0]),
        at_rank(most, "Expand", [floats(2, 1, 4, 1, 2), ints(2, 1, 3, 1, 3, 1)]),
        at_rank(most, "Gather", [X5, picks(4, 2, 1, 3)], {"axis": 2}, free=[0]),
        at_rank(most, "MatMul", [X5, floats(3, 1, 2, 5)]),
        at_rank(most, "LayerNormalization", [X5, floats(3, 2)], {"axis": -2}, free=[0]),
        at_rank(most, "Softmax", [X5], {"axis": 2}, opset=11),
        at_rank(most, "TopK", [X5, ints(2)], {"axis": 2}, outputs=2),
        at_rank(most, "Tile", [X5, ints(1, 1, 2, 1, 1)]),
    ]
]

X = floats(3, 4, 5)
TUPLES = np.array([[0, 1], [-1, -2], [1, 3]])
REPEATED = np.array([[0, 1], [-1, -2], [0, -3], [2, 2], [0, 1]])
ONCE = np.array([[[0, -1], [1, 2]], [[2, 0], [-1, 1]]])
COMPARING = f"{INDEXING} Concat Gather Max Min ReduceMax ReduceMin ReduceProd"
SCATTERS = [
    case("ScatterND", [X, Stored(TUPLES), floats(3, 5)], to="Concat Gather"),
    case("ScatterND", [X, Stored(TUPLES), floats(3, 5)], to="Concat Slice"),
    case("ScatterND", [X, TUPLES, floats(3, 5)], to=COMPARING),
    case("ScatterND", [X, TUPLES, floats(3, 5)], to=f"{INDEXING} Expand ScatterElements"),
    case("ScatterElements", [X, Stored(ONCE), floats(2, 2, 2)], {"axis": 1}, to="Concat Gather"),
    case("ScatterElements", [X, ONCE, floats(2, 2, 2)], {"axis": 1}, to=f"{INDEXING} ScatterND"),
    *[
        case("ScatterND", [X, indices, floats(5, 5)], {"reduction": reduction}, to=COMPARING)
        for reduction in ("add", "mul", "max", "min")
        for indices in (REPEATED, Stored(REPEATED))
    ],
    case(
        "MaxUnpool",
        [floats(1, 1, 2, 2), np.array([[[[1, 7], [8, 15]]]])],
        {"kernel_shape": [2, 2], "strides": [2, 2]},
        to=COMPARING,
    ),
]

GATHERS = [
    case("GatherND", [X, TUPLES], to=f"{INDEXING} Gather", free=[0]),
    case("GatherND", [X, picks(3, 2, 2, 1)], to="Gather", free=[0, 1]),
    case("GatherND", [X, picks(4, 3, 2, 2)], {"batch_dims": 1}, to=f"{INDEXING} Gather"),
    case("GatherElements", [X, picks(4, 2, 6, 3)], {"axis": -2}, to=f"{INDEXING} Gather"),
    case("GatherElements", [X, Stored(picks(3, 5, 4, 2))], to="Gather", free=[0]),
    case("Gather", [X, Stored([[0, 2, 4], [-1, 1, 2]])], {"axis": 2}, to="Concat Slice", free=[0]),
    case("Gather", [X, Stored(-2)], {"axis": 1}, to="Split", free=[0, 2]),
    case("Gather", [X, picks(4, 2, 3)], {"axis": 1}, to="GatherND Transpose"),
    case("Gather", [X, picks(4, 2, 3)], {"axis": 1}, to="Expand GatherElements"),
    case("Gather", [X, picks(4, 2, 3)], {"axis": 1}, to="Add Cast Equal MatMul"),
    case("Gather", [X, Stored(picks(4, 2, 3))], {"axis": 1}, to="MatMul"),
]

IMAGE = floats(2, 4, 7, 6)
SLICES = [
    case("Slice", [IMAGE, ints(*starts), ints(*ends), ints(*axes), ints(*steps)], free=[0], **how)
    for starts, ends, axes, steps in [
        ((0, 1), (99, 99), (2, 3), (2, 2)),
        ((1, -5), (3, -1), (1, 2), (1, 3)),
    ]
    for how in [{"to": "Gather"}, {"to": "Conv"}, {"to": "Slice Concat", "rule": STEPS}]
] + [case("Slice", [X, ints(-1), ints(-9), ints(2), ints(-2)], to="Gather")]

PLACINGS = [
    case("Transpose", [IMAGE], {"perm": [0, 2, 1, 3]}, to="Gather", free=[0]),
    case("Concat", [X, floats(3, 2, 5)], {"axis": -2}, to="Add Pad"),
    case("Tile", [X, ints(2, 1, 3)], to="Expand", free=[0]),
    case("Trilu", [X], to="Where", free=[0]),
    case("Trilu", [X, np.array(-1)], {"upper": 0}, to=f"{INDEXING} Gather Range Shape", free=[1]),
    case("Trilu", [X > 0, Stored(1)], to="And Not"),
    case("ReverseSequence", [X, np.array([1, 3, 2, 3])], to=f"{INDEXING} Gather"),
    case("ReverseSequence", [X, ints(4, 1, 3)], {"time_axis": 1, "batch_axis": 0}, to="Gather"),
    case(
        "Col2Im",
        [floats(2, 12, 12), ints(5, 6), ints(2, 3)],
        {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 2]},
        to="Gather Pad ReduceSum",
        free=[0],
    ),
]

DOUBLED = Stored([1, 1, 2, 3], np.float32)
RESIZES = [
    *[
        case("Resize", [IMAGE, None, DOUBLED], to=to, free=[0])
        for to in ("Gather", "Concat", "ConvTranspose", "Conv Pad Slice")
    ],
    case("Resize", [IMAGE, None, Stored([1.5, 0.6], np.float32)], {"axes": [3, 2]}, to="Gather"),
    *[
        case("Resize", [IMAGE, None, None, ints(2, 4, 3, 11)], attributes, to=to)
        for attributes in [
            {"mode": "linear", "coordinate_transformation_mode": "align_corners"},
            {"mode": "linear", "antialias": 1},
            {"mode": "cubic"},
            {"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5},
        ]
        for to in ("Add Gather Mul", "MatMul")
    ],
]


def refusing(condition):
    return f"{{node: {{op: [Conv, ConvTranspose], {condition}}}, refused: so}}"


GROUPED = [IMAGE, Stored(floats(4, 2, 3, 2)), Stored(floats(4))]
LINE = [floats(2, 4, 7), Stored(floats(4, 4, 3))]
FLAT = [floats(2, 4, 7, 1), Stored(floats(4, 4, 3, 1))]
WINDOW = {"group": 2, "strides": [2, 3], "pads": [1, 0, 3, 2]}
VOLUME = [floats(2, 4, 6, 3, 4), Stored(floats(4, 2, 2, 3, 2)), Stored(floats(4))]
DEEP = {"group": 2, "strides": [2, 1, 2], "dilations": [2, 1, 1], "pads": [1, 0, 1, 2, 1, 0]}
CONVOLUTIONS = [
    at_rank(4, "Conv", VOLUME, DEEP, free=[0]),
    at_rank(4, "ConvTranspose", VOLUME, DEEP),
    *[
        row
        for op_type in ("Conv", "ConvTranspose")
        for row in [
            case(
                op_type, LINE, {"pads": [1, 2], "strides": [2]}, rule=refusing("input 0: {rank: 3}")
            ),
            case(op_type, FLAT, {"pads": [1, 0, 2, 0]}, rule=refusing("input 0: {rank: 4}")),
            case(op_type, GROUPED, WINDOW, rule=refusing("attribute group: {has: 2..}")),
            case(op_type, GROUPED, WINDOW, rule=refusing("attribute pads: {symmetric: false}")),
        ]
    ],
    *[
        case("ConvTranspose", GROUPED, attributes, to="Conv Pad Slice", free=[0])
        for attributes in [
            {**WINDOW, "output_padding": [1, 2]},
            {"group": 2, "dilations": [2, 3]},
            {"group": 2, "strides": [2, 2], "auto_pad": "SAME_UPPER"},
        ]
    ],
]

EINSUMS = [
    case("Einsum", [floats(*s) for s in shapes], {"equation": equation}, to=f"{to} ReduceSum")
    for to in ["Gather MatMul Transpose"]
    for equation, shapes in [
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
        ("...i,ij,j,...k", [(2, 3), (3, 4), (4,), (2, 5)]),
        ("iji->ji", [(3, 2, 3)]),
        ("bii,ij->bj", [(2, 3, 3), (3, 4)]),
        ("ii", [(3, 3)]),
    ]
]


@pytest.mark.parametrize(
    ("op_type", "opset", "inputs", "attributes", "target", "options"),
    RANKS + SCATTERS + GATHERS + SLICES + PLACINGS + RESIZES + CONVOLUTIONS + EINSUMS,
)
def test_fits_and_agrees(onnxclean, tmp_path, op_type, opset, inputs, attributes, target, options):
    model, feed = node_model(op_type, opset, inputs, attributes, **options)
    onnx.save(shape_inference.infer_shapes(model), tmp_path / "in.onnx")
    (tmp_path / "target.yaml").write_text(target)
    files = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnxclean("--for", tmp_path / "target.yaml", "--require-verified", *files)
    result = onnx.load(tmp_path / "out.onnx")
    assert len(result.graph.node) > 1 or op_type not in operators_of(result)
    assert_agree(result, model, feed)
