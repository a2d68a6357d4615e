/* The passes that go by an importer's profile, so that a fault is described in one place.
 *
 * AvoidMiscomputations writes in another way each node that the profile says is miscomputed.
 * CheckImporter fails on what the importer will compute wrongly, since nothing later would tell,
 * and warns of what it will refuse. It changes nothing. */
#include "detours/detours.h"
#include "onnxclean/importer.h"
#include "recurrent/recurrent.h"

enum { FIRST_OPSET = 11, MOST_STEPS = 256 };

typedef struct {
    const char *op_type; /* NULL for any */
    oc_detour *make;
} detour;

static const detour exact_detours[] = {
    {NULL, oc_without_scalars},
    {NULL, oc_with_computed_tiny_constants},
    {"AveragePool", oc_pool_rounding_down},
    {"Clip", oc_clip_with_both_bounds},
    {"Clip", oc_clip_by_max_and_min},
    {"DequantizeLinear", oc_dequantize_by_scalars},
    {"Gemm", oc_gemm_with_matrix_bias},
    {"LeakyRelu", oc_leaky_relu_by_prelu},
    {"MatMul", oc_matmul_of_equal_batches},
    {"MatMulInteger", oc_matmul_of_equal_batches},
    {"MaxPool", oc_pool_rounding_down},
    {"Pad", oc_pad_after_cropping},
    {"QLinearConv", oc_requantize_apart},
    {"QLinearMatMul", oc_requantize_apart},
    {"QuantizeLinear", oc_quantize_whole_numbers},
    {"Resize", oc_resize_nearest_by_gathers},
    {"Round", oc_round_by_floor},
    {"ScatterND", oc_scatter_from_start},
    {"ScatterND", oc_scatter_by_reduction},
    {0},
};

static const detour rounding_detours[] = {
    {"LogSoftmax", oc_log_softmax_by_shift},
    {"ReduceLogSumExp", oc_log_sum_exp_by_shift},
    {"Resize", oc_resize_linear_by_gathers},
    {"Softplus", oc_softplus_of_negative},
    {0},
};

static bool is_miscomputed(oc_rewriter *rewriter, const oc_node *node) {
    return oc_node_version(node) > 0 &&
           oc_profile_miscomputes(oc_rewriter_state(rewriter), oc_rewriter_model(rewriter), node);
}

static bool take_detour(oc_rewriter *rewriter, oc_node *node, const detour *table,
                        unsigned changes) {
    if (oc_node_opset(node) < FIRST_OPSET || !oc_node_output(node, 0) ||
        oc_node_output_count(node) > 1 || oc_node_subgraph(node, 0))
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    for (const detour *row = table; row->make; row++) {
        bool suits = !row->op_type || oc_node_is(node, row->op_type);
        oc_value *result = suits ? row->make(rewriter, node) : NULL;
        if (result)
            return oc_may_round(rewriter, oc_node_output(node, 0), changes) &&
                   oc_replace(rewriter, oc_node_output(node, 0), result);
    }
    return false;
}

static bool avoid_exactly(oc_rewriter *rewriter, oc_node *node) {
    return is_miscomputed(rewriter, node) && take_detour(rewriter, node, exact_detours, 0);
}

static bool avoid_with_rounding(oc_rewriter *rewriter, oc_node *node) {
    if (!is_miscomputed(rewriter, node))
        return false;
    if (oc_find_cell_kind(oc_node_op_type(node)))
        return oc_unroll_node(rewriter, node, MOST_STEPS);
    return take_detour(rewriter, node, rounding_detours, OC_LAST_BITS) ||
           oc_lower_node(rewriter, node);
}

static const oc_option options[] = {
    {"importer", OC_OPTION_LIST, NULL, "one importer, as NAME or NAME@VERSION"},
    {0},
};

/* The caller frees the profile. NULL ends the pass. */
static oc_profile *open_importer(oc_rewriter *rewriter) {
    const char *importer = oc_option_item(rewriter, "importer", 0);
    if (!importer || oc_option_item(rewriter, "importer", 1)) {
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'importer' must name one importer");
        return NULL;
    }
    oc_error error;
    oc_profile *profile = oc_profile_open(importer, &error);
    if (!profile)
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    return profile;
}

static void check_options(oc_rewriter *rewriter) {
    oc_profile_free(open_importer(rewriter));
}

static void avoid(oc_rewriter *rewriter) {
    oc_profile *profile = open_importer(rewriter);
    if (profile)
        oc_apply_rules(
            rewriter,
            (const oc_rule[]){OC_RULE("*", avoid_exactly), OC_RULE("*", avoid_with_rounding), {0}},
            0, profile);
    oc_profile_free(profile);
}

const oc_pass oc_avoid_miscomputations = {
    OC_PASS_ABI,
    "AvoidMiscomputations",
    "Write in another way each node that an importer is known to compute wrongly",
    options,
    .run = avoid,
    .check_options = check_options,
};

static void warn(void *rewriter, const char *text) {
    oc_note(rewriter, "%s", text);
}

static void check(oc_rewriter *rewriter) {
    oc_error error;
    oc_profile *profile = open_importer(rewriter);
    oc_model *model = oc_rewriter_model(rewriter);
    if (profile && !(oc_profile_admits(profile, model, &error) &&
                     oc_profile_check(profile, model, warn, rewriter, &error)))
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    oc_profile_free(profile);
}

const oc_pass oc_check_importer = {
    OC_PASS_ABI,
    "CheckImporter",
    "Fail on what an importer will compute wrongly, and warn of what it will refuse",
    options,
    .run = check,
    .check_options = check_options,
};
