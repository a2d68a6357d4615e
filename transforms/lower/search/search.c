/* Finds a chain of lowerings that takes a node to nodes which all fit a goal.
 *
 * What a lowering needs is what it builds for the node at hand. So each is tried out, the new nodes
 * that do not fit are lowered in turn, and at a dead end all of it is taken back. A node is thus
 * lowered all the way or left as it was, and operators may be written in terms of one another. */
#include "lowering.h"
#include "onnxclean/execute.h"

#include <string.h>

enum {
    DEEPEST = 8,
    LONGEST_SHORT = 3,
    LONGEST_FAITHFUL = 2,
    MOST_DEAD_ENDS = 400,     /* for one node of the model, and each length of chain */
    SMALL_GROWTH = 1 << 16,   /* in bytes, up to which a new node is folded at once */
    LARGEST_GROWTH = 1 << 26, /* up to which one is folded that nothing else helps */
};

static const oc_decomposition *const families[] = {
#define FAMILY(name) oc_##name##_lowerings,
#define FORMS(name)
#define RULE_FILE(name)
#include "families.def"
};

static const oc_decomposition *const forms[] = {
#define FAMILY(name)
#define FORMS(name) oc_##name##_forms,
#define RULE_FILE(name)
#include "families.def"
};

static const char *const rule_files[] = {
#define FAMILY(name)
#define FORMS(name)
#define RULE_FILE(name) #name,
#include "families.def"
};

const oc_decomposition *oc_first_lowering(const char *op_type) {
    for (size_t i = 0; i < OC_COUNT(families); i++)
        for (const oc_decomposition *row = families[i]; row->op_type; row++)
            if (strcmp(row->op_type, op_type) == 0)
                return row;
    return NULL;
}

bool oc_operator_has_lowering(oc_rewriter *rewriter, const char *op_type) {
    if (oc_first_lowering(op_type) || oc_operator_has_body(op_type))
        return true;
    for (size_t i = 0; i < OC_COUNT(rule_files); i++)
        for (const oc_rule *rule = oc_shipped_rules(rewriter, rule_files[i]); rule->op_type; rule++)
            if (strcmp(rule->op_type, op_type) == 0)
                return true;
    return false;
}

typedef struct {
    oc_rewriter *rewriter;
    const oc_lowering_goal *goal;
    bool is_dry;
    size_t dead_ends;
} lowering_search;

/* The search at one node, with the lowering that is being tried there. */
typedef struct attempt {
    lowering_search *search;
    const struct attempt *outer;
    oc_node *node;
    oc_fitness fit;
    int most_steps; /* how many further lowerings may follow one of this node, in a chain */
    int steps;      /* and how many for now. With 0, what is built has to fit as it is */

    const oc_decomposition *row; /* one of these two */
    const oc_rule *rule;
    size_t form; /* the row's place among the forms, from 1; else 0 */

    unsigned keeps; /* the oc_float_detail flags that may not change for now */

    const char *decline;   /* the first */
    const char *dead_ends; /* the operators that its lowerings would need */
} attempt;

static bool lower(attempt *a);

static bool apply(oc_rewriter *rewriter, oc_node *node, void *context) {
    const attempt *a = context;
    return a->row ? oc_apply_decomposition(rewriter, node, a->row)
                  : oc_apply_rule(rewriter, a->rule, node);
}

static bool fold_small(oc_rewriter *rewriter, oc_node *node, void *context) {
    (void)context;
    return oc_fold_node(rewriter, node, SMALL_GROWTH);
}

/* What a lowering computes of constants must be a constant for the nodes behind it. */
static bool is_folded(oc_rewriter *rewriter, oc_node *node) {
    bool reads_constants = true;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        reads_constants &= !oc_node_input(node, i) || oc_value_constant(oc_node_input(node, i));
    bool is_known = oc_node_output(node, 0) && oc_value_constant(oc_node_output(node, 0));
    return (reads_constants || is_known) && !oc_node_is_quantizer(node) &&
           oc_try(rewriter, node, &(oc_trial){fold_small});
}

static void note_dead_end(attempt *a, const attempt *inner, const char *fault) {
    enum { LONGEST = 200 };
    oc_rewriter *rewriter = a->search->rewriter;
    const char *op_type = oc_node_op_type(inner->node), *earlier = a->dead_ends ? a->dead_ends : "";
    const char *need =
        fault ? oc_scratch_format(rewriter, "another %s (%s)", op_type, fault) : op_type;
    if (!strstr(earlier, need) && strlen(earlier) < LONGEST)
        a->dead_ends = oc_scratch_format(rewriter, "%s%s%s", earlier, *earlier ? " or " : "", need);
}

