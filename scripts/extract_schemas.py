#!/usr/bin/env python3
"""Write the facts in the installed onnx package's operator schemas as a table.

python3 scripts/extract_schemas.py > data/operators.tsv
"""

import json
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper
from onnx.onnx_cpp2py_export.defs import schema_version_map

HEADER = """\
# The operators of onnx {version}, written by scripts/extract_schemas.py. Three kinds of row:
#   opsets  DOMAIN  the IR version of each opset, from 1 up
#   types   SET  the element types allowed in a tensor, a sequence, an optional tensor and an
#           optional sequence, then "maps" if maps are allowed. A set's name stands for its tensors.
#   op      DOMAIN  NAME  VERSION  "deprecated"  FEWEST-INPUTS  FEWEST-OUTPUTS  INPUTS  OUTPUTS
#           ATTRIBUTES
# A parameter is NAME:SET:VARIABLE, with ? after an optional name and * after a variadic one.
# An attribute is NAME:KIND, then ! if it is required or =JSON for its default."""
CONTAINERS = ("tensor(%s)", "seq(tensor(%s))", "optional(tensor(%s))", "optional(seq(tensor(%s)))")
DTYPES = [name.lower() for name, _ in onnx.TensorProto.DataType.items()]

TypeSets = dict[frozenset[str], str]


def opsets_row(domain: str, newest: int) -> list[str]:
    releases = helper.OP_SET_ID_VERSION_MAP
    ir_versions = [
        min(ir for (d, v), ir in releases.items() if d == (domain or "ai.onnx") and v >= opset)
        for opset in range(1, newest + 1)
    ]
    return ["opsets", domain, " ".join(map(str, ir_versions))]


def types_rows(sets: TypeSets) -> list[list[str]]:
    rows = []
    named: dict[str, set[str]] = {}
    for allowed, name in sets.items():
        row = ["types", name]
        for container in CONTAINERS:
            dtypes = [dtype for dtype in DTYPES if container % dtype in allowed]
            subsets = [
                known for known in named if len(named[known]) > 1 and named[known] <= {*dtypes}
            ]
            base = sorted(subsets, key=lambda known: -len(named[known]))[:1]
            row.append(" ".join(base + [d for d in dtypes if not base or d not in named[base[0]]]))
            named.setdefault(name, set(dtypes))
        rows.append([*row, "maps" if any("map(" in each for each in allowed) else ""])
    return rows


def parameter(formal: Any, sets: TypeSets, prefix: str) -> str:
    allowed = sets.setdefault(frozenset(formal.types), f"{prefix}{len(sets)}")
    is_shared = formal.is_homogeneous and "(" not in formal.type_str
    mark = ("", "?", "*")[formal.option.value]
    return f"{formal.name}{mark}:{allowed}:{formal.type_str if is_shared else ''}"


def plain(item: Any) -> Any:
    if isinstance(item, float):
        return float(str(np.float32(item)))
    return item.decode() if isinstance(item, bytes) else item


def attribute(attr: Any) -> str:
    text = f"{attr.name}:{attr.type.name.lower()}"
    if attr.required or not attr.default_value.type:
        return f"{text}!" if attr.required else text
    value = helper.get_attribute_value(attr.default_value)
    value = [plain(item) for item in value] if isinstance(value, list) else plain(value)
    return f"{text}={json.dumps(value, separators=(',', ':'))}"


def op_row(schema: Any, sets: TypeSets, prefix: str = "S") -> list[str]:
    return [
        "op",
        schema.domain,
        schema.name,
        str(schema.since_version),
        "deprecated" * schema.deprecated,
        str(schema.min_input),
        str(schema.min_output),
        " ".join(parameter(formal, sets, prefix) for formal in schema.inputs),
        " ".join(parameter(formal, sets, prefix) for formal in schema.outputs),
        " ".join(attribute(attr) for _, attr in sorted(schema.attributes.items())),
    ]


def main() -> None:
    schemas = list(defs.get_all_schemas_with_history())
    schemas.sort(key=lambda schema: (schema.domain, schema.name, schema.since_version))
    ranges = schema_version_map()
    opsets = [opsets_row(d, ranges[d][1]) for d in sorted({schema.domain for schema in schemas})]
    sets: TypeSets = {}
    ops = [op_row(schema, sets) for schema in schemas]
    print(HEADER.format(version=onnx.__version__))
    for row in opsets + types_rows(sets) + ops:
        print("\t".join(row).rstrip("\t"))


if __name__ == "__main__":
    main()
