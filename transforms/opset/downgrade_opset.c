/* DowngradeOpset takes each node back through the versions of its operator.
 *
 *     opset 13:  y = Unsqueeze(x, [0])    ->    opset 11:  y = Unsqueeze<axes = [0]>(x)
 *
 * A node that has no such way back is lowered into nodes that have one, or else fails the pass. */
#include "downgrade/downgrade.h"

#include <inttypes.h>

/* Whether it is of the default domain, in a graph that imports a later opset of that. */
static bool is_later(const oc_node *node, int64_t goal) {
    return !*oc_node_domain(node) && !oc_node_function(node) &&
           oc_graph_opset(oc_node_graph(node), "") > goal;
}

typedef struct {
    const oc_profile *target; /* that must take the converted nodes; may be NULL */
    const char *fault;
    bool has_counterpart;
} conversion_trial;

static oc_fitness fit_once_converted(oc_rewriter *rewriter, const oc_node *node, const void *target,
                                     const char **fault);

static bool take_back_copy(oc_rewriter *rewriter, oc_node *copy, void *context) {
    const oc_downgrade *state = oc_rewriter_state(rewriter);
    conversion_trial *trial = context;
    /* To ask the node itself would count as an edit, and have it offered again. */
    trial->has_counterpart = oc_has_counterpart(copy, state->goal);
    bool is_converted = oc_take_back(rewriter, copy);
    trial->fault = state->refusal;
    return is_converted;
}

static bool accepts(oc_rewriter *rewriter, oc_node *built, void *context) {
    conversion_trial *trial = context;
    const char *fault = NULL;
    if (fit_once_converted(rewriter, built, trial->target, &fault) == OC_FITS)
        return true;
    trial->fault = oc_scratch_format(rewriter, "it would need %s%s%s", oc_node_op_type(built),
                                     fault ? ", but " : "", fault ? fault : "");
    return false;
}

/* A node fits if the conversions alone take it back. That is found out by trying them. */
static oc_fitness fit_once_converted(oc_rewriter *rewriter, const oc_node *node, const void *target,
                                     const char **fault) {
    int64_t goal = oc_downgrade_goal(rewriter);
    if (is_later(node, goal) && oc_node_version(node) == 0 && !oc_node_has_body(node))
        return OC_LACKED;
    if (!is_later(node, goal) || oc_node_version(node) <= goal)
        return target ? oc_profile_fit(target, node, fault) : OC_FITS;
    if (oc_node_subgraph(node, 0))
        return OC_LACKED;
    conversion_trial outcome = {target};
    oc_trial trial = {take_back_copy, accepts, &outcome, .is_dry = true};
    oc_try(rewriter, (oc_node *)node, &trial);
    *fault = outcome.fault;
    if (trial.is_accepted)
        return OC_FITS;
    bool is_lacked =
        !outcome.has_counterpart || (target && oc_profile_fit(target, node, NULL) == OC_LACKED);
    return is_lacked ? OC_LACKED : OC_IN_OTHER_FORM;
}

/* A conversion is a lowering too, for where the nodes that it makes must be lowered in turn. */
static oc_lowering_goal goal_for(oc_rewriter *rewriter, const oc_profile *target) {
    const oc_rule *own = target ? oc_profile_lowerings(target) : NULL;
    size_t count = 0;
    while (own && own[count].op_type)
        count++;
    oc_rule *rules = oc_scratch(rewriter, count + 2, sizeof *rules);
    for (size_t i = 0; i < count; i++)
        rules[i] = own[i];
    rules[count] = (oc_rule){"*", oc_take_back};
    return (oc_lowering_goal){fit_once_converted, target, rules, .folds = true};
}

static bool fail(oc_rewriter *rewriter, const char *fault, const char *obstacle) {
    return oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                            "cannot be converted to opset %" PRId64 ": %s%s%s",
                            oc_downgrade_goal(rewriter), fault ? fault : "no conversion is known",
                            obstacle ? "; " : "", obstacle ? obstacle : "");
}

