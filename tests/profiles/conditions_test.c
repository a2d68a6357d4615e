/* Each condition, by the places of a model where it holds. A node's place is its name. */
#include "base/text.h"
#include "importers/findings.h"
#include "support.h"

static oc_model *model;

static void use(const char *text) {
    oc_model_free(model);
    model = text ? parse_model(text) : NULL;
}

static void finds(const char *conditions, const char *expected) {
    oc_arena arena = {0};
    oc_error error;
    const char *text =
        oc_arena_format(&arena, "{version: 1, rules: [{wrong: no, %s}]}", conditions);
    oc_profile *profile = oc_profile_parse("test", NULL, text, &error);
    assert_ok(profile && oc_model_infer(model, &error), error);
    oc_importer_findings findings = oc_find_faults(&arena, profile, model);
    oc_text found = {&arena};
    for (size_t i = 0; findings.count && i < findings.items[0]->places.count; i++) {
        const oc_place *place = &findings.items[0]->places.items[i];
        oc_text_format(&found, "%s%s", i ? " " : "",
                       *place->name ? place->name : place->description);
    }
    ck_assert_msg(oc_same(oc_text_string(&found), expected), "%s finds '%s', not '%s'", conditions,
                  oc_text_string(&found), expected);
    oc_profile_free(profile);
    oc_arena_clear(&arena);
}

// clang-format off
static const char layers[] = MODEL(18,
    g (float[N, 2, 4, 6] x, float[?, 6] z, float[] free, float low) => (float[N, 2, 4, 6] y, float low)
    <float[2, 2, 1, 1] w = {1, 2, 3, 4.5}, float low = {0}, int64[0] none = {}> {
        [conv] c = Conv<pads = [0, 0, 0, 0], strides = [1, 1]>(x, w, "")
        [pool] p, i = MaxPool<kernel_shape = [2, 3], pads = [1, 1, 0, 1]>(c)
        [top] high = Constant<value = float {6}>()
        [clip] k = Clip(p, "", high)
        [soft] s = Softmax<axis = 1>(k)
        [last] l = Softmax<axis = 3>(k)
        [add] y = Add(s, high)
        [neg] n = Neg(high)
        [lrelu] r = LeakyRelu(free)
    });

START_TEST(on_the_model) {
    use(layers);
    finds("model: {opset: 13..18, ir_version: 10, inputs: 3, outputs: 2, functions: 0}",
          "the model");
    finds("model: {any: [{opset: ..17}, {ir_version: 9}, {inputs: 4}, {outputs: 1}, {functions: "
          "1..}]}",
          "");
    finds("model: {first_import: ''}", "the model");
    finds("model: {node: {op: Clip}}", "the model");
    finds("model: {node: {op: Relu}}", "");
    finds("model: {quirk: [no_opset_import, spelled_domain, unsorted]}", "");
    use(TEXT(
        <ir_version: 8, opset_import: ["other" : 1, "ai.onnx" : 13]>
        g (float x) => (float y) {
            [b] y = other.Neg(t)
            [a] t = Neg(x)
        }));
    finds("model: {first_import: ''}", "");
    finds("model: {quirk: spelled_domain}", "the model");
    finds("model: {quirk: unsorted}", "the model");
    finds("node: {domain: other}", "b");
    finds("node: {version: ..99}", "a");
    use("<ir_version: 3> g (float x) => (float y) { y = Neg(x) }");
    finds("model: {quirk: no_opset_import}", "the model");
    use(NULL);
}

START_TEST(on_nodes) {
    use(layers);
    finds("node: {op: [Conv, Add]}", "conv add");
    finds("node: {version: ..12}", "conv pool");
    finds("node: {name: '^c'}", "conv clip");
    finds("node: {inputs: 3}", "conv clip");
    finds("node: {outputs: 2..}", "pool");
    finds("node: {states: [axis, strides]}", "conv soft last");
    finds("node: {op: [Conv, MaxPool], lacks: [pads, strides]}", "pool");
    finds("node: {states_other_than: [pads, strides, axis]}", "pool top");
    finds("node: {op: Add, model: {opset: 18}}", "add");
    finds("node: {model: {opset: 17}}", "");
    finds("node: {not: {op: Softmax, name: last}, all: [{inputs: 1}, {states: axis}]}", "soft");
    use(NULL);
}

