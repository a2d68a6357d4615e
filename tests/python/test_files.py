"""Saved files as other programs and users meet them, and files as other programs write them."""

import json
import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from backend import load_cases
from onnx import helper, numpy_helper

OLD = b"what OUT held before"
COPY = ("--pass", "RemoveUnused")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def parse(text, imports='"" : 18', ir_version=10):
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]> {text}")


def write(proto, path="in.onnx"):
    Path(path).write_bytes(proto.SerializeToString())


def run(path, **feeds):
    return onnxruntime.InferenceSession(path).run(None, feeds)


def ramp(name, size=512, dtype=np.float32):
    return numpy_helper.from_array(np.arange(size, dtype=dtype), name)


def write_weighted(external=True):
    """Folding changes its weight."""
    proto = parse("g (float[512] x) => (float[512] y) { v = Neg(w)  y = Add(x, v) }")
    proto.graph.initializer.append(ramp("w"))
    onnx.save(proto, "in.onnx", save_as_external_data=external, location="in.onnx.data")
    for path in Path().iterdir():
        path.chmod(0o644)


def external_names(path):
    graph = onnx.load(path, load_external_data=False).graph
    return {tensor.name for tensor in graph.initializer if tensor.external_data}


def assert_onnx_reads(path):
    onnx.checker.check_model(path, full_check=True)
    onnx.checker.check_model(onnx.load(path), full_check=True)
    unloaded = onnx.load(path, load_external_data=False)
    onnx.shape_inference.infer_shapes(unloaded, strict_mode=True, data_prop=True)


# What stays in the model file