static bool accepts(oc_rewriter *rewriter, oc_node *built, void *context) {
    attempt *a = context;
    const oc_lowering_goal *goal = a->search->goal;
    if (goal->folds && is_folded(rewriter, built))
        return true;
    const char *fault = NULL;
    attempt inner = {a->search,    a,
                     built,        goal->fit(rewriter, built, goal->context, &fault),
                     a->steps - 1, .keeps = a->keeps};
    if (inner.fit == OC_FITS || (a->steps > 0 && lower(&inner)))
        return true;
    if (!a->outer && !a->form && a->steps >= LONGEST_SHORT)
        note_dead_end(a, &inner, fault);
    return false;
}

static bool has_operator_of(const attempt *a, const attempt *other) {
    return strcmp(oc_node_op_type(a->node), oc_node_op_type(other->node)) == 0;
}

/* No chain has a lowering twice for one operator. Forms come in their order, or every order of them
 * would be tried. */
static bool would_go_round(const attempt *a) {
    if (a->form && a->outer && a->form <= a->outer->form && has_operator_of(a, a->outer))
        return true;
    for (const attempt *outer = a->outer; outer; outer = outer->outer)
        if (outer->row == a->row && outer->rule == a->rule && has_operator_of(a, outer))
            return true;
    return false;
}

static bool try_lowering(attempt *a, const oc_decomposition *row, const oc_rule *rule) {
    lowering_search *search = a->search;
    a->row = row;
    a->rule = rule;
    if (!(row ? oc_is_row_for(row, a->node) : oc_rule_is_for(rule, a->node)) || would_go_round(a) ||
        search->dead_ends > MOST_DEAD_ENDS || oc_rewriter_has_failed(search->rewriter))
        return false;
    /* A body cannot be taken back, so its nodes are lowered in their own turn. */
    if (oc_node_subgraph(a->node, 0)) {
        const char *obstacle =
            row && row->obstacle ? row->obstacle(search->rewriter, a->node) : NULL;
        a->decline = a->decline ? a->decline : obstacle;
        return row && *row->op_type != '*' && !obstacle && !search->is_dry && !a->outer &&
               apply(search->rewriter, a->node, a);
    }
    size_t dead_ends = search->dead_ends;
    oc_trial trial = {apply, accepts, a, search->is_dry && !a->outer, a->keeps};
    trial.keeps |= search->goal->assumes_finite ? 0 : OC_SPREADS_NON_FINITE;
    if (oc_try(search->rewriter, a->node, &trial) || (trial.is_dry && trial.is_accepted)) {
        search->dead_ends = dead_ends;
        return true;
    }
    search->dead_ends += trial.is_applied;
    if (!a->decline && !a->form && !a->keeps)
        a->decline = trial.reason;
    return false;
}

static bool try_rules(attempt *a, const oc_rule *rules) {
    for (; rules && rules->op_type; rules++)
        if (try_lowering(a, NULL, rules))
            return true;
    return false;
}

static bool try_other_operators(attempt *a) {
    static const oc_decomposition body = {"*", .rule = oc_lower_by_body};
    a->form = 0;
    if (oc_node_has_body(a->node) && try_lowering(a, &body, NULL))
        return true;
    for (size_t i = 0; i < OC_COUNT(families); i++)
        for (const oc_decomposition *row = families[i]; row->op_type; row++)
            if (try_lowering(a, row, NULL))
                return true;
    for (size_t i = 0; i < OC_COUNT(rule_files); i++)
        if (try_rules(a, oc_shipped_rules(a->search->rewriter, rule_files[i])))
            return true;
    return false;
}

/* For an operator that is lacked, another form can only open the way for a lowering. */
static bool try_other_forms(attempt *a) {
    a->form = 0;
    for (size_t i = 0; i < OC_COUNT(forms); i++) {
        for (const oc_decomposition *row = forms[i]; row->op_type; row++) {
            a->form++;
            if ((a->fit != OC_LACKED || *row->op_type != '*') && try_lowering(a, row, NULL))
                return true;
        }
    }
    return false;
}

static bool try_all(attempt *a) {
    a->form = 0;
    if (try_rules(a, a->search->goal->rules))
        return true;
    return a->fit == OC_LACKED ? try_other_operators(a) || (a->steps > 0 && try_other_forms(a))
                               : try_other_forms(a) || try_other_operators(a);
}