START_TEST(on_positions) {
    use(layers);
    finds("node: {input: {blank: true}}", "conv clip");
    finds("node: {input -1: {blank: true}}", "conv");
    finds("node: {input 1..: {name: high}}", "clip add");
    finds("node: {op: [Conv, Clip, Add], input 2: {given: false}}", "conv add");
    finds("node: {input 2: {blank: true}}", "conv");
    finds("node: {output 1: {dtype: int64}}", "pool");
    finds(
        "node: {input 7: {any: [{name: ''}, {name_clashes: []}, {source: input}, {is_input: true},"
        "{is_output: true}, {foldable: true}, {fixed_point: true}, {storage: raw}, {has: ..}, {dtype: float},"
        "{kind: tensor}, {rank: ..}, {broadcasts_in_rank: true}, {one_for_each_axis: true},"
        "{size: ..}, {sizes_differ: ..}, {long_axes: ..}, {elements: ..}, {shape: unranked},"
        "{declared_shape: unranked}, {uses: ..}, {producer: {}}, {reader: {}}]}}",
        "");
    use(NULL);
}

START_TEST(on_attributes) {
    use(layers);
    finds("node: {attribute axis: {has: 2..}}", "last");
    finds("node: {attribute alpha: {has: 0.009..0.011}}", "lrelu");
    finds("node: {attribute kernel_shape: {has: even, count: 2}}", "pool");
    finds("node: {attribute kernel_shape: {has -1: even}}", "");
    finds("node: {attribute pads: {has_other_than: 0}}", "pool");
    finds("node: {attribute pads: {has_other_than 2: 0}}", "");
    finds("node: {attribute pads: {symmetric: false}}", "pool");
    finds("node: {attribute auto_pad: {is: NOTSET}}", "conv pool");
    finds("node: {attribute auto_pad: {is_other_than: NOTSET}}", "");
    finds("node: {attribute auto_pad: {is_other_than: VALID}}", "conv pool");
    finds("node: {attribute axis: {last_axis: true}}", "last");
    use(NULL);
}

START_TEST(on_where_values_come_from_and_go) {
    use(layers);
    finds("value: {source: input}", "x z free");
    finds("value: {source: [initializer, constant_node]}", "low w none high");
    finds("value: {source: computed, foldable: true}", "n");
    finds("value: {is_input: true, is_output: true}", "low");
    finds("value: {is_output: true}", "low y");
    finds("value: {uses: 2..}", "high k");
    finds("value: {producer: {op: MaxPool}}", "p i");
    finds("value: {reader: {op: Add}}", "high s");
    finds("value: {reader 1: {op: Add}}", "high");
    finds("node: {input 0: {reader: {op: Softmax}}}", "soft last");
    finds("node: {input 0: {reader: {op: Conv}}}", "");
    use(NULL);
}

START_TEST(on_contents) {
    use(layers);
    finds("value: {has: ..-1}", "n");
    finds("value: {has: fractional}", "w");
    finds("value: {has 0..2: fractional}", "");
    finds("value: {has_other_than: [0, 6]}", "w n");
    finds("value: {dtype: int64}", "none i");
    finds("value: {not: {kind: tensor}}", "");
    finds("value: {kind: sequence}", "");
    finds("value: {storage: [external, sparse]}", "");
    finds("value: {storage: [raw, typed]}", "low w none high");
    use(NULL);
}

START_TEST(on_shapes) {
    use(layers);
    finds("value: {rank: ..1}", "low none high n");
    finds("value: {elements: [0, 4]}", "w none");
    finds("value: {size -1: 6, rank: 2}", "z");
    finds("value: {size 0: 6}", "");
    finds("value: {long_axes: 2}", "w");
    finds("value: {is_input: true, sizes_differ: [2, 3]}", "x");
    finds("value: {source: initializer, sizes_differ: [2, 3]}", "");
    finds("value: {is_input: true, shape: named}", "x");
    finds("value: {shape: [unnamed, unranked]}", "z free r");
    finds("value: {is_input: true, shape 1..: fixed}", "x z low");
    finds("value: {declared_shape: named}", "x y");
    finds("value: {declared_shape: unranked, producer: {op: Conv}}", "c");
    finds("node: {input: {broadcasts_in_rank: true}}", "clip add");
    use(NULL);
}