static bool downgrade_node(oc_rewriter *rewriter, oc_node *node) {
    oc_downgrade *state = oc_rewriter_state(rewriter);
    int64_t opset = oc_node_opset(node);
    if (is_later(node, state->goal) && oc_node_version(node) == 0 && !oc_node_has_body(node))
        return fail(
            rewriter,
            oc_scratch_format(rewriter, "what it means at opset %" PRId64 " is unknown", opset),
            NULL);
    if (!is_later(node, state->goal) || oc_node_version(node) <= state->goal)
        return false;
    if (oc_remove_unused_node(rewriter, node))
        return true;
    const char *fault = NULL;
    bool can_be_tried = oc_is_editable(node) && !oc_node_subgraph(node, 0);
    if (!can_be_tried || fit_once_converted(rewriter, node, NULL, &fault) == OC_FITS) {
        if (oc_take_back(rewriter, node))
            return true;
        fault = state->refusal;
        oc_node_set_operator(node, oc_node_op_type(node), opset);
    }
    if (!oc_is_editable(node))
        return fail(rewriter, fault,
                    oc_node_is_kept(node) ? "it is to be kept" : "run InlineFunctions first");
    return oc_lower_towards(rewriter, node, &state->lowering) ||
           fail(rewriter, fault, oc_lowering_obstacle(rewriter, node, &state->lowering));
}

/* A search that fails is slow. After many, the model is not going to fit, whatever the rest do. */
static bool lower_for_target(oc_rewriter *rewriter, oc_node *node) {
    enum { MOST_STUCK = 500 };
    oc_downgrade *state = oc_rewriter_state(rewriter);
    if (state->stuck == MOST_STUCK || !is_later(node, state->goal) || oc_node_subgraph(node, 0) ||
        fit_once_converted(rewriter, node, state->lowering.context, &(const char *){0}) == OC_FITS)
        return false;
    bool is_lowered = oc_lower_towards(rewriter, node, &state->lowering);
    state->stuck += !is_lowered;
    return is_lowered;
}

static void import(oc_rewriter *rewriter, int64_t goal) {
    oc_model *model = oc_rewriter_model(rewriter);
    OC_FOR_ALL_NODES(node, model)
        if (is_later(node, goal))
            oc_node_set_operator(node, oc_node_op_type(node), goal);
    bool is_changed = false;
    for (size_t i = 0; oc_model_root(model, i); i++) {
        if (oc_graph_opset(oc_model_root(model, i), "") > goal) {
            oc_graph_set_opset(oc_model_root(model, i), "", goal);
            is_changed = true;
        }
    }
    if (oc_model_lower_ir_version(model) || is_changed)
        oc_rewriter_commit(rewriter);
}

void oc_downgrade_model(oc_rewriter *rewriter, int64_t goal, bool keep_loadable) {
    static const oc_rule rules[] = {{"*", downgrade_node}, {0}};
    bool must_load = keep_loadable && oc_model_loads_in_onnxruntime(oc_rewriter_model(rewriter));
    /* Many lowerings need this opset, so below it Legalize would come too late. */
    enum { FIRST_WITH_LOWERINGS = 11 };
    oc_downgrade state = {goal, goal_for(rewriter, oc_rewriter_target(rewriter))};
    if (oc_rewriter_target(rewriter) && goal < FIRST_WITH_LOWERINGS)
        oc_apply_rules(rewriter, (const oc_rule[]){{"*", lower_for_target}, {0}},
                       OC_OFFER_BETWEEN_OPSETS, &state);
    state.lowering = goal_for(rewriter, NULL);
    if (!oc_rewriter_has_failed(rewriter))
        oc_apply_rules(rewriter, rules,
                       OC_OFFER_KEPT | OC_OFFER_REFERENCES | OC_OFFER_BETWEEN_OPSETS, &state);
    if (!oc_rewriter_has_failed(rewriter))
        import(rewriter, goal);
    if (!oc_rewriter_has_failed(rewriter) && must_load)
        oc_restore_kernels(rewriter);
}

static void run(oc_rewriter *rewriter) {
    oc_downgrade_model(rewriter, oc_option_int(rewriter, "to"),
                       oc_option_bool(rewriter, "keep_loadable"));
}

static void check_options(oc_rewriter *rewriter) {
    int64_t goal = oc_option_int(rewriter, "to");
    if (goal < OC_OLDEST_DOWNGRADE || goal > oc_newest_opset(""))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'to' must be an opset from %d to %" PRId64,
                         OC_OLDEST_DOWNGRADE, oc_newest_opset(""));
}

const oc_pass oc_downgrade_opset = {
    OC_PASS_ABI,
    "DowngradeOpset",
    "Convert the model to an earlier opset exactly, or fail and name the node",
    (const oc_option[]){
        {"to", OC_OPTION_INT, NULL, "the opset to end up at, from 7 up; an earlier one is kept"},
        OC_KEEP_LOADABLE_OPTION,
        {0},
    },
    .run = run,
    .check_options = check_options,
};