static bool fold_large(oc_rewriter *rewriter, oc_node *node) {
    return oc_fold_node(rewriter, node, LARGEST_GROWTH);
}

/* Short chains come first, or the search would spend itself on the first long way round. */
static bool try_ever_longer(attempt *a) {
    for (a->steps = a->search->goal->prefers_direct ? 0 : a->most_steps;; a->steps++) {
        a->steps = a->steps > LONGEST_SHORT ? a->most_steps : a->steps;
        if (!a->outer)
            a->search->dead_ends = 0;
        if (try_all(a))
            return true;
        if (a->steps == a->most_steps)
            return false;
    }
}

/* A few more nodes are a small price for a result that is right for all values. */
static bool try_faithful(attempt *a) {
    int most_steps = a->most_steps;
    a->keeps = OC_TINY_VALUES | OC_NON_FINITE | OC_SPREADS_NON_FINITE;
    a->most_steps = most_steps < LONGEST_FAITHFUL ? most_steps : LONGEST_FAITHFUL;
    bool is_found = try_ever_longer(a);
    a->keeps = 0;
    a->most_steps = most_steps;
    return is_found;
}

static bool lower(attempt *a) {
    static const oc_decomposition fold = {"*", .rule = fold_large};
    const oc_lowering_goal *goal = a->search->goal;
    if ((goal->prefers_direct && !a->keeps && try_faithful(a)) || try_ever_longer(a))
        return true;
    a->form = 0;
    return goal->folds && try_lowering(a, &fold, NULL);
}

static bool search_from(oc_rewriter *rewriter, oc_node *node, const oc_lowering_goal *goal,
                        bool is_dry, const char **obstacle) {
    lowering_search search = {rewriter, goal, is_dry};
    attempt a = {&search, NULL, node, goal->fit(rewriter, node, goal->context, &(const char *){0}),
                 DEEPEST};
    bool is_found = a.fit != OC_FITS && lower(&a);
    *obstacle = a.decline;
    if (a.dead_ends)
        *obstacle =
            oc_scratch_format(rewriter, "%s%slowerings would need %s", a.decline ? a.decline : "",
                              a.decline ? ", and other " : "its ", a.dead_ends);
    return is_found;
}

bool oc_lower_towards(oc_rewriter *rewriter, oc_node *node, const oc_lowering_goal *goal) {
    const char *obstacle = NULL;
    return oc_remove_unused_node(rewriter, node) ||
           search_from(rewriter, node, goal, false, &obstacle) ||
           (obstacle && oc_decline(rewriter, "%s", obstacle));
}

bool oc_can_lower(oc_rewriter *rewriter, oc_node *node, const oc_lowering_goal *goal) {
    const char *ignored = NULL;
    return goal->fit(rewriter, node, goal->context, &ignored) == OC_FITS ||
           search_from(rewriter, node, goal, true, &ignored);
}

const char *oc_lowering_obstacle(oc_rewriter *rewriter, oc_node *node,
                                 const oc_lowering_goal *goal) {
    const char *obstacle = NULL;
    if (goal->fit(rewriter, node, goal->context, &(const char *){0}) == OC_FITS)
        return NULL;
    if (search_from(rewriter, node, goal, true, &obstacle))
        return "its lowering was turned down; -v says why";
    oc_lowering_goal lenient = *goal;
    lenient.assumes_finite = true;
    return oc_can_lower(rewriter, node, &lenient)
               ? "a lowering by products with zeros would spread a NaN or an infinity, which "
                 "'finite_inputs: true' in the target file allows"
               : obstacle;
}

/* A form that the operator's first lowering is not for counts as lowered. */
bool oc_is_to_be_lowered(const oc_node *node) {
    const oc_decomposition *first = oc_first_lowering(oc_node_op_type(node));
    return oc_node_has_body(node) || !first || !first->applies || oc_is_row_for(first, node);
}

static oc_fitness is_another_operator(oc_rewriter *rewriter, const oc_node *node,
                                      const void *original, const char **fault) {
    (void)rewriter, (void)fault;
    return oc_node_is_in(node, oc_node_domain(original), oc_node_op_type(original)) &&
                   oc_is_to_be_lowered(node)
               ? OC_LACKED
               : OC_FITS;
}

bool oc_lower_node(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_has_body(node))
        return oc_lower_by_body(rewriter, node);
    return oc_lower_towards(rewriter, node, &(oc_lowering_goal){is_another_operator, node});
}
