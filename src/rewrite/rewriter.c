/* Runs a pass: offers nodes to its rules from a worklist, and tidies up after each rewrite. */
#include "rewrite/rewriter.h"

#include "base/integer.h"
#include "base/text.h"
#include "infer/infer.h"
#include "ir/annotation.h"
#include "onnxclean/emit.h"

oc_model *oc_rewriter_model(const oc_rewriter *rewriter) {
    return rewriter->model;
}

const oc_model *oc_rewriter_original(const oc_rewriter *rewriter) {
    return rewriter->observer.original ? rewriter->observer.original : rewriter->model;
}

const oc_profile *oc_rewriter_target(const oc_rewriter *rewriter) {
    return rewriter->target;
}

void *oc_rewriter_state(const oc_rewriter *rewriter) {
    return rewriter->state;
}

bool oc_rewriter_has_failed(const oc_rewriter *rewriter) {
    return rewriter->has_failed;
}

bool oc_rewriter_fail(oc_rewriter *rewriter, oc_status status, const char *format, ...) {
    if (rewriter->has_failed)
        return false;
    rewriter->has_failed = true;
    va_list arguments;
    va_start(arguments, format);
    oc_fail(rewriter->error, status, "%s", oc_arena_vformat(&rewriter->arena, format, arguments));
    va_end(arguments);
    if (rewriter->edit.rule && rewriter->edit.rule->text)
        oc_fail_within(rewriter->error, "rule '%s'", rewriter->edit.rule->name);
    return rewriter->edit.root &&
           oc_fail_within(rewriter->error, "%s", oc_node_describe(rewriter->edit.root));
}

bool oc_infer_or_fail(oc_rewriter *rewriter) {
    oc_error error;
    return oc_model_infer(rewriter->model, &error) ||
           oc_rewriter_fail(rewriter, error.status, "%s", error.message);
}

bool oc_decline(oc_rewriter *rewriter, const char *format, ...) {
    const oc_pass_observer *observer = &rewriter->observer;
    if (rewriter->trial ? rewriter->trial->reason != NULL : !observer->declined)
        return false;
    va_list arguments;
    va_start(arguments, format);
    const char *reason = oc_arena_vformat(&rewriter->arena, format, arguments);
    va_end(arguments);
    if (rewriter->trial) {
        rewriter->trial->reason = reason;
        return false;
    }
    if (rewriter->edit.rule && rewriter->edit.rule->text)
        reason =
            oc_scratch_format(rewriter, "for rule '%s', %s", rewriter->edit.rule->name, reason);
    observer->declined(observer->context, rewriter->edit.root, reason);
    return false;
}

void oc_note(oc_rewriter *rewriter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = oc_arena_vformat(&rewriter->arena, format, arguments);
    va_end(arguments);
    if (rewriter->observer.note && !oc_map_get(&rewriter->noted, text))
        rewriter->observer.note(rewriter->observer.context, text);
    oc_map_put(&rewriter->arena, &rewriter->noted, text, text);
}

oc_sensitivity *oc_rewriter_sensitivity(oc_rewriter *rewriter) {
    if (!rewriter->sensitivity)
        rewriter->sensitivity = oc_sensitivity_new(&rewriter->arena, rewriter->model);
    return rewriter->sensitivity;
}

/* A node that the target lacks cannot stay as it is. Short of a jump, its last bits are no reason
 * to refuse the model: the target's own kernel, if it had one, would have other last bits too. */
unsigned oc_details_read(oc_rewriter *rewriter, const oc_value *value) {
    unsigned read = oc_sensitivity_of(oc_rewriter_sensitivity(rewriter), value);
    if (rewriter->trial && rewriter->target && !(read & OC_DECIDES_JUMP))
        read &= ~(unsigned)OC_LAST_BITS;
    return read & ~(unsigned)OC_DECIDES_JUMP;
}

