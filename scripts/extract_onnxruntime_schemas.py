#!/usr/bin/env python3
"""Write the facts in the installed onnxruntime's schemas of its own operators as a table.

python3 scripts/extract_onnxruntime_schemas.py > data/onnxruntime_operators.tsv
"""

from types import SimpleNamespace
from typing import Any

import onnx
import onnxruntime
from extract_schemas import TypeSets, op_row, types_rows
from onnxruntime.capi import _pybind_state as runtime

HEADER = """\
# The operators of onnxruntime {version} that have a record, in the format of operators.tsv.
# Written by scripts/extract_onnxruntime_schemas.py. One row serves every opset."""
# As OC_UNOFFICIAL in src/ir/schema/onnxruntime.h.
UNOFFICIAL = "onnxruntime's default domain"
WANTED = {
    "com.microsoft": """
        Attention BiasGelu EmbedLayerNormalization FastGelu FusedConv FusedGemm FusedMatMul Gelu
        GroupQueryAttention MultiHeadAttention QuickGelu RotaryEmbedding SkipLayerNormalization
        SkipSimplifiedLayerNormalization TransposeMatMul

        DequantizeLinear DynamicQuantizeMatMul GatherBlockQuantized MatMulIntegerToFloat MatMulNBits
        QAttention QEmbedLayerNormalization QGemm QLinearAdd QLinearAveragePool QLinearConcat
        QLinearConv QLinearGlobalAveragePool QLinearLeakyRelu QLinearMul QLinearSigmoid
        NhwcMaxPool QLinearSoftmax QLinearWhere QuantizeLinear
    """,
    "": """
        Affine Crop DynamicSlice ImageScaler LayerNormalization ParametricSoftplus Scale ScaledTanh
        SimplifiedLayerNormalization ThresholdedRelu
    """,
}


def as_formal(formal: Any) -> SimpleNamespace:
    return SimpleNamespace(
        name=formal.name,
        types=formal.types,
        type_str=formal.typeStr,
        option=formal.option,
        is_homogeneous=formal.isHomogeneous,
    )


def as_attribute(attr: Any) -> SimpleNamespace:
    default = onnx.AttributeProto.FromString(attr._default_value)
    return SimpleNamespace(
        name=attr.name, type=attr.type, required=attr.required, default_value=default
    )


def as_schema(schema: Any) -> SimpleNamespace:
    """Under the names that the onnx package has for the same facts."""
    return SimpleNamespace(
        domain=schema.domain or UNOFFICIAL,
        name=schema.name,
        since_version=schema.since_version,
        deprecated=False,
        min_input=schema.min_input,
        min_output=schema.min_output,
        inputs=[as_formal(formal) for formal in schema.inputs],
        outputs=[as_formal(formal) for formal in schema.outputs],
        attributes={name: as_attribute(attr) for name, attr in schema.attributes.items()},
    )


def main() -> None:
    first = {
        (each.domain, each.name): each
        for each in runtime.get_all_operator_schema()
        if each.since_version == 1
    }
    schemas = [
        as_schema(first[domain, name]) for domain in WANTED for name in WANTED[domain].split()
    ]
    schemas.sort(key=lambda schema: (schema.domain, schema.name))
    sets: TypeSets = {}
    ops = [op_row(schema, sets, "R") for schema in schemas]
    print(HEADER.format(version=onnxruntime.__version__))
    for row in types_rows(sets) + ops:
        print("\t".join(row).rstrip("\t"))


if __name__ == "__main__":
    main()
