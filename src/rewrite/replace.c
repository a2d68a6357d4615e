/* Replaces values, keeping the names that matter, and removes what is left without a use. */
#include "base/text.h"
#include "rewrite/rewriter.h"

bool oc_holds_kept_node(const oc_node *node) {
    for (size_t i = 0; oc_node_subgraph(node, i); i++)
        OC_FOR_NODES(inner, oc_node_subgraph(node, i))
            if (inner->is_kept || oc_holds_kept_node(inner))
                return true;
    return false;
}

static bool remove_node(oc_node *node) {
    if (node->is_removed || !oc_node_is_unused(node) || oc_node_is_kept(node) ||
        oc_holds_kept_node(node))
        return false;
    oc_node_remove(node);
    return true;
}

/* An annotation may still have its first name, which saving brings up to date. */
static bool is_annotation_target(const oc_rewriter *rewriter, const oc_value *value) {
    return oc_map_get(&rewriter->annotation_targets, value->label.name) ||
           oc_map_get(&rewriter->annotation_targets, oc_first_name(value));
}

static bool remove_initializer(const oc_rewriter *rewriter, oc_value *value) {
    if (!value->initializer || value->use_count > 0 || value->is_input ||
        is_annotation_target(rewriter, value))
        return false;
    oc_graph_remove_initializer(value);
    return true;
}

void oc_rewriter_remove_orphans(oc_rewriter *rewriter) {
    while (rewriter->dropped.count > (rewriter->trial ? rewriter->edit.first_dropped : 0)) {
        oc_value *value = rewriter->dropped.items[--rewriter->dropped.count];
        if (rewriter->trial && value->id < rewriter->edit.first_new_value)
            continue;
        if (value->use_count == 0 &&
            (value->producer ? remove_node(value->producer) : remove_initializer(rewriter, value)))
            continue;
        if (rewriter->trial)
            continue;
        /* Many rules match only where a value has a single reader. */
        if (value->use_count <= 1)
            oc_rewriter_enqueue(rewriter, value->producer);
        if (value->use_count == 1)
            oc_rewriter_enqueue(rewriter, value->first_use->node);
    }
}

bool oc_remove_unused_node(oc_rewriter *rewriter, oc_node *node) {
    bool removed = remove_node(node);
    oc_rewriter_remove_orphans(rewriter);
    return removed;
}

bool oc_remove_unused_initializer(oc_rewriter *rewriter, oc_value *value) {
    return remove_initializer(rewriter, value);
}

static bool can_take_name(const oc_value *heir, const oc_value *value) {
    return heir->graph == value->graph && !heir->is_input && !value->is_input &&
           !oc_value_is_output(heir) && !(heir->producer && oc_node_is_kept(heir->producer));
}

bool oc_replace_needs_identity(const oc_value *value, const oc_value *replacement) {
    return oc_value_is_output(value) && !can_take_name(replacement, value);
}

/* The heir keeps those of its own annotations that the name does not bring along. */
static void hand_over_name(oc_value *value, oc_value *heir) {
    oc_value_swap_labels(value, heir);
    const oc_entries *own = &value->label.annotations;
    for (size_t i = 0; i < own->count; i++)
        if (own->items[i].key && !oc_value_annotation(heir, own->items[i].key))
            oc_value_set_annotation(heir, own->items[i].key, own->items[i].text);
    if (heir->initializer && !oc_value_is_output(value))
        heir->label.declared = NULL;
}

/* True only the first time, since a value has one name to trade. */
static bool claim_as_heir(oc_rewriter *rewriter, oc_value *heir, const oc_value *value) {
    if (heir->id < rewriter->edit.first_new_value || !can_take_name(heir, value) ||
        is_annotation_target(rewriter, heir))
        return false;
    void **slot =
        oc_map_slot(&rewriter->arena, &rewriter->has_heritage, &heir->id, sizeof heir->id);
    bool is_first = !*slot;
    *slot = heir;
    return is_first;
}

static oc_value *copy_of(oc_value *replacement, const oc_value *value) {
    oc_graph_require_import(value->graph, "");
    oc_node *before = value->producer ? oc_node_next(value->producer) : NULL;
    oc_node *identity = oc_graph_add_node(value->graph, before, "", "Identity", 1, &replacement, 1);
    if (value->producer && !*value->producer->domain)
        oc_node_set_operator(identity, "Identity", value->producer->opset);
    return oc_node_output(identity, 0);
}