bool oc_may_round(oc_rewriter *rewriter, const oc_value *value, unsigned details) {
    static const char *const reasons[] = {
        "its last bits would change, on the way to a node such as Floor, Less or Div",
        "its tiny values would be lost, on the way to a node that magnifies them",
        "the sign of a zero would change, on the way to a division",
        "a NaN or an infinity would change, on the way to a node that tests for one",
    };
    unsigned kept = rewriter->trial ? details & rewriter->trial->keeps : 0;
    if (details & OC_SPREADS_NON_FINITE) {
        const oc_node *root = rewriter->edit.root;
        bool is_stored = oc_value_constant(oc_node_input(root, 0));
        if (oc_may_read_non_finite(root) || (!is_stored && (kept & OC_SPREADS_NON_FINITE)))
            return oc_decline(rewriter, "a product with zeros would spread a NaN or an infinity");
        details |= is_stored ? 0 : OC_NON_FINITE;
        kept &= ~(unsigned)OC_SPREADS_NON_FINITE;
    }
    unsigned read = details ? details & oc_details_read(rewriter, value) : 0;
    if (read)
        return oc_decline(rewriter, "%s", reasons[__builtin_ctz(read)]);
    if (kept)
        return false;
    if (!details)
        return true;
    oc_record *record = rewriter->record;
    if (rewriter->trial)
        value = oc_value_on_trial(rewriter);
    const char *veto = record->vetoes ? oc_map_get(record->vetoes, value->label.name) : NULL;
    if (veto)
        return oc_decline(rewriter, "%s", veto);
    OC_PUSH(&record->arena, rewriter->rewrite.rounded, value->label.name);
    rewriter->rewrite.grade = oc_max(rewriter->rewrite.grade, OC_ROUNDS);
    return true;
}

void oc_approximate(oc_rewriter *rewriter) {
    rewriter->rewrite.grade = OC_APPROXIMATES;
}

static void on_node_changed(void *context, oc_node *node) {
    oc_rewriter *rewriter = context;
    oc_nodes *touched = &rewriter->touched;
    if (touched->count == rewriter->inferred_count || touched->items[touched->count - 1] != node)
        OC_PUSH(&rewriter->arena, *touched, node);
}

static void on_use_dropped(void *context, oc_value *value) {
    oc_rewriter *rewriter = context;
    OC_PUSH(&rewriter->arena, rewriter->dropped, value);
}

void oc_rewriter_infer_touched(oc_rewriter *rewriter) {
    while (rewriter->inferred_count < rewriter->touched.count) {
        oc_node *node = rewriter->touched.items[rewriter->inferred_count++];
        if (!node->is_removed)
            oc_infer_node(node);
    }
}

uint64_t oc_op_type_bit(const char *op_type) {
    return UINT64_C(1) << oc_hash(op_type, strlen(op_type), 0) % 64;
}

void oc_rewriter_enqueue(oc_rewriter *rewriter, oc_node *node) {
    if (!node || node->is_removed)
        return;
    while (rewriter->is_queued.count <= node->id)
        OC_PUSH(&rewriter->arena, rewriter->is_queued, false);
    rewriter->op_types_met |= oc_op_type_bit(node->op_type);
    if (!rewriter->is_queued.items[node->id])
        OC_PUSH(&rewriter->arena, rewriter->queue, node);
    rewriter->is_queued.items[node->id] = true;
}

static void enqueue_neighbourhood(oc_rewriter *rewriter, oc_node *node) {
    if (node->is_removed)
        return;
    oc_rewriter_enqueue(rewriter, node);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            OC_FOR_USES(use, node->outputs.items[i])
                oc_rewriter_enqueue(rewriter, use->node);
}

oc_edit oc_rewriter_new_edit(const oc_rewriter *rewriter, oc_node *root) {
    const oc_model *model = rewriter->model;
    return (oc_edit){.root = root,
                     .cursor = root,
                     .first_new_node = model->node_ids,
                     .first_new_value = model->values.count,
                     .first_revision = model->revision,
                     .first_touched = rewriter->touched.count,
                     .first_dropped = rewriter->dropped.count};
}

static void begin_rewrite(oc_rewriter *rewriter, oc_node *root) {
    rewriter->rewrite = (oc_rewrite){0};
    rewriter->touched.count = rewriter->inferred_count = 0;
    rewriter->edit = oc_rewriter_new_edit(rewriter, root);
}

/* What a rule made and then had no use for goes the way of what it replaced. */
static void end_rewrite(oc_rewriter *rewriter) {
    const oc_values *values = &rewriter->model->values;
    for (size_t id = rewriter->edit.first_new_value; id < values->count; id++)
        OC_PUSH(&rewriter->arena, rewriter->dropped, values->items[id]);
    oc_rewriter_remove_orphans(rewriter);
    oc_rewriter_infer_touched(rewriter);
    for (size_t i = 0; i < rewriter->touched.count; i++)
        enqueue_neighbourhood(rewriter, rewriter->touched.items[i]);
    if (rewriter->sensitivity)
        oc_sensitivity_update(rewriter->sensitivity, rewriter->touched.count,
                              rewriter->touched.items);
    begin_rewrite(rewriter, NULL);
}

