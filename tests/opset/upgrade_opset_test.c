/* UpgradeOpset as a whole: its options, subgraphs, functions and deprecated operators. */
#include "ir/graph.h"
#include "onnxclean/pipeline.h"
#include "support.h"

/* clang-format off */

#define RELU(opset) MODEL(opset, g (float[2] x) => (float[2] y) { y = Relu(x) })

START_TEST(takes_an_exact_opset_or_a_bound) {
    assert_rewrites("UpgradeOpset:to=21", RELU(1), RELU(21));
    assert_rewrites("UpgradeOpset:at_least=13", RELU(9), RELU(13));
    assert_leaves_alone("UpgradeOpset:to=13", RELU(13));
    assert_leaves_alone("UpgradeOpset:at_least=13", RELU(17));
    assert_leaves_alone("UpgradeOpset:at_least=13", RELU(999));
    assert_leaves_alone("UpgradeOpset", RELU(6));
    assert_pass_fails("UpgradeOpset:to=13", RELU(17), "is at opset 17 and cannot go back to 13");
    assert_pass_fails("UpgradeOpset:to=999", RELU(17), "the known opsets are 1 to");
    assert_pass_fails("UpgradeOpset:to=0", RELU(17), "the known opsets are 1 to");
    assert_pass_fails("UpgradeOpset:to=13,at_least=13", RELU(9), "not both");
}

START_TEST(raises_the_ir_version) {
    oc_model *model = transform("UpgradeOpset:to=21", TEXT(<ir_version: 3, opset_import: ["" : 7]>
        g (float[2] x, float[2] w) => (float[1,2] y) <float[2] w = {1, 2}> {
            a = Add(x, w) y = Unsqueeze<axes = [0]>(a)
        }));
    ck_assert_int_eq(oc_model_ir_version(model), 10);
    ck_assert_uint_eq(oc_graph_input_count(oc_model_graph(model)), 1);
    oc_model_free(model);
}

#define SCALER(...) TEXT(<ir_version: 10, opset_import: [__VA_ARGS__]>                             \
    g (float[1,2] x) => (float[1,2] y) { y = ai.onnx.ml.Scaler<scale = [2.0], offset = [1.0]>(x) })

START_TEST(adds_a_missing_import) {
    assert_rewrites("UpgradeOpset:at_least=13", SCALER("ai.onnx.ml" : 1),
                    SCALER("ai.onnx.ml" : 1, "" : 13));
}

START_TEST(refuses_an_operator_that_onnx_lacks) {
    const char *text = MODEL(13, g (float[2] x) => (float[2] y) { y = Gelu(x) });
    assert_pass_fails("UpgradeOpset:to=21", text, "Gelu node of 'y': opset 13 of ONNX has no such");
    assert_leaves_alone("UpgradeOpset:at_least=13", text);
}

static bool upgrades_keeping(const char *name, oc_error *error) {
    oc_model *model = parse_model(MODEL(11, g (float[2] x) => (float[1,2] y) {
        r = Relu(x) s = Softmax<axis = 0>(r) y = Unsqueeze<axes = [0]>(s)
    }));
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_pipeline_keep(pipeline, name);
    ck_assert(oc_pipeline_add_pass(pipeline, "UpgradeOpset:to=21", error));
    oc_model *result = NULL;
    oc_report_free(oc_pipeline_run(pipeline, model, &result, error));
    bool is_upgraded = result != NULL;
    oc_model_free(result);
    oc_model_free(model);
    oc_pipeline_free(pipeline);
    return is_upgraded;
}

START_TEST(passes_a_kept_node_only_if_it_need_not_change) {
    oc_error error = {0};
    assert_ok(upgrades_keeping("r", &error), error);
    assert_ok(upgrades_keeping("s", &error), error);
    ck_assert(!upgrades_keeping("y", &error));
    assert_contains(error.message, "is to be kept");
}

START_TEST(goes_into_subgraphs) {
    assert_rewrites("UpgradeOpset:to=18",
        MODEL(10, g (bool c, float[2,3] x) => (float[2,1] y) {
            y = If<then_branch = t () => (float[2,1] p) { p = ReduceMax<axes = [1]>(x) },
                   else_branch = e () => (float[2,1] q) { q = ReduceSum<axes = [1]>(x) }>(c)
        }),
        MODEL(18, g (bool c, float[2,3] x) => (float[2,1] y) {
            y = If<then_branch = t () => (float[2,1] p) <int64[1] a = {1}> { p = ReduceMax(x, a) },
                   else_branch = e () => (float[2,1] q) <int64[1] b = {1}> { q = ReduceSum(x, b) }
            >(c)
        }));
}