static void move_uses(const oc_rewriter *rewriter, oc_value *value, oc_value *for_nodes,
                      oc_value *for_outputs) {
    oc_use *next = NULL;
    for (oc_use *use = value->first_use; use; use = next) {
        next = use->next;
        if (!use->node && for_outputs)
            oc_graph_set_output(use->graph, use->index, for_outputs);
        else if (use->node && use->node->id < rewriter->edit.first_new_node)
            oc_node_set_input(use->node, use->index, for_nodes);
    }
}

/* A new node that takes the place of an old one goes by its name, as --keep and reports do. */
static void hand_over_node_name(const oc_rewriter *rewriter, oc_node *node, oc_node *heir) {
    if (!node || !heir || heir->id < rewriter->edit.first_new_node || !oc_node_is_unused(node))
        return;
    const char *name = heir->name;
    heir->name = node->name;
    node->name = name;
}

/* A pass that inlines a body brings in nothing that was not there. */
static bool leaves_target(const oc_rewriter *rewriter, const oc_node *built) {
    const oc_node *root = rewriter->edit.root;
    return rewriter->target && !rewriter->trial && !oc_node_subgraph(root, 0) &&
           !oc_node_function(root) && oc_profile_fit(rewriter->target, built, NULL) != OC_FITS &&
           oc_profile_fit(rewriter->target, root, NULL) == OC_FITS;
}

/* Declines a new node that onnxruntime would not load, or that the target does not take, in the
 * place of one that they do. A user's pass may be meant for another runtime. */
static bool keeps_model_usable(oc_rewriter *rewriter) {
    if (!rewriter->record->is_builtin || (rewriter->offer_flags & OC_OFFER_BETWEEN_OPSETS) ||
        !oc_rewriter_has_only_built(rewriter))
        return true;
    for (size_t i = rewriter->edit.first_touched; i < rewriter->touched.count; i++) {
        const oc_node *node = rewriter->touched.items[i];
        if (node->is_removed)
            continue;
        if (!oc_node_loads_in_onnxruntime(node) &&
            oc_node_loads_in_onnxruntime(rewriter->edit.root))
            return oc_decline(rewriter, "onnxruntime has no %s for its types at this opset",
                              node->op_type);
        if (leaves_target(rewriter, node))
            return oc_decline(rewriter, "the target would not take the new %s", node->op_type);
    }
    return true;
}

bool oc_replace(oc_rewriter *rewriter, oc_value *value, oc_value *replacement) {
    if (value == replacement || rewriter->edit.is_refused)
        return !rewriter->edit.is_refused;
    oc_rewriter_infer_touched(rewriter);
    if (oc_type_conflicts(value->facts.type, replacement->facts.type))
        return oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "'%s' is %s, but its replacement is %s",
                                value->label.name,
                                oc_type_describe(&rewriter->arena, value->facts.type),
                                oc_type_describe(&rewriter->arena, replacement->facts.type));

    rewriter->edit.is_refused = !keeps_model_usable(rewriter);
    if (rewriter->edit.is_refused)
        return false;
    if (rewriter->trial) {
        oc_replace_on_trial(rewriter, value, replacement, rewriter->edit.first_new_node);
        return true;
    }
    if (rewriter->sensitivity)
        oc_sensitivity_inherit(rewriter->sensitivity, replacement, value);
    oc_record_replacement(rewriter->record, value, replacement);
    OC_PUSH(&rewriter->record->arena, rewriter->rewrite.values, value->label.name);

    oc_value *heir = NULL;
    if (claim_as_heir(rewriter, replacement, value))
        heir = replacement;
    else if (oc_value_is_output(value) && !value->is_input)
        heir = can_take_name(replacement, value) ? replacement : copy_of(replacement, value);
    if (heir)
        hand_over_name(value, heir);
    oc_inherit_annotations(replacement, value, heir ? heir : value);
    move_uses(rewriter, value, replacement, heir);
    if (heir)
        hand_over_node_name(rewriter, value->producer, heir->producer);
    OC_PUSH(&rewriter->arena, rewriter->dropped, value);
    return true;
}
