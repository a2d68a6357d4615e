/* Tries a rewrite out on a copy of a node, and takes it back if what it built is not wanted.
 *
 * The copy has the node's own readers, so a rule sees the graph as it is, and may edit the copy in
 * place. Trials nest. Nothing that was there before a trial is edited until it has been accepted,
 * and only the outermost one is recorded as a rewrite. */
#include "infer/infer.h"
#include "ir/understudy.h"
#include "rewrite/rewriter.h"

static const oc_open_trial *outermost(const oc_open_trial *trial) {
    while (trial->outer)
        trial = trial->outer;
    return trial;
}

const oc_value *oc_value_on_trial(const oc_rewriter *rewriter) {
    OC_FOR_OUTPUTS(output, outermost(rewriter->trial)->node)
        return output;
    return NULL;
}

/* A Mul in front of a Floor may be lowered to a Conv. That must not pass for a layer whose last
 * bits differ between runtimes anyway, or later rewrites would be free to round what leads to it.
 * The layers that come out of a subgraph or a function were such all along. */
static void keep_last_bits_fixed(oc_rewriter *rewriter, const oc_value *value) {
    const oc_node *root = rewriter->edit.root;
    if (oc_node_subgraph(root, 0) || oc_node_function(root) ||
        !(oc_sensitivity_of(rewriter->sensitivity, value) & OC_DECIDES_JUMP))
        return;
    for (size_t i = rewriter->edit.first_touched; i < rewriter->touched.count; i++)
        rewriter->touched.items[i]->stands_in_exactly |=
            rewriter->touched.items[i]->id >= rewriter->edit.first_new_node;
}

void oc_replace_on_trial(oc_rewriter *rewriter, oc_value *value, oc_value *replacement,
                         size_t first_spared) {
    keep_last_bits_fixed(rewriter, value);
    size_t first_on_trial = outermost(rewriter->trial)->first_node;
    oc_use *next = NULL;
    for (oc_use *use = value->first_use; use; use = next) {
        next = use->next;
        if (!use->node || use->node->id < first_on_trial)
            oc_use_lend(use, replacement);
        else if (use->node->id < first_spared)
            oc_node_set_input(use->node, use->index, replacement);
    }
    oc_sensitivity_inherit(rewriter->sensitivity, replacement, value);
}

bool oc_apply_rule(oc_rewriter *rewriter, const oc_rule *rule, oc_node *node) {
    const oc_rule *outer = rewriter->edit.rule;
    rewriter->edit.rule = rule;
    bool is_applied = oc_rule_is_for(rule, node) && rule->apply(rewriter, node);
    rewriter->edit.rule = outer;
    if (is_applied && rule->text && !(rewriter->trial && rewriter->trial->outer))
        rewriter->rewrite.rule = oc_arena_string(&rewriter->record->arena, rule->name);
    return is_applied;
}

static void remove_leftovers(oc_rewriter *rewriter) {
    const oc_values *values = &rewriter->model->values;
    for (size_t id = rewriter->edit.first_new_value; id < values->count; id++)
        OC_PUSH(&rewriter->arena, rewriter->dropped, values->items[id]);
    oc_rewriter_remove_orphans(rewriter);
    oc_rewriter_infer_touched(rewriter);
}

static bool is_first_output(const oc_value *value) {
    OC_FOR_OUTPUTS(output, value->producer)
        return output == value;
    return false;
}

static bool accepts_all_built(oc_rewriter *rewriter, const oc_trial *trial) {
    remove_leftovers(rewriter);
    size_t first = rewriter->edit.first_touched, end = rewriter->model->values.count;
    oc_sensitivity_update(rewriter->sensitivity, rewriter->touched.count - first,
                          rewriter->touched.items + first);
    for (size_t id = rewriter->edit.first_new_value; id < end; id++) {
        const oc_value *value = rewriter->model->values.items[id];
        oc_node *built = value->producer;
        if (!built || built->is_removed || !is_first_output(value) || oc_node_is_unused(built))
            continue;
        oc_infer_node(built);
        if (!trial->accepts(rewriter, built, trial->context) || rewriter->has_failed)
            return false;
    }
    remove_leftovers(rewriter);
    return true;
}

