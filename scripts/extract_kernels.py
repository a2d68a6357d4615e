#!/usr/bin/env python3
"""Write what the installed onnxruntime loads on a CPU as a table. It needs the newest onnx too.

python3 scripts/extract_kernels.py > data/onnxruntime_kernels.tsv
"""

import itertools
import re
from collections.abc import Iterable
from typing import Any

import onnx
import onnxruntime
from onnx import defs, helper
from onnxruntime.capi import _pybind_state as runtime

HEADER = """\
# What onnxruntime {version} loads on a CPU, written by scripts/extract_kernels.py. Each row is
#   kernel  DOMAIN  NAME  FIRST-OPSET  LAST-OPSET  PARAMETER:TYPE,TYPE ...
# and a node loads if the element types of those parameters fit one row. Besides the registered
# kernels, the rows have float16 where onnxruntime casts it to float, and the types for which it
# expands an operator's function body."""
DTYPES = {name.lower(): code for name, code in onnx.TensorProto.DataType.items()}
OPEN_END = 2**31 - 1
FIRST_OPSET_OF_CAST = 6  # in the form that onnxruntime inserts

# For each of some parameters, the element types that it may have.
Signature = frozenset[tuple[str, frozenset[str]]]


def elements(types: Iterable[str]) -> frozenset[str]:
    return frozenset(re.findall(r"tensor\((\w+)\)", " ".join(types)))


def formal_of(schema: Any, variable: str) -> Any:
    """The parameter that shows the type of a variable. Some kernels name the parameter itself."""
    formals = [each for each in schema.inputs + schema.outputs if each.type_str == variable]
    formals = formals or [each for each in schema.inputs if each.name == variable]
    return min(formals, key=is_optional, default=None)


def is_optional(formal: Any) -> bool:
    return bool(formal.option == defs.OpSchema.FormalParameterOption.Optional)


def implements(kernel: Any, schema: Any) -> bool:
    """A kernel without a last version is for its first one alone."""
    first, last = kernel.version_range
    return bool(first == schema.since_version or first < schema.since_version <= last < OPEN_END)


def registered(kernel: Any, schema: Any, casts: bool) -> set[Signature]:
    """Where an input is float16 and no kernel fits, all the node's float16 is computed as float."""
    formals = {formal.name: formal for formal in schema.inputs + schema.outputs}
    native = {
        formal.name: elements(types)
        for variable, types in kernel.type_constraints.items()
        if (formal := formal_of(schema, variable)) and elements(types)
    }
    cast = {name: dtypes | {"float16"} for name, dtypes in native.items() if "float" in dtypes}
    halves = [each.name for each in schema.inputs if casts and each.name in cast]
    choices = [native, *(native | cast | {name: frozenset(["float16"])} for name in halves)]
    return {
        frozenset((name, dtypes & elements(formals[name].types)) for name, dtypes in each.items())
        for each in choices
    }


def loads(schema: Any, opset: int, dtypes: dict[str, str]) -> bool:
    # Without its bounds, the body of Clip is an Identity.
    count = None if schema.name == "Clip" else schema.min_input
    inputs = [
        helper.make_tensor_value_info(
            formal.name, DTYPES[dtypes.get(formal.type_str) or min(elements(formal.types))], None
        )
        for formal in schema.inputs[:count]
    ]
    outputs = [onnx.ValueInfoProto(name=f"y{i}") for i in range(max(schema.min_output, 1))]
    required = {name: 1 for name, attr in schema.attributes.items() if attr.required}
    names = [[value.name for value in values] for values in (inputs, outputs)]
    node = helper.make_node(schema.name, *names, **required)  # type: ignore[arg-type]
    model = helper.make_model(
        helper.make_graph([node], "probe", inputs, outputs),
        opset_imports=[helper.make_opsetid("", opset)],
        ir_version=10,
    )
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception:  # its errors have no base class of their own
        return False
    return True


def probed(schema: Any, opset: int) -> set[Signature]:
    """Which types a function body loads for depends on all its nodes, so each is tried."""
    variables = {
        formal.type_str: formal_of(schema, formal.type_str)
        for formal in schema.inputs[: schema.min_input]
        if len(elements(formal.types)) > 1
    }
    choices = itertools.product(*(sorted(elements(formal.types)) for formal in variables.values()))
    return {
        frozenset(
            (formal.name, frozenset([dtype]))
            for formal, dtype in zip(variables.values(), choice, strict=True)
        )
        for choice in choices
        if loads(schema, opset, dict(zip(variables, choice, strict=True)))
    }


def merged(signatures: set[Signature]) -> set[Signature]:
    """Joins those that differ in the types of one parameter."""
    for name in sorted({name for signature in signatures for name, _ in signature}):
        joined: dict[Signature, frozenset[str]] = {}
        others = {signature for signature in signatures if name not in dict(signature)}
        for signature in signatures - others:
            rest = frozenset(pair for pair in signature if pair[0] != name)
            joined[rest] = joined.get(rest, frozenset()) | dict(signature)[name]
        signatures = others | {rest | {(name, dtypes)} for rest, dtypes in joined.items()}
    return signatures


def signatures_of(schema: Any, opset: int, kernels: list[Any]) -> set[Signature]:
    # onnxruntime makes an initializer of the first, and a Loop of the second.
    if schema.name in ("Constant", "SequenceMap"):
        return {frozenset()}
    has_body = schema.has_function or schema.has_context_dependent_function
    casts = not has_body and (schema.domain != "" or opset >= FIRST_OPSET_OF_CAST)
    found = probed(schema, opset) if has_body else set()
    for kernel in kernels:
        if implements(kernel, schema):
            found |= registered(kernel, schema, casts)
    found = {signature for signature in found if all(dtypes for _, dtypes in signature)}
    allowed = {formal.name: elements(formal.types) for formal in schema.inputs + schema.outputs}
    return {
        frozenset((name, dtypes) for name, dtypes in signature if dtypes != allowed[name])
        for signature in merged(found)
    }


def spell(signature: Signature) -> str:
    return " ".join(
        f"{name}:{','.join(sorted(dtypes, key=DTYPES.__getitem__))}"
        for name, dtypes in sorted(signature)
    )


def rows_of(domain: str, name: str, newest: int, kernels: list[Any]) -> list[list[Any]]:
    rows: list[list[Any]] = []
    for opset in range(1, newest + 1):
        if not defs.has(name, opset, domain):
            continue
        schema = defs.get_schema(name, opset, domain)
        for text in sorted(map(spell, signatures_of(schema, opset, kernels))):
            if earlier := [row for row in rows if row[4:] == [opset - 1, text]]:
                earlier[0][4] = opset
            else:
                rows.append(["kernel", domain, name, opset, opset, text])
    return rows


def main() -> None:
    kernels = [
        each for each in runtime.get_all_opkernel_def() if each.provider == "CPUExecutionProvider"
    ]
    known = runtime.get_all_operator_schema()
    print(HEADER.format(version=onnxruntime.__version__))
    for domain, name in sorted({(each.domain, each.name) for each in defs.get_all_schemas()}):
        own = [each for each in kernels if (each.domain, each.op_name) == (domain, name)]
        newest = max((each.since_version for each in known if each.domain == domain), default=0)
        for row in rows_of(domain, name, newest, own):
            print("\t".join(map(str, row)).rstrip("\t"))


if __name__ == "__main__":
    main()