START_TEST(on_slices) {
    use(MODEL(13, g(float[3, 5] x) => (float[?, ?] a, float[?, ?] b, float[?, ?] c)
              <int64[1] one = {1}, int64[1] back = {-4}, int64[2] both = {-3, -5}, int64[2] ends = {2, 2}> {
        [rows] a = Slice(x, back, one)
        [columns] b = Slice(x, back, one, one)
        [all] c = Slice(x, both, ends)
    }));
    finds("node: {starts_before_axis: true}", "rows");
    finds("node: {input 1: {one_for_each_axis: true}}", "all");
    use(NULL);
}

START_TEST(on_names) {
    use(MODEL(13,
        g (float aB, bool c) => (float y) {
            ["n/1"] "a.b" = Neg(aB)
            ["n.1"] "a/b" = Neg(aB)
            u = Neg(aB)
            v = Neg(aB)
            [c] y = If(c) <
                then_branch = yes () => (float t) { [twin] t = Neg(aB) },
                else_branch = no () => (float t) { [twin] t = Abs(aB) }
            >
        }));
    finds("value: {name: '\\W'}", "a.b a/b");
    finds("value: {name_clashes: []}", "");
    finds("value: {name_clashes: [['\\W', _]]}", "a.b a/b");
    finds("value: {name_clashes: [['[A-Z]', '_\\L$0'], ['\\W', _]]}", "aB a.b a/b");
    finds("node: {name_clashes: []}", "twin twin");
    finds("node: {name_clashes: [['\\W', '']], in_subgraph: false}", "n/1 n.1");
    finds("node: {namesake: {is_input: true}}", "c");
    finds("value: {is_output: true}", "y");
    use(NULL);
}

START_TEST(on_sizes_beside_the_result) {
    use(MODEL(22, g(float[1, 1, 5] x, float[N, 1, 6] v, float[1, 1, W] o) => (float[?, ?, ?] y)
              <float[3] half = {1, 1, 0.5}, float[3] thrice = {1, 1, 3}, float[3, 1, 1] w = {1, 2, 3}> {
        [odd] a = Resize(x, "", half)
        [even] b = Resize(v, "", half)
        [open] c = Resize(o, "", half)
        [whole] d = Resize(o, "", thrice)
        [behind] e = MaxPool <kernel_shape = [3], strides = [3], pads = [1, 1], ceil_mode = 1> (x)
        [within] f = MaxPool <kernel_shape = [3], strides = [3], pads = [1, 1], ceil_mode = 1> (v)
        [maybe] h = MaxPool <kernel_shape = [3], strides = [3], pads = [1, 1], ceil_mode = 1> (o)
        [never] i = MaxPool <kernel_shape = [3], strides = [2], ceil_mode = 1> (o)
        [sum] y = Add(x, w)
    }));
    finds("node: {scales_unevenly: true}", "odd open");
    finds("node: {window_behind_image: true}", "behind maybe");
    finds("node: {op: MaxPool, repeated: false}", "behind");
    finds("node: {input 0: {stretched 0: true}}", "sum");
    finds("node: {input 0: {stretched 1..: true}}", "");
    finds("node: {op: Resize, input 0: {shape -1: fixed, resized -1: true}}", "odd even");
    finds("node: {op: Resize, input 0: {resized 0..1: true}}", "");
    finds("value: {size_name: W}", "o");
    finds("value: {has_other_than: power_of_two}", "thrice w");
    use(NULL);
}
// clang-format on

SUITE(on_sizes_beside_the_result, on_the_model, on_nodes, on_positions, on_attributes,
      on_where_values_come_from_and_go, on_contents, on_shapes, on_slices, on_names)