bool oc_rewriter_has_only_built(const oc_rewriter *rewriter) {
    for (size_t i = rewriter->edit.first_touched; i < rewriter->touched.count; i++)
        if (rewriter->touched.items[i]->id < rewriter->edit.first_new_node)
            return false;
    const oc_values *values = &rewriter->model->values;
    for (size_t id = rewriter->edit.first_new_value; !rewriter->trial && id < values->count; id++)
        if (oc_value_is_output(values->items[id]))
            return false;
    return rewriter->edit.root && !rewriter->edit.root->is_removed;
}

/* A rule that built nodes and then declined leaves no trace, or it would be offered the same node
 * for ever. What was cached by the revision may have seen those nodes. */
void oc_rewriter_take_back(oc_rewriter *rewriter, const oc_edit *edit) {
    oc_model *model = rewriter->model;
    for (size_t id = model->values.count; id-- > edit->first_new_value;) {
        oc_value *value = model->values.items[id];
        if (value->producer && !value->producer->is_removed)
            oc_node_remove(value->producer);
    }
    for (size_t id = edit->first_new_value; id < model->values.count; id++)
        if (model->values.items[id]->initializer)
            oc_graph_remove_initializer(model->values.items[id]);
    rewriter->dropped.count = edit->first_dropped;
    rewriter->touched.count = rewriter->inferred_count = edit->first_touched;
    model->revision = edit->first_revision;
    model->inferred_revision = model->dim_names_revision = 0;
}

void oc_rewriter_commit(oc_rewriter *rewriter) {
    oc_record *record = rewriter->record;
    const oc_value *result = rewriter->edit.root ? oc_node_output(rewriter->edit.root, 0) : NULL;
    if (result && rewriter->rewrite.values.count == 0)
        OC_PUSH(&record->arena, rewriter->rewrite.values, result->label.name);
    OC_PUSH(&record->arena, record->rewrites, rewriter->rewrite);
    record->grade = oc_max(record->grade, rewriter->rewrite.grade);
    if (!rewriter->has_failed)
        end_rewrite(rewriter);
}

void oc_rewriter_spare_new_nodes(oc_rewriter *rewriter) {
    rewriter->edit.first_new_value = rewriter->model->values.count;
}

static bool is_offered(const oc_node *node, unsigned flags) {
    return !node->is_removed && ((flags & OC_OFFER_KEPT) || !oc_node_is_kept(node)) &&
           ((flags & OC_OFFER_REFERENCES) || !oc_node_has_reference(node));
}

bool oc_rule_is_for(const oc_rule *rule, const oc_node *node) {
    return *rule->op_type == '*' || oc_node_is(node, rule->op_type);
}

/* A model halfway between two opsets is no model. */
static bool has_allowance(const oc_rewriter *rewriter) {
    const oc_record *record = rewriter->record;
    return !record->allowance || record->rewrites.count < record->allowance ||
           (rewriter->offer_flags & OC_OFFER_BETWEEN_OPSETS);
}

static void offer(oc_rewriter *rewriter, const oc_rule *rules, oc_node *node) {
    for (const oc_rule *rule = rules; rule->op_type && !rewriter->has_failed; rule++) {
        if (!oc_rule_is_for(rule, node))
            continue;
        begin_rewrite(rewriter, node);
        rewriter->edit.rule = rule;
        rewriter->rewrite.rule = rule->name;
        if (rule->apply(rewriter, node) && !rewriter->edit.is_refused) {
            oc_rewriter_commit(rewriter);
            return;
        }
        if (rewriter->has_failed)
            return;
        if (rewriter->touched.count > 0 && oc_rewriter_has_only_built(rewriter)) {
            oc_rewriter_take_back(rewriter, &rewriter->edit);
            begin_rewrite(rewriter, NULL);
        } else {
            end_rewrite(rewriter);
        }
    }
}

static void enqueue_all(oc_rewriter *rewriter) {
    oc_nodes *queue = &rewriter->queue;
    for (size_t i = 0; i < queue->count; i++)
        rewriter->is_queued.items[queue->items[i]->id] = false;
    queue->count = 0;
    OC_FOR_ALL_NODES(node, rewriter->model)
        oc_rewriter_enqueue(rewriter, node);
}