def infers(proto):
    try:
        onnx.shape_inference.infer_shapes(proto, strict_mode=True, data_prop=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


def test_inference_finds_inside_whatever_any_operator_reads(onnxclean):
    """Of onnx's node tests, those that inference fails on once their inputs are external."""
    tried = set()
    for case in load_cases():
        graph = case.model.graph
        if len(graph.node) != 1 or not all(v.type.HasField("tensor_type") for v in graph.input):
            continue
        proto = onnx.load(case.path)
        proto.ir_version = max(proto.ir_version, 4)
        for name, path in case.input_files().items():
            proto.graph.initializer.append(onnx.load_tensor(path))
            proto.graph.initializer[-1].name = name
        if not infers(proto):
            continue
        Path("data").unlink(missing_ok=True)
        onnx.save(proto, "in.onnx", save_as_external_data=True, location="data", size_threshold=0)
        if infers(onnx.load("in.onnx", load_external_data=False)):
            continue
        onnxclean(*COPY, "--verify", "off", "in.onnx", "out.onnx")
        assert infers(onnx.load("out.onnx", load_external_data=False)), case.name
        tried.add(graph.node[0].op_type)
    assert tried >= {"OneHot", "Range", "Reshape", "Resize", "Split"}


@pytest.mark.parametrize("place", ["outer", "inner", "node"])
def test_sizes_that_a_subgraph_reads_stay_inside(onnxclean, place):
    parts = ", ".join(f"p{i}" for i in range(128))
    proto = parse(f"""g (bool c, float[128, 4] x) => (float[1, 4] y) {{
        y = If(c) <then_branch = a () => (float[1, 4] p0) {{ {parts} = Split(x, sizes) }},
                   else_branch = b () => (float[1, 4] q) {{ q = MatMul(w, x) }}> }}""")
    proto.graph.initializer.append(numpy_helper.from_array(np.ones((1, 128), np.float32), "w"))
    proto.graph.initializer.append(ramp("large"))
    proto.graph.output.append(helper.make_tensor_value_info("large", 1, [512]))
    sizes = numpy_helper.from_array(np.ones(128, np.int64), "sizes")
    branch = proto.graph.node[0].attribute[0].g
    if place == "node":
        branch.node.insert(0, helper.make_node("Constant", [], ["sizes"], value=sizes))
    else:
        (branch if place == "inner" else proto.graph).initializer.append(sizes)
    write(proto)
    onnxclean(*COPY, "--external-data", "always", "in.onnx", "out.onnx")
    assert Path("out.onnx.data").stat().st_size == 512 * 4
    assert_onnx_reads("out.onnx")


def test_a_quantized_bias_goes_outside(onnxclean):
    proto = parse("g (float s) => (float[512] y) { y = DequantizeLinear(b, s) }")
    proto.graph.initializer.append(ramp("b", dtype=np.int32))
    write(proto)
    onnxclean(*COPY, "--external-data", "always", "in.onnx", "out.onnx")
    assert external_names("out.onnx") == {"b"}


def test_sparse_tensors_functions_and_attributes_stay_inside(onnxclean):
    proto = parse(
        """g (float[512] x, bool c, int64[1] k) => (float[512] y, float[1] z) {
            a = Add(x, w)  b = Add(a, s)  y = l.F(b, c)  z = ai.onnx.ml.LabelEncoder(k) }
        <domain: "l", opset_import: ["" : 18]> F (a, c) => (b) {
            b = If(c) <then_branch = t () => (float[512] p) { p = Add(a, inner) },
                       else_branch = e () => (float[512] q) { q = Neg(a) }> }""",
        imports='"" : 18, "l" : 1, "ai.onnx.ml" : 4',
    )
    proto.graph.initializer.append(ramp("w"))
    proto.functions[0].node[0].attribute[0].g.initializer.append(ramp("inner"))
    tables = {"keys_tensor": ramp("", dtype=np.int64), "values_tensor": ramp("")}
    tables["default_tensor"] = ramp("", 1)
    proto.graph.node[3].attribute.extend(helper.make_attribute(*row) for row in tables.items())
    sparse = helper.make_sparse_tensor(ramp("s"), ramp("", dtype=np.int64), [512])
    proto.graph.node.insert(0, helper.make_node("Constant", [], ["s"], sparse_value=sparse))
    write(proto)
    onnxclean(*COPY, "--external-data", "always", "in.onnx", "out.onnx")
    assert external_names("out.onnx") == {"w"}
    assert Path("out.onnx.data").stat().st_size == 512 * 4
    assert_onnx_reads("out.onnx")


# Who can read it


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def modes():
    return {path.name: mode(path) for path in Path().iterdir()}


@pytest.mark.parametrize("private", [0o600, 0o640])
def test_data_that_is_saved_in_place_is_as_private_as_its_model(onnxclean, private):
    write_weighted()
    os.chmod("in.onnx", private)
    onnxclean("in.onnx", "in.onnx")
    assert modes() == {"in.onnx": private, "in.onnx.data": 0o644, "in.onnx.1.data": private}


def test_data_is_as_private_as_the_model_that_is_replaced(onnxclean):
    write_weighted()
    Path("out.onnx").touch(0o600)
    onnxclean("in.onnx", "out.onnx")
    assert mode("out.onnx") == mode("out.onnx.data") == 0o600


@pytest.mark.parametrize("secret", ["in.onnx", "in.onnx.data"])
@pytest.mark.parametrize(("given", "made"), [(0o400, 0o600), (0o660, 0o640), (0o444, 0o644)])
def test_new_files_are_as_private_as_their_sources(onnxclean, secret, given, made):
    write_weighted()
    os.chmod(secret, given)
    np.save("x.npy", np.zeros(512, np.float32))
    before = modes()
    onnxclean("in.onnx", "out.onnx", "--report", "report.html")
    onnxclean("in.onnx", "out.onnxtxt")
    onnxclean("run", "in.onnx", "x.npy", "--out", ".")
    new = ["out.onnx", "out.onnx.data", "report.html", "out.onnxtxt", "output_0.npy"]
    assert modes() == before | dict.fromkeys(new, made)


def test_privacy_follows_standard_input_and_the_inputs_of_a_run(onnxclean):
    write_weighted(external=False)
    np.save("x.npy", np.zeros(512, np.float32))
    os.chmod("x.npy", 0o600)
    onnxclean("run", "in.onnx", "x.npy", "--out", ".")
    os.chmod("in.onnx", 0o600)
    with open("in.onnx", "rb") as model:
        onnxclean("-", "out.onnx", stdin=model)
    assert mode("output_0.npy") == mode("out.onnx") == 0o600


def test_private_weights_do_not_move_into_a_public_model(onnxclean):
    write_weighted()
    os.chmod("in.onnx.data", 0o600)
    onnxclean("--external-data", "never", "in.onnx", "in.onnx")
    assert mode("in.onnx") == 0o600


def test_the_group_is_kept(onnxclean):
    others = set(os.getgroups()) - {os.getegid()} if os.geteuid() else {os.getegid() + 1}
    if not others:
        pytest.skip("this user is in one group only")
    write_weighted()
    os.chown("in.onnx", -1, group := others.pop())
    os.chmod("in.onnx", 0o640)
    onnxclean("in.onnx", "out.onnx")
    onnxclean("in.onnx", "in.onnx")
    for name in ("out.onnx", "out.onnx.data", "in.onnx", "in.onnx.1.data"):
        assert (os.stat(name).st_gid, mode(name)) == (group, 0o640), name


def test_an_access_list_does_not_become_access_for_the_group(onnxclean):
    write_weighted()
    key, nobody = "system.posix_acl_access", 0xFFFFFFFF
    owner, user, group, mask, other = 1, 2, 4, 16, 32
    entries = [(owner, 6, nobody), (user, 4, os.geteuid()), (group, 0, nobody)]
    entries += [(mask, 4, nobody), (other, 0, nobody)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr("in.onnx", key, listed)
    except OSError:
        pytest.skip("this file system has no access lists")
    onnxclean("in.onnx", "out.onnx")
    onnxclean("in.onnx", "in.onnx")
    assert os.getxattr("in.onnx", key) == listed
    assert mode("out.onnx") == mode("out.onnx.data") == mode("in.onnx.1.data") == 0o600


# Endings


@pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")
def test_onnxtext_is_the_text_syntax(onnxclean):
    write_weighted(external=False)
    onnxclean("in.onnx", "out.onnxtext")
    assert Path("out.onnxtext").read_text().startswith("<")
    assert len(onnx.load("out.onnxtext").graph.node) == 1
    onnxclean("verify", "in.onnx", "out.onnxtext")


@pytest.mark.parametrize("ending", ["json", "onnxjson", "txtpb", "textproto", "prototxt", "pbtxt"])
def test_json_and_textproto_are_refused_by_name(onnxclean, oc, ending):
    what = "JSON" if "json" in ending else "textproto"
    write_weighted(external=False)
    assert what in onnxclean("in.onnx", f"out.{ending}", status=2).stderr
    with pytest.raises(oc.Error, match=what):
        oc.ModelWrapper("in.onnx").save(f"out.{ending}")
    assert os.listdir() == ["in.onnx"]

    onnx.save(onnx.load("in.onnx"), f"in.{ending}")
    shutil.copy(f"in.{ending}", "renamed.onnx")
    Path(f"commented.{ending}").write_text("# A comment\n" + Path("renamed.onnx").read_text())
    for name in (f"in.{ending}", "renamed.onnx", f"commented.{ending}"):
        assert f"it is {what}" in onnxclean("check", name, status=3).stderr


@pytest.mark.parametrize("name", ["in.json", "in.pbtxt", "in.onnxtext"])
def test_a_binary_model_opens_under_any_name(onnxclean, name):
    write_weighted(external=False)
    shutil.copy("in.onnx", name)
    onnxclean("verify", "in.onnx", name)


# The IR version

CALLS = 'g (float[2] x) => (float[2] y) { y = l.F(x) } <domain: "l", opset_import: ["" : 21]> F'
VERSIONS = {
    "unused import": ("g (float[2] x) => (float[2] y) { y = Relu(x) }", 7, None),
    "old operator": ("g (float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) }", 7, 1),
    "new operator": (
        """g (float[2] x) => (float[2] y) {
            y = ai.onnx.ml.LabelEncoder<keys_floats = [1.0], values_floats = [2.0]>(x) }""",
        9,
        4,
    ),
    "function": (f"{CALLS} (a) => (b) {{ b = Relu(a) }}", 8, None),
    "default": (f"{CALLS} <k = 0.5> (a) => (b) {{ b = Elu<alpha: float = @k>(a) }}", 9, None),
}


@pytest.mark.parametrize("content", VERSIONS)
def test_downgrading_lowers_the_ir_version_as_far_as_the_content_allows(onnxclean, content):
    text, ir_version, ml_opset = VERSIONS[content]
    write(parse(text, imports='"" : 21, "l" : 1, "ai.onnx.ml" : 5'))
    onnxclean("--pass", "DowngradeOpset:to=13", "in.onnx", "out.onnx")
    result = onnx.load("out.onnx")
    assert result.ir_version == ir_version
    assert {i.domain: i.version for i in result.opset_import}.get("ai.onnx.ml") == ml_opset
    onnx.checker.check_model(result, full_check=True)
    x = np.float32([-1, 1])
    np.testing.assert_array_equal(run("out.onnx", x=x), run("in.onnx", x=x))


# Sharding specs


def shard(proto, node, *names):
    proto.configuration.add(name="pair", num_devices=2)
    configuration = node.device_configurations.add(configuration_id="pair")
    for name in names:
        spec = configuration.sharding_spec.add(tensor_name=name, device=[0, 1])
        spec.sharded_dim.add(axis=0).simple_sharding.add(dim_param="batch size", num_shards=2)
    write(proto)


@pytest.mark.parametrize("flags", ["-p tidy", "-p simplify", "--pass GiveReadableTensorNames"])
@pytest.mark.parametrize("in_function", [False, True])
def test_sharding_specs_follow_their_tensors(onnxclean, flags, in_function):
    body = '{ "t:0" = Identity("a/x")  "u:0" = Sub("t:0", w)  y = Relu("u:0") }'
    function = f'<domain: "l", opset_import: ["" : 18]> F ("a/x", w) => (y) {body}'
    head = 'g (float[N] "a/x", float[1] w) => (float[N] y)'
    text = f'{head} {{ y = l.F("a/x", w) }} {function}' if in_function else f"{head} {body}"
    proto = parse(text, imports='"" : 18, "l" : 1', ir_version=11)
    for value in (proto.graph.input[0], proto.graph.output[0]):
        value.type.tensor_type.shape.dim[0].dim_param = "batch size"
    shard(proto, (proto.functions[0] if in_function else proto.graph).node[1], "t:0", "u:0")
    onnxclean(*flags.split(), "in.onnx", "out.onnx")
    result = onnx.load("out.onnx")
    (node,) = (n for g in (result.graph, *result.functions) for n in g.node if n.op_type == "Sub")
    specs = node.device_configurations[0].sharding_spec
    assert [spec.tensor_name for spec in specs] == [node.input[0], node.output[0]]
    size = result.graph.input[0].type.tensor_type.shape.dim[0].dim_param
    assert {spec.sharded_dim[0].simple_sharding[0].dim_param for spec in specs} == {size}


def test_sharding_specs_are_not_lost(onnxclean):
    proto = parse("g (float[4] x) => (float[4] y) { y = Relu(x) }", ir_version=11)
    shard(proto, proto.graph.node[0], "x")
    onnxclean("--pass", "DowngradeOpset:to=18", "in.onnx", "out.onnx")
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert "device configurations" in onnxclean("in.onnx", "out.onnxtxt", status=3).stderr


# Files as other programs write them


def refer_to(**entries):
    proto = onnx.load("in.onnx", load_external_data=False)
    for entry in proto.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    write(proto)


def assert_has_the_weight(onnxclean):
    onnxclean("in.onnx", "out.onnx")
    (y,) = run("out.onnx", x=np.zeros(512, np.float32))
    np.testing.assert_array_equal(y, -np.arange(512))


def test_a_length_of_0_is_the_whole_tensor(onnxclean):
    write_weighted()
    refer_to(length="0")
    assert_has_the_weight(onnxclean)


@pytest.mark.parametrize("path", ["weights/w.bin", "weights\\w.bin"])
def test_a_location_with_a_backslash(onnxclean, path):
    write_weighted()
    refer_to(location="weights\\w.bin")
    assert "backslash" in onnxclean("check", "in.onnx", status=3).stderr
    os.mkdir("weights")
    os.rename("in.onnx.data", path)
    assert_has_the_weight(onnxclean)


def test_a_backslash_does_not_lead_out_of_the_folder(onnxclean):
    write_weighted()
    refer_to(location="..\\in.onnx.data")
    os.mkdir("inner")
    os.rename("in.onnx", "inner/in.onnx")
    assert "outside the model's folder" in onnxclean("check", "inner/in.onnx", status=3).stderr


@pytest.mark.parametrize(
    ("attribute", "opset"),
    [
        ("value_float: int = 3", 18),
        ("value_int: float = 2.5", 18),
        ("value_floats: ints = [1, 2]", 18),
        ("value_int = int32[1] {7}", 18),
        ("value: float = 2.0", 18),
        ("value_float = 2.0", 11),
    ],
)
def test_a_constant_is_read_by_the_type_of_its_attribute(onnxclean, attribute, opset):
    write(parse(f"g () => (float y) {{ y = Constant<{attribute}>() }}", imports=f'"" : {opset}'))
    assert "1 Constant" in onnxclean(*COPY, "in.onnx", "out.onnx").stderr
    onnx.checker.check_model("out.onnx", full_check=True)
    np.testing.assert_array_equal(run("out.onnx")[0], run("in.onnx")[0], strict=True)


@pytest.mark.parametrize(
    ("setting", "is_on"),
    [("false", False), ("No", False), ("{mode: false}", False), ("off", False), ("true", True)],
)
def test_verify_takes_a_truth_value(onnxclean, setting, is_on):
    write_weighted()
    Path("p.yaml").write_text(f"passes: []\nverify: {setting}\n")
    report = json.loads(onnxclean("-p", "p.yaml", "--json", "in.onnx", "out.onnx").stdout)
    assert (report["verification"]["verdict"] == "verified") == is_on


@pytest.mark.parametrize("pipeline", ["tidy", "simplify"])
def test_a_pattern_is_left_to_the_runtime(onnxclean, pipeline):
    proto = parse("g () => (bool[N] y) { y = RegexFullMatch(s) }", imports='"" : 20')
    proto.graph.initializer.append(helper.make_tensor("s", onnx.TensorProto.STRING, [1], [b"a\vb"]))
    proto.graph.node[0].attribute.append(helper.make_attribute("pattern", r"a\sb"))
    write(proto)
    onnxclean("-p", pipeline, "in.onnx", "out.onnx")
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["RegexFullMatch"]
    assert run("out.onnx")[0].tolist() == [False]


# Standard output


@pytest.mark.parametrize(
    "words",
    [
        "in.onnx out.onnx",
        "in.onnx out.onnx --json",
        "in.onnx out.onnx --json --verify off --require-verified",
        "in.onnx -",
        "--help",
        "--version",
        "inspect in.onnx",
        "check in.onnx --json",
        "cost in.onnx",
        "ranges in.onnx",
        "diff in.onnx in.onnx --json",
        "verify in.onnx in.onnx",
        "passes",
        "pipelines tidy",
        "describe man",
    ],
)
def test_text_that_is_lost_is_an_error_and_leaves_out_alone(program, words):
    write_weighted()
    Path("out.onnx").write_bytes(OLD)
    before = modes()
    with open("/dev/full", "w") as full:
        done = subprocess.run([program, *words.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3
    assert done.stderr.lower().count(b"no space left") == 1
    assert Path("out.onnx").read_bytes() == OLD
    assert modes() == before


def test_a_reader_of_the_summary_may_leave(program):
    write_weighted()
    reading, writing = os.pipe()
    os.close(reading)
    subprocess.run([program, "in.onnx", "out.onnx"], stdout=writing, check=True)
    os.close(writing)
    onnx.checker.check_model("out.onnx")
