/* UpgradeOpset takes each node through the versions of its operator, one at a time.
 *
 *     opset 11:  y = Unsqueeze<axes = [0]>(x)    ->    opset 13:  y = Unsqueeze(x, [0])
 *
 * Nodes that a conversion emits belong to its opset, and are upgraded further in their turn. */
#include "upgrade/upgrade.h"

#include <inttypes.h>
#include <string.h>

static bool is_of_domain(const oc_node *node, const char *domain) {
    return strcmp(oc_node_domain(node), domain) == 0 && !oc_node_function(node);
}

static bool move_optional(oc_rewriter *rewriter, oc_node *node, const char *name, size_t input) {
    if (!oc_upgrade_states(rewriter, node, name))
        return false;
    /* An empty list meant what no list does, which need not be so for an input. */
    const oc_attr *attr = oc_node_attr(node, name);
    if (oc_attr_count(attr) == 0 && !oc_attr_reference(attr))
        return oc_drop_attr(node, name);
    return oc_upgrade_move(rewriter, node, name, input);
}

static bool convert(oc_rewriter *rewriter, oc_node *node, const oc_upgrade_conversion *how) {
    for (size_t i = 0; i < OC_COUNT(how->reads) && how->reads[i]; i++)
        if (oc_attr_reference(oc_node_attr(node, how->reads[i])))
            return oc_upgrade_refuse(rewriter, node,
                                     oc_scratch_format(rewriter,
                                                       "its '%s' is set by the function's caller",
                                                       how->reads[i]));
    bool is_changed = false;
    size_t moved = 0;
    for (; moved < OC_COUNT(how->inputs) && how->inputs[moved]; moved++)
        is_changed |= oc_upgrade_move(rewriter, node, how->inputs[moved], moved + 1);
    if (how->optional_input)
        is_changed |= move_optional(rewriter, node, how->optional_input, moved + 1);
    if (how->convert)
        is_changed |= how->convert(rewriter, node);
    for (size_t i = 0; i < OC_COUNT(how->drops) && how->drops[i] && !oc_node_is_removed(node); i++)
        is_changed |= oc_drop_attr(node, how->drops[i]);
    return is_changed;
}

static void enter_version(oc_rewriter *rewriter, oc_node *node, int64_t opset) {
    const char *op_type = oc_node_op_type(node);
    const oc_upgrade_conversion *how = oc_find_upgrade(op_type, opset);
    oc_node_set_operator(node, op_type, opset);
    if (how && convert(rewriter, node, how) && oc_node_is_kept(node))
        oc_upgrade_refuse(rewriter, node, "it would have to change, but is to be kept as it is");
    if (!how && !oc_version_is_compatible(op_type, opset))
        oc_upgrade_refuse(rewriter, node, "no conversion is known");
}

/* The opset of the next conversion that the node needs, or 0. A deprecated operator that has no
 * later version takes that of the opset that deprecated it, which puts another in its place. */
static int64_t next_opset(const oc_rewriter *rewriter, const oc_node *node) {
    if (oc_rewriter_has_failed(rewriter) || oc_node_is_removed(node))
        return 0;
    int64_t next = oc_node_next_version(node);
    if (next == 0 && oc_node_is_deprecated(node))
        return oc_node_version(node);
    return next <= oc_upgrade_goal(rewriter, node) ? next : 0;
}

bool oc_state_normalized_axes(oc_node *node, int64_t goal) {
    enum { FIRST_OPSET_WITHOUT_DEFAULT = 13 };
    if (!oc_node_is(node, "MeanVarianceNormalization") || oc_node_attr(node, "axes") ||
        oc_node_is_kept(node) || goal < FIRST_OPSET_WITHOUT_DEFAULT ||
        oc_graph_opset(oc_node_graph(node), "") == goal)
        return false;
    oc_node_set_ints(node, "axes", 3, (int64_t[]){0, 2, 3});
    return true;
}

static bool upgrade_node(oc_rewriter *rewriter, oc_node *node) {
    if (!is_of_domain(node, ""))
        return false;
    int64_t goal = oc_upgrade_goal(rewriter, node);
    /* What onnxruntime adds to the domain means the same at every opset. */
    if (oc_node_version(node) == 0 && !oc_node_has_body(node) && oc_node_opset(node) < goal)
        return oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                                "opset %" PRId64 " of ONNX has no such operator, so what it means "
                                "at opset %" PRId64 " is unknown",
                                oc_node_opset(node), goal);
    bool is_changed = oc_state_normalized_axes(node, goal);
    for (int64_t opset = next_opset(rewriter, node); opset; opset = next_opset(rewriter, node)) {
        enter_version(rewriter, node, opset);
        is_changed = true;
    }
    return is_changed;
}

/* The opset that the request and the deprecated operators call for. */
static int64_t wanted_opset(oc_rewriter *rewriter, int64_t wanted, bool is_exact) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter)) {
        if (!oc_node_is_deprecated(node) || oc_node_next_version(node) <= wanted)
            continue;
        wanted = oc_node_next_version(node);
        if (is_exact)
            oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                             "%s is deprecated until opset %" PRId64
                             "; ask for that or a later one",
                             oc_node_describe(node), wanted);
    }
    return wanted;
}

/* A function must agree with the main graph, so if one is raised all go to the same opset. */
static int64_t choose_opset(oc_rewriter *rewriter, int64_t asked, bool is_exact) {
    const oc_model *model = oc_rewriter_model(rewriter);
    int64_t wanted = wanted_opset(rewriter, asked, is_exact), highest = wanted;
    bool is_behind = false;
    for (size_t i = 0; oc_model_root(model, i); i++) {
        int64_t opset = oc_graph_opset(oc_model_root(model, i), "");
        is_behind |= opset < wanted && (opset > 0 || i == 0);
        highest = opset > highest ? opset : highest;
    }
    if (is_exact && highest > wanted)
        oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                         "the model is at opset %" PRId64 " and cannot go back to %" PRId64
                         "; use at_least to accept a later opset",
                         highest, wanted);
    return is_behind && highest <= oc_newest_opset("") ? highest : 0;
}