static bool apply_to_copy(oc_rewriter *rewriter, const oc_understudy *understudy, oc_trial *trial) {
    oc_node *node = understudy->original, *copy = understudy->copy;
    /* New nodes are named after the cursor. */
    rewriter->edit.cursor = node;
    rewriter->edit.root = copy;
    oc_rewriter_infer_touched(rewriter);
    oc_sensitivity_update(rewriter->sensitivity, 1, &copy);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            oc_sensitivity_inherit(rewriter->sensitivity, copy->outputs.items[i],
                                   node->outputs.items[i]);
    trial->is_applied = trial->apply(rewriter, copy, trial->context) &&
                        !rewriter->edit.is_refused && !rewriter->has_failed;
    trial->reason = rewriter->trial->reason;
    return trial->is_applied;
}

/* Within another trial, only names are handed over. The outermost one sees to all else. */
static bool put_in_place(oc_rewriter *rewriter, oc_node *node, oc_value *const *results,
                         size_t first_built) {
    /* The Identity that keeps an output's name would come back, to be lowered again. */
    if (oc_node_is(node, "Identity") && !rewriter->trial && results[0] == oc_node_input(node, 0) &&
        oc_replace_needs_identity(node->outputs.items[0], results[0]))
        return false;
    for (size_t i = node->outputs.count; i-- > 0;) {
        oc_value *value = node->outputs.items[i], *result = results[i];
        if (result && !rewriter->trial && !oc_replace(rewriter, value, result))
            return false;
        if (result && rewriter->trial)
            oc_replace_on_trial(rewriter, value, result, SIZE_MAX);
        if (result && rewriter->trial && result->id >= first_built)
            oc_value_swap_labels(value, result);
    }
    return true;
}

bool oc_try(oc_rewriter *rewriter, oc_node *node, oc_trial *trial) {
    oc_rewriter_infer_touched(rewriter);
    /* It has to be made while the node still has its readers. */
    oc_rewriter_sensitivity(rewriter);
    oc_edit outer = rewriter->edit;
    oc_rewrite recorded = rewriter->rewrite;
    oc_edit own = rewriter->edit = oc_rewriter_new_edit(rewriter, node);
    oc_open_trial open = {rewriter->trial, node, own.first_new_node, trial->keeps};
    open.keeps |= open.outer ? open.outer->keeps : 0;
    /* To drop a NaN or an infinity is often all that a Where is there for. */
    open.keeps |= oc_node_is(node, "Where") ? OC_SPREADS_NON_FINITE : 0;
    rewriter->trial = &open;

    oc_arena arena = {0};
    oc_understudy understudy = oc_understudy_begin(&arena, node);
    bool is_accepted =
        apply_to_copy(rewriter, &understudy, trial) && accepts_all_built(rewriter, trial);
    oc_value **results = OC_NEW_ARRAY(&arena, oc_value *, node->outputs.count);
    for (size_t i = 0; i < node->outputs.count; i++)
        results[i] = oc_understudy_result(&understudy, i);
    oc_understudy_end(&understudy);

    rewriter->trial = open.outer;
    rewriter->edit = outer;
    rewriter->dropped.count = own.first_dropped;
    trial->is_accepted = is_accepted;
    bool is_made =
        is_accepted && !trial->is_dry && put_in_place(rewriter, node, results, own.first_new_value);
    if (!is_made) {
        oc_rewriter_take_back(rewriter, &own);
        rewriter->rewrite = recorded;
        rewriter->edit = outer;
    }
    oc_arena_clear(&arena);
    return is_made;
}