#define CALLING(opset, calls, ...)                                                                 \
    "<ir_version: 10, opset_import: [\"\" : " #opset ", \"f\" : 1]>"                               \
    "g (float[2,3,2] x) => (float[A,B,C] y) {" calls "}"                                           \
    "<domain: \"f\", opset_import: [\"\" : " #opset "]>" #__VA_ARGS__

START_TEST(forwards_the_attributes_of_functions) {
    assert_rewrites("UpgradeOpset:to=18",
        CALLING(13, "y = f.F<on = [1]>(x)", F <on> (a) => (b) {
            b = ReduceMax<axes: ints = @on>(a)
        }),
        CALLING(18, "y = f.F<on = [1]>(x)", F <on> (a) => (b) {
            axes = Constant<value_ints: ints = @on>() b = ReduceMax(a, axes)
        }));
    assert_rewrites("UpgradeOpset:to=15",
        CALLING(9, "y = f.F<low = 0.5>(x)", F <low> (a) => (b) { b = Clip<min: float = @low>(a) }),
        CALLING(15, "y = f.F<low = 0.5>(x)", F <low> (a) => (b) {
            given = Constant<value_float: float = @low>() low = CastLike(given, a) b = Clip(a, low)
        }));
    oc_model_free(transform("UpgradeOpset:to=13",
        CALLING(9, "t = f.F<k = 1, axis = 0>(x) y = f.F<k = 1>(t)", F <k, axis> (a) => (b) {
            s = Softmax<axis: int = @axis>(a) b, at = TopK<k: int = @k>(s)
        })));
    oc_model_free(transform("UpgradeOpset:to=15",
        CALLING(9, "y = f.F<v = 1.5>(x)", F <v> (a) => (b) {
            b = Pad<pads = [0, 0, 1, 0, 0, 0], value: float = @v>(a)
        })));
}

START_TEST(refuses_what_depends_on_the_caller) {
    assert_pass_fails("UpgradeOpset:to=18",
        CALLING(13, "t = f.F<on = [1]>(x) y = f.F(t)",
                F <on> (a) => (b) { b = ReduceMax<axes: ints = @on>(a) }),
        "not every call of the function gives its 'axes'");
    assert_pass_fails("UpgradeOpset:to=13",
        CALLING(9, "y = f.F(x)", F (a) => (b) { b = Clip<min = 0.5>(a) }),
        "its element type is unknown; ask for opset 15");
    assert_pass_fails("UpgradeOpset:to=7",
        CALLING(6, "y = f.F<on = 1>(x)", F <on> (a) => (b) { b = Add<broadcast: int = @on>(a, a) }),
        "its 'broadcast' is set by the function's caller");
}

#define TREE(opset) TEXT(<ir_version: 10, opset_import: ["ai.onnx.ml" : opset]>                    \
    g (float[N,1] x) => (float[N,1] y) {                                                           \
        y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0, 0, 0],             \
            nodes_nodeids = [0, 1, 2], nodes_featureids = [0, 0, 0],                               \
            nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values = [0.0, 0.0, 0.0],          \
            nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [2, 0, 0],                         \
            target_treeids = [0, 0], target_nodeids = [1, 2], target_ids = [0, 0],                 \
            target_weights = [1.0, 2.0]>(x)                                                        \
    })

#define GROUP_NORM(opset) MODEL(opset, g (float[N,2,3] x, float[2] s, float[2] b)                  \
    => (float[N,2,3] y) { y = GroupNormalization<num_groups = 2>(x, s, b) })

START_TEST(replaces_deprecated_operators) {
    assert_rewrites("UpgradeOpset",
        MODEL(13, g (float[3] x, float[1] u) => (float[3] y) <int64[1] i = {1}> {
            y = Scatter<axis = 0>(x, i, u)
        }),
        MODEL(13, g (float[3] x, float[1] u) => (float[3] y) <int64[1] i = {1}> {
            y = ScatterElements<axis = 0>(x, i, u)
        }));
    assert_rewrites("UpgradeOpset",
        MODEL(10, g (float[3] x) => (float[6] y) <float[1] s = {2}> { y = Upsample(x, s) }),
        MODEL(10, g (float[3] x) => (float[6] y) <float[1] s = {2}> { y = Resize(x, s) }));
    assert_rewrites("UpgradeOpset:at_least=13", GROUP_NORM(18), GROUP_NORM(21));
    assert_pass_fails("UpgradeOpset:to=20", GROUP_NORM(18), "is deprecated until opset 21");
    assert_rewrites("UpgradeOpset", TREE(5), TREE(4));
    assert_leaves_alone("UpgradeOpset", TREE(3));
}

SUITE(takes_an_exact_opset_or_a_bound, raises_the_ir_version, adds_a_missing_import,
      refuses_an_operator_that_onnx_lacks, passes_a_kept_node_only_if_it_need_not_change,
      goes_into_subgraphs, forwards_the_attributes_of_functions, refuses_what_depends_on_the_caller,
      replaces_deprecated_operators)