/* Every node of the domain must be at the version of its operator that is in force at `opset`. */
static void import(oc_rewriter *rewriter, const char *domain, int64_t opset) {
    oc_model *model = oc_rewriter_model(rewriter);
    OC_FOR_ALL_NODES(node, model)
        if (is_of_domain(node, domain) && oc_node_opset(node) != opset)
            oc_node_set_operator(node, oc_node_op_type(node), opset);
    for (size_t i = 0; oc_model_root(model, i); i++)
        if (i == 0 || oc_graph_opset(oc_model_root(model, i), domain) > 0)
            oc_graph_set_opset(oc_model_root(model, i), domain, opset);
    oc_rewriter_commit(rewriter);
}

/* Opset 5 of ai.onnx.ml only adds TreeEnsemble, and deprecates two operators that it cannot fully
 * stand in for. So those are replaced by their own last versions, which mean the same. */
static void replace_deprecated_trees(oc_rewriter *rewriter) {
    static const char domain[] = "ai.onnx.ml";
    enum { DEPRECATING_OPSET = 5 };
    const oc_node *deprecated = NULL, *recent = NULL;
    OC_FOR_ALL_NODES(node, oc_rewriter_model(rewriter))
        if (is_of_domain(node, domain) && oc_node_version(node) >= DEPRECATING_OPSET)
            *(oc_node_is_deprecated(node) ? &deprecated : &recent) = node;
    if (deprecated && recent) {
        oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                         "%s is deprecated in the opset of %s that %s needs",
                         oc_node_describe(deprecated), domain, oc_node_describe(recent));
    } else if (deprecated) {
        oc_note(rewriter, "%s is now imported at opset %d, the last in which %s is not deprecated",
                domain, DEPRECATING_OPSET - 1, oc_node_op_type(deprecated));
        import(rewriter, domain, DEPRECATING_OPSET - 1);
    }
}

/* onnxruntime runs its layer normalizations at any opset, but what else it adds to the default
 * domain only up to opset 9. */
static bool lower_experimental(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITHOUT_EXPERIMENTS = 10 };
    if (!is_of_domain(node, "") || oc_node_version(node) || !oc_node_has_body(node) ||
        oc_node_opset(node) < FIRST_WITHOUT_EXPERIMENTS ||
        strstr(oc_node_op_type(node), "LayerNormalization"))
        return false;
    return (!oc_node_is_kept(node) && oc_lower_node(rewriter, node)) ||
           oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "no opset after 9 has this operator, and it cannot be lowered");
}

static void upgrade_model(oc_rewriter *rewriter, int64_t asked, bool is_exact, bool keep_loadable) {
    static const oc_rule rules[] = {{"*", upgrade_node}, {0}};
    oc_upgrade upgrade = {choose_opset(rewriter, asked, is_exact), oc_table_new(rewriter)};
    bool must_load = keep_loadable && upgrade.opset &&
                     oc_model_loads_in_onnxruntime(oc_rewriter_model(rewriter));
    if (!oc_rewriter_has_failed(rewriter))
        oc_apply_rules(rewriter, rules,
                       OC_OFFER_KEPT | OC_OFFER_REFERENCES | OC_OFFER_BETWEEN_OPSETS, &upgrade);
    if (!oc_rewriter_has_failed(rewriter) && upgrade.opset)
        import(rewriter, "", upgrade.opset);
    if (!oc_rewriter_has_failed(rewriter) && upgrade.opset)
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", lower_experimental}, {0}}, OC_OFFER_KEPT,
                       NULL);
    if (!oc_rewriter_has_failed(rewriter))
        replace_deprecated_trees(rewriter);
    if (!oc_rewriter_has_failed(rewriter) && must_load)
        oc_restore_kernels(rewriter);
}

void oc_raise_opset(oc_rewriter *rewriter, int64_t at_least) {
    upgrade_model(rewriter, at_least, false, true);
}

static void run(oc_rewriter *rewriter) {
    bool is_exact = oc_option_is_set(rewriter, "to");
    upgrade_model(rewriter, oc_option_int(rewriter, is_exact ? "to" : "at_least"), is_exact,
                  oc_option_bool(rewriter, "keep_loadable"));
}

static void check_options(oc_rewriter *rewriter) {
    bool is_exact = oc_option_is_set(rewriter, "to");
    bool is_bound = oc_option_is_set(rewriter, "at_least");
    const char *name = is_exact ? "to" : "at_least";
    int64_t opset = oc_option_int(rewriter, name);
    if (is_exact && is_bound)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give either 'to' or 'at_least', not both");
    else if ((is_exact || is_bound) && (opset < 1 || opset > oc_newest_opset("")))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE,
                         "'%s' is %" PRId64 ", but the known opsets are 1 to %" PRId64, name, opset,
                         oc_newest_opset(""));
}

static const oc_option options[] = {
    {"to", OC_OPTION_INT, NULL, "the opset to end up at; a model that is past it is an error"},
    {"at_least", OC_OPTION_INT, NULL, "the lowest opset to end up at; a later one is kept"},
    OC_KEEP_LOADABLE_OPTION,
    {0},
};

const oc_pass oc_upgrade_opset = {
    OC_PASS_ABI,
    "UpgradeOpset",
    "Convert the model to a later opset, and replace deprecated operators",
    options,
    .run = run,
    .check_options = check_options,
};
