/* The passes that go by a target's description, so that a fault is described in one place.
 *
 * Legalize lowers each node that the target refuses or miscomputes into nodes that it takes.
 * CheckImporter fails on what the target will compute wrongly, since nothing later would tell,
 * and warns of what it will refuse. It changes nothing. */
#include "search/lowering.h"

#include <string.h>

typedef struct {
    oc_rewriter *rewriter;
    const oc_profile *target;
    oc_profile *opened; /* if the pass names a target of its own */
    oc_lowering_goal goal;
    oc_table *stuck; /* by operator: how many nodes no lowering has helped */
} legalizer;

static oc_fitness fit_of(oc_rewriter *rewriter, const oc_node *node, const void *target,
                         const char **fault) {
    (void)rewriter;
    return oc_profile_fit(target, node, fault);
}

oc_lowering_goal oc_goal_of_target(const oc_profile *target) {
    return (oc_lowering_goal){fit_of,
                              target,
                              oc_profile_lowerings(target),
                              .prefers_direct = true,
                              .folds = true,
                              .assumes_finite = oc_profile_has_finite_inputs(target)};
}

static oc_fitness fit_for_now(oc_rewriter *rewriter, const oc_node *node, const void *target,
                              const char **fault) {
    return oc_option_lists(rewriter, "later", oc_node_op_type(node))
               ? OC_FITS
               : oc_profile_fit(target, node, fault);
}

/* False ends the pass. Otherwise the caller frees `opened`. */
static bool open_target(oc_rewriter *rewriter, legalizer *l) {
    const char *name = oc_option_item(rewriter, "importer", 0);
    *l = (legalizer){rewriter, oc_rewriter_target(rewriter)};
    if ((!name && !l->target) || (name && oc_option_item(rewriter, "importer", 1)))
        return oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'importer' must name one importer");
    oc_error error;
    if (name)
        l->target = l->opened = oc_profile_open(name, &error);
    if (!l->target)
        return oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    l->goal = oc_goal_of_target(l->target);
    return true;
}

static void check_options(oc_rewriter *rewriter) {
    legalizer l;
    if (open_target(rewriter, &l))
        oc_profile_free(l.opened);
}

/* A search that fails is slow. After many, the model is not going to fit, whatever the rest do. */
static bool legalize_node(oc_rewriter *rewriter, oc_node *node) {
    enum { MOST_STUCK = 200 };
    const legalizer *l = oc_rewriter_state(rewriter);
    if (fit_for_now(rewriter, node, l->target, NULL) == OC_FITS)
        return false;
    const char *op_type = oc_node_op_type(node);
    void **slot = oc_table_slot(l->stuck, op_type, strlen(op_type));
    size_t *stuck = *slot = *slot ? *slot : oc_scratch(rewriter, 1, sizeof *stuck);
    bool is_lowered = *stuck < MOST_STUCK && oc_lower_towards(rewriter, node, &l->goal);
    *stuck += !is_lowered;
    return is_lowered;
}

static void legalize(oc_rewriter *rewriter) {
    legalizer l;
    if (!open_target(rewriter, &l))
        return;
    l.goal.fit = fit_for_now;
    l.stuck = oc_table_new(rewriter);
    oc_apply_rules(rewriter, (const oc_rule[]){{"*", legalize_node}, {0}}, 0, &l);
    oc_profile_free(l.opened);
}

#define IMPORTER_OPTION                                                                            \
    { "importer", OC_OPTION_LIST, NULL, "one target, as for --for; by default the pipeline's" }

const oc_pass oc_legalize = {
    OC_PASS_ABI,
    "Legalize",
    "Lower each node that a target refuses or miscomputes into nodes that it takes",
    (const oc_option[]){
        IMPORTER_OPTION,
        {"later", OC_OPTION_OPERATORS, NULL, "operators that later steps see to, in any form"},
        {0},
    },
    .run = legalize,
    .check_options = check_options,
};

static void warn(void *context, const char *text) {
    oc_note(((legalizer *)context)->rewriter, "%s", text);
}

static const char *explain(void *context, oc_node *node) {
    const legalizer *l = context;
    return oc_node_is_kept(node) ? "it is to be kept"
                                 : oc_lowering_obstacle(l->rewriter, node, &l->goal);
}

static void check(oc_rewriter *rewriter) {
    legalizer l;
    if (!open_target(rewriter, &l))
        return;
    oc_error error;
    oc_model *model = oc_rewriter_model(rewriter);
    bool is_taken = oc_option_bool(rewriter, "must_fit")
                        ? oc_profile_demand(l.target, model, oc_rewriter_original(rewriter),
                                            explain, warn, &l, &error)
                        : oc_profile_admits(l.target, model, &error);
    if (!is_taken || !oc_profile_check(l.target, model, warn, &l, &error))
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    oc_profile_free(l.opened);
}

const oc_pass oc_check_importer = {
    OC_PASS_ABI,
    "CheckImporter",
    "Fail on what a target will compute wrongly, and warn of what it will refuse",
    (const oc_option[]){
        IMPORTER_OPTION,
        {"must_fit", OC_OPTION_BOOL, "false", "also fail on what it will refuse, as --for does"},
        {0},
    },
    .run = check,
    .check_options = check_options,
};
