#!/usr/bin/env python3
"""Turn the tables of operators into C. The build runs this.

python3 scripts/embed_schemas.py data/operators.tsv data/onnxruntime_operators.tsv \
    data/qonnx_operators.tsv data/onnxruntime_kernels.tsv OUT.c
"""

from __future__ import annotations

import itertools
import json
import re
import sys
from pathlib import Path

PRESENCE = {"": "OC_REQUIRED", "?": "OC_OPTIONAL", "*": "OC_VARIADIC"}
KINDS = {"type_proto": "type", "type_protos": "types"}
ITEM_TYPES = {"float": "float", "int": "int64_t", "string": "oc_string"}


def read_rows(table: str, kind: str, width: int) -> list[list[str]]:
    rows = [line.split("\t") for line in table.splitlines()]
    return [row[1:] + [""] * (width + 1 - len(row)) for row in rows if row[0] == kind]


def array(item_type: str, items: list[str]) -> str:
    return f"(const {item_type}[]){{{', '.join(items)}}}" if items else "NULL"


def domain(name: str, ir_versions: str) -> str:
    versions = ir_versions.split()
    return f'{{"{name}", {len(versions)}, {array("int64_t", versions)}}},'


def mask(dtypes: list[str]) -> str:
    return " | ".join(f"1U << OC_{dtype.upper()}" for dtype in dtypes) or "0"


def type_sets(rows: list[list[str]]) -> list[str]:
    tensors: dict[str, list[str]] = {}
    lines = []
    for name, *containers, maps in rows:
        masks = []
        for container in containers:
            dtypes = [dtype for word in container.split() for dtype in tensors.get(word, [word])]
            tensors.setdefault(name, dtypes)
            masks.append(mask(dtypes))
        lines.append(f"static const oc_type_set {name} = {{{', '.join(masks)}, {bool(maps):d}}};")
    return lines


def parameters(column: str, variables: dict[str, int]) -> str:
    items = []
    for name, mark, allowed, variable in re.findall(r"([^ ?*:]+)([?*]?):(\w+):(\w*)", column):
        number = variables.setdefault(variable, len(variables))
        items.append(f'{{"{name}", {PRESENCE[mark]}, {number}, &{allowed}}}')
    return array("oc_parameter", items)


def literal(item: float | str) -> str:
    if isinstance(item, str):
        return f"{{{json.dumps(item)}, {len(item)}}}"
    return f"{item!r}F" if isinstance(item, float) else str(item)


def attribute(text: str) -> str:
    head, _, default = text.partition("=")
    name, kind = head.rstrip("!").split(":")
    fields = f'"{name}", OC_ATTR_{KINDS.get(kind, kind).upper()}'
    if default:
        value = json.loads(default)
        items = [literal(item) for item in (value if isinstance(value, list) else [value])]
        single = kind.rstrip("s")
        fields += f", {len(items)}, .{single}s = {array(ITEM_TYPES[single], items)}"
    return f"{{{{{fields}}}, {head.endswith('!'):d}, {bool(default):d}}}"


def kernel(first: str, last: str, column: str) -> str:
    pairs = [word.split(":") for word in column.split()]
    types = [f'{{"{name}", {mask(dtypes.split(","))}}}' for name, dtypes in pairs]
    return f"{{{first}, {last}, {len(types)}, {array('oc_kernel_types', types)}}}"


def kernels_of(row: list[str], following: list[str], kernels: list[list[str]]) -> list[str]:
    end = int(following[2]) if following[:2] == row[:2] else sys.maxsize
    return [
        kernel(*each[2:])
        for each in kernels
        if each[:2] == row[:2] and int(each[2]) < end and int(each[3]) >= int(row[2])
    ]


def schema(row: list[str], following: list[str], all_kernels: list[list[str]]) -> str:
    domain_name, name, version, deprecated, fewest_in, fewest_out, inputs, outputs, attrs = row
    variables = {"": 0}
    kernels = kernels_of(row, following, all_kernels)
    fields = [
        f'"{domain_name}", "{name}", {version}',
        following[2] if following[:2] == row[:2] else "0",
        f"{bool(deprecated):d}",
        *(str(len(column.split())) for column in (inputs, outputs, attrs)),
        fewest_in,
        fewest_out,
        parameters(inputs, variables),
        parameters(outputs, variables),
        array("oc_schema_attr", [attribute(text) for text in attrs.split()]),
        str(len(kernels)),
        array("oc_runtime_kernel", kernels),
    ]
    return f"{{{', '.join(fields)}}},"


def main() -> None:
    *files, output = map(Path, sys.argv[1:])
    table = "".join(file.read_text(encoding="utf-8") for file in files)
    ops = read_rows(table, "op", 9)
    lines = [
        "/* Generated from the tables in data/. */",
        '#include "ir/schema.h"',
        "const oc_domain oc_domains[] = {",
        *(domain(*row) for row in read_rows(table, "opsets", 2)),
        "{0}};",
        *type_sets(read_rows(table, "types", 6)),
        "const oc_schema oc_schemas[] = {",
        *map(schema, ops, [*ops[1:], []], itertools.repeat(read_rows(table, "kernel", 5))),
        "};",
        "const size_t oc_schema_count = OC_COUNT(oc_schemas);",
    ]
    output.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