static void refuse_to_go_on(oc_rewriter *rewriter, const oc_node *last) {
    oc_text names = {&rewriter->arena};
    oc_name_last_rules(&names, rewriter->record, rewriter->pass->name);
    oc_rewriter_fail(rewriter, OC_ERROR_LIMIT,
                     "its rules do not settle: %s went on to the end, at %s",
                     oc_text_string(&names), oc_node_describe(last));
}

static void work_off_queue(oc_rewriter *rewriter, const oc_rule *rules, size_t most_rewrites) {
    const oc_nodes *queue = &rewriter->queue;
    for (size_t next = 0; next < queue->count && !rewriter->has_failed; next++) {
        oc_node *node = queue->items[next];
        rewriter->is_queued.items[node->id] = false;
        if (!node->is_removed)
            oc_infer_node(node);
        if (is_offered(node, rewriter->offer_flags) && has_allowance(rewriter))
            offer(rewriter, rules, node);
        if (rewriter->record->rewrites.count > most_rewrites)
            refuse_to_go_on(rewriter, node);
        rewriter->has_failed |= !oc_may_go_on(rewriter->model->cancellation, rewriter->error);
    }
}

/* The worklist sees only the neighbours of an edit, and a pattern may reach further. So the rules
 * are done only when a sweep over all nodes finds nothing. */
void oc_apply_rules(oc_rewriter *rewriter, const oc_rule *rules, unsigned flags, void *state) {
    /* Rules that undo each other would go on for ever. */
    enum { REWRITES_PER_NODE = 100, SPARE_REWRITES = 10000 };
    rewriter->state = state;
    rewriter->offer_flags = flags;
    size_t limit = 0;
    size_t before = 0;
    do {
        before = rewriter->record->rewrites.count;
        rewriter->sensitivity = NULL;
        enqueue_all(rewriter);
        if (!limit)
            limit = before + REWRITES_PER_NODE * rewriter->queue.count + SPARE_REWRITES;
        work_off_queue(rewriter, rules, limit);
    } while (rewriter->record->rewrites.count > before && !rewriter->has_failed);
}

static void find_annotation_targets(oc_rewriter *rewriter) {
    const oc_values *values = &rewriter->model->values;
    for (size_t id = 0; id < values->count; id++) {
        const oc_entries *annotations = &values->items[id]->label.annotations;
        for (size_t i = 0; i < annotations->count; i++)
            if (oc_annotation_names_tensor(annotations->items[i].key))
                oc_map_put(&rewriter->arena, &rewriter->annotation_targets,
                           oc_or_empty(annotations->items[i].text), annotations);
    }
}

bool oc_check_pass_options(const oc_pass *pass, const oc_setting *settings,
                           const oc_profile *target, oc_error *error) {
    oc_rewriter rewriter = {pass, settings, target, .error = error};
    if (pass->check_options)
        pass->check_options(&rewriter);
    oc_arena_clear(&rewriter.arena);
    return !rewriter.has_failed;
}

bool oc_run_pass(const oc_invocation *invocation, oc_model *model, oc_pass_observer observer,
                 oc_record *record, oc_error *error) {
    const oc_pass *pass = invocation->pass;
    oc_rewriter rewriter = {pass,     invocation->settings, invocation->target, model,
                            observer, .error = error,       .record = record};
    for (const oc_pass *const *builtin = oc_builtin_passes; *builtin; builtin++)
        record->is_builtin |= *builtin == pass;
    record->is_graded = record->is_builtin || (!pass->run && invocation->rules->text);
    size_t revision = model->revision, first_new = model->node_ids;
    oc_infer_model(model);
    if (model->has_annotations)
        find_annotation_targets(&rewriter);
    model->listener = (oc_listener){&rewriter, on_node_changed, on_use_dropped};
    begin_rewrite(&rewriter, NULL);

    if (pass->run)
        pass->run(&rewriter);
    else
        oc_apply_rules(&rewriter, invocation->rules, 0, NULL);
    if (pass->declares_results)
        oc_declare_new_results(model, first_new);

    if (!rewriter.has_failed && model->revision != revision) {
        end_rewrite(&rewriter);
        oc_model_unshadow(model);
    }
    model->listener = (oc_listener){0};
    oc_arena_clear(&rewriter.arena);
    return !rewriter.has_failed;
}
