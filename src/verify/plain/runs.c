#include "verify/plain/runs.h"

#include "base/integer.h"
#include "verify/chain.h"
#include "verify/pairing/pairing.h"

#include <math.h>

enum { WORK_PER_ELEMENT = 32, WORK_PER_NODE = 256, MOST_SLICES = 1 << 16 };
static const int64_t most_kept_elements = 1 << 27;

/* Takes over a reference, which may be NULL, until the trial ends. */
static oc_datum *hold(oc_trial *t, oc_datum *datum) {
    OC_PUSH(&t->arena, t->held, datum);
    return datum;
}

static bool is_in_main_graph(const oc_side *of, const oc_visit *visit) {
    return visit->node->graph == oc_model_graph(of->model);
}

static const oc_value *namesake(const oc_trial *t, const oc_value *value) {
    return oc_map_get(&t->session->original_values, oc_first_name(value));
}

static bool before_node(void *context, oc_visit *visit, oc_error *error) {
    oc_trial *t = context;
    oc_side *running = t->original.outputs ? &t->result : &t->original;
    if (running == &t->result)
        oc_memo_recall(t, visit);
    return oc_stand_in(&running->stand_ins, visit, error);
}

/* Only the first trial that counts is noted. */
static void note_moments(const oc_trial *t, int side, const oc_visit *visit) {
    for (size_t i = 0; t->session->moments[side] && i < visit->node->outputs.count; i++) {
        const oc_tensor *tensor = visit->outputs[i] ? oc_datum_tensor(visit->outputs[i]) : NULL;
        if (tensor && oc_dtype_is_float(tensor->dtype) && !t->session->comparison->trials.count)
            t->session->moments[side][visit->node->outputs.items[i]->id] = oc_sums_of_value(tensor);
    }
}

/* NULL unless the tensor belies the value's annotation. The text outlasts a renaming. */
static const char *false_datatype(oc_trial *t, const oc_value *value, const oc_tensor *tensor) {
    oc_datatype claimed = oc_value_datatype(value);
    char name[OC_DATATYPE_NAME_SIZE];
    if (!tensor || claimed.kind == OC_DATATYPE_NONE || oc_datatype_allows_tensor(claimed, tensor))
        return NULL;
    return oc_arena_format(&t->session->comparison->arena, "%s %s", oc_datatype_name(claimed, name),
                           value->producer ? value->producer->op_type : "");
}

/* The check of a region would draw its data from a false datatype. */
static void note_if_false(oc_trial *t, oc_value *value, const oc_tensor *tensor) {
    const char *found = value && tensor ? false_datatype(t, value, tensor) : NULL;
    if (!found)
        return;
    oc_add_name(&t->session->arena, &t->session->old_false_datatypes, found);
    if (t->session->is_step && !t->original.stand_ins.unknown)
        oc_value_set_datatype(value, (oc_datatype){0});
}

static void note_false_datatypes(oc_trial *t, const oc_visit *visit) {
    for (size_t i = 0; !t->session->comparison->trials.count && i < visit->node->inputs.count;
         i++) {
        oc_value *weight = oc_node_input(visit->node, i);
        note_if_false(t, weight, weight ? weight->initializer : NULL);
    }
    for (size_t i = 0; i < visit->node->outputs.count; i++)
        note_if_false(t, visit->node->outputs.items[i],
                      visit->outputs[i] ? oc_datum_tensor(visit->outputs[i]) : NULL);
}

static bool after_original(void *context, oc_visit *visit, oc_error *error) {
    (void)error;
    oc_trial *t = context;
    oc_memo_record(t, visit);
    note_moments(t, 0, visit);
    if (t->session->is_replaced)
        note_false_datatypes(t, visit);
    t->session->last_work += WORK_PER_NODE;
    for (size_t i = 0; i < visit->node->outputs.count; i++) {
        const oc_value *value = visit->node->outputs.items[i];
        const oc_tensor *tensor = visit->outputs[i] ? oc_datum_tensor(visit->outputs[i]) : NULL;
        t->session->last_work += tensor ? tensor->count : 0;
        if (t->kept && value && visit->outputs[i] && is_in_main_graph(&t->original, visit) &&
            t->kept_elements < most_kept_elements) {
            t->kept[value->id * t->slice_count + t->slice] =
                hold(t, oc_datum_retain(visit->outputs[i]));
            t->kept_elements += oc_datum_elements(visit->outputs[i]);
        }
    }
    return true;
}

static void check_datatype(oc_trial *t, const oc_value *value, const oc_value *was,
                           const oc_tensor *tensor) {
    oc_session *session = t->session;
    oc_datatype claimed = oc_value_datatype(value);
    bool is_inherited =
        !session->is_replaced && was && oc_datatype_equal(claimed, oc_value_datatype(was));
    bool is_made_up = t->original.stand_ins.unknown || t->result.stand_ins.unknown;
    const char *found = is_inherited || is_made_up ? NULL : false_datatype(t, value, tensor);
    if (!found || oc_map_get(&session->old_false_datatypes, found))
        return;
    if (session->is_step)
        OC_PUSH(&session->comparison->arena, session->comparison->false_datatypes, found);
    if (t->false_claim)
        return;
    char name[OC_DATATYPE_NAME_SIZE];
    t->false_datatype = found;
    t->false_claim = oc_arena_format(
        &t->arena, "'%s' is annotated as %s but holds other numbers%s%s", value->label.name,
        oc_datatype_name(claimed, name), value->producer ? ", from " : "",
        value->producer ? oc_node_describe(value->producer) : "");
}

void oc_check_claim(oc_trial *t, const oc_value *value, const oc_value *was,
                    const oc_boundary_form *form, const oc_datum *datum) {
    check_datatype(t, value, was, oc_datum_tensor(datum));
    const oc_type *declared = value->label.declared;
    if (!declared || t->false_claim)
        return;
    const oc_type *claimed = oc_scope_evaluate(&t->result.scope, declared);
    if (oc_claims_hold(claimed, NULL, datum))
        return;
    const oc_type *inherited =
        was ? oc_scope_evaluate(&t->original.scope, was->label.declared) : NULL;
    if (form && form->axes)
        inherited = oc_type_rearranged(&t->arena, inherited, form->rank, form->axes);
    if (oc_claims_hold(claimed, inherited, datum))
        return;
    t->false_claim =
        oc_arena_format(&t->arena, "in the result, '%s' is declared as %s but is %s",
                        value->label.name, oc_type_describe(&t->arena, declared),
                        oc_type_describe(&t->arena, oc_type_of_datum(&t->arena, datum)));
}

/* A value may keep its name in another layout, and is then passed over. */
static void compare_layer(oc_trial *t, const oc_value *value, const oc_value *was,
                          const oc_datum *got) {
    oc_comparison *comparison = t->session->comparison;
    oc_difference difference = {.allows_conversion =
                                    t->session->is_coarser || t->session->has_other_integers};
    oc_datum **parts = was ? &t->kept[was->id * t->slice_count] : NULL;
    const oc_datum *want =
        parts && *parts ? hold(t, oc_joined(parts, t->slicing, got, &difference.how)) : NULL;
    bool agrees = want && oc_agree(t->session, want, got, &difference);
    if (!want || (difference.has_other_shape && oc_datum_elements(want) == oc_datum_elements(got)))
        return;
    const char *name = oc_arena_string(&comparison->arena, value->label.name);
    OC_PUSH(&comparison->arena, comparison->layers,
            (oc_compared_value){name, .scores = difference.scores});
    if (agrees || t->first_difference)
        return;
    comparison->place = name;
    t->first_difference = oc_arena_format(
        &t->session->arena, "; the first value to differ is '%s', from %s, which %s", name,
        oc_node_describe(value->producer), difference.how.message);
}

static bool after_result(void *context, oc_visit *visit, oc_error *error) {
    (void)error;
    oc_trial *t = context;
    note_moments(t, 1, visit);
    for (size_t i = 0; is_in_main_graph(&t->result, visit) && i < visit->node->inputs.count; i++) {
        const oc_value *weight = oc_node_input(visit->node, i);
        if (weight && weight->initializer && !weight->is_input &&
            !t->session->comparison->trials.count)
            check_datatype(t, weight, namesake(t, weight), weight->initializer);
    }
    for (size_t i = 0; is_in_main_graph(&t->result, visit) && i < visit->node->outputs.count; i++) {
        const oc_value *value = visit->node->outputs.items[i];
        if (value && visit->outputs[i] && t->kept)
            compare_layer(t, value, namesake(t, value), visit->outputs[i]);
        if (value && visit->outputs[i] && !oc_value_is_output(value))
            oc_check_claim(t, value, namesake(t, value), NULL, visit->outputs[i]);
    }
    return true;
}

/* The inputs of a slice for the original, or those of the whole batch for the result. */
static bool gather_inputs(oc_trial *t, oc_side *of, bool is_original, oc_datum **inputs) {
    for (size_t i = 0; i < t->session->feeds.count; i++) {
        const oc_feed *feed = &t->session->feeds.items[i];
        oc_datum *datum = t->data[i];
        if (!datum)
            continue;
        /* Both get the values that the result's type can hold, but for the user's own
         * integers: one that does not fit is no rounding error. */
        bool is_own = is_original && feed->given && oc_dtype_is_integer(feed->form.dtype);
        if (feed->form.dtype && !is_own)
            datum = hold(t, oc_converted(datum, feed->form.dtype, &of->error));
        if (datum && feed->form.dtype && is_original)
            datum = hold(t, oc_converted(datum, feed->type->dtype, &of->error));
        if (datum && is_original && feed->is_sliced)
            datum = hold(t, oc_rows_of(datum, (int64_t)t->slice * t->slicing.slice,
                                       t->slicing.slice, &of->error));
        if (datum && !is_original)
            datum = hold(t, oc_rearranged(datum, &feed->form, &of->error));
        if (!datum)
            return false;
        inputs[is_original ? feed->index : feed->counterpart_index] = datum;
    }
    return true;
}

static void bind_sizes(oc_trial *t, oc_side *of, const oc_graph *graph, oc_datum **inputs) {
    of->scope.arena = &t->arena;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const oc_value *input = graph->inputs.items[i];
        bool has_default = !inputs[i] && input->initializer;
        oc_scope_bind(&of->scope, input->label.declared,
                      has_default ? hold(t, oc_datum_new_tensor(input->initializer)) : inputs[i]);
    }
}

static bool execute(oc_trial *t, oc_side *of, oc_model *model, oc_datum **inputs,
                    oc_datum **outputs) {
    bool is_original = of == &t->original;
    oc_executor *executor = oc_executor_new(model);
    oc_executor_watch(executor,
                      (oc_watcher){t, before_node, is_original ? after_original : after_result});
    oc_executor_set_limits(executor, t->session->verifier->limits);
    if (is_original && t->plan->tensor_limit)
        oc_executor_set_tensor_limit(executor, t->plan->tensor_limit);
    bool ran = oc_execute(executor, inputs, outputs, &of->error);
    /* A run can be costly though it gives few elements. */
    int64_t work = (int64_t)fmin(oc_executor_work(executor) / WORK_PER_ELEMENT, INT32_MAX);
    if (is_original)
        t->session->last_work = oc_max(t->session->last_work, work);
    oc_executor_free(executor);
    return ran;
}

/* The names of sizes hold within one stage. */
static bool run_stage(void *context, oc_model *model, oc_datum **inputs, oc_datum **outputs) {
    oc_trial *t = context;
    oc_scope of_whole = t->original.scope;
    t->original.scope = (oc_scope){0};
    bind_sizes(t, &t->original, oc_model_graph(model), inputs);
    bool ran = execute(t, &t->original, model, inputs, outputs);
    t->original.scope = of_whole;
    return ran;
}

static bool run_once(oc_trial *t, oc_side *of, bool is_original, oc_datum **outputs) {
    const oc_graph *graph = oc_model_graph(of->model);
    oc_datum **inputs = OC_NEW_ARRAY(&t->arena, oc_datum *, graph->inputs.count);
    if (!gather_inputs(t, of, is_original, inputs))
        return false;
    of->inputs = inputs;
    bind_sizes(t, of, graph, inputs);
    const oc_chain *chain = t->session->chain;
    /* No check of a region has looked at the wires into an unknown node. */
    of->stand_ins.follows_inputs = chain && !t->session->comparison->ledger.has_rounding;
    return is_original && chain ? oc_chain_run(chain, of->model, run_stage, t, inputs, outputs)
                                : execute(t, of, of->model, inputs, outputs);
}

static bool run(oc_trial *t, oc_side *of, bool is_original) {
    size_t count = t->session->comparison->outputs.count;
    size_t slices = is_original ? t->slice_count : 1;
    oc_datum **all = OC_NEW_ARRAY(&t->arena, oc_datum *, count * slices);
    for (t->slice = 0; t->slice < slices; t->slice++) {
        oc_datum **outputs = OC_NEW_ARRAY(&t->arena, oc_datum *, count);
        if (!run_once(t, of, is_original, outputs))
            return false;
        for (size_t i = 0; i < count; i++)
            all[i * slices + t->slice] = hold(t, outputs[i]);
    }
    of->outputs = all;
    return true;
}

static bool plan_slices(oc_trial *t) {
    const oc_session *session = t->session;
    if (session->slice)
        t->slicing =
            (oc_slicing){oc_resolve_size(session, t->plan, session->batch).number, session->slice};
    t->slice_count = (size_t)oc_slice_count(t->slicing);
    return t->slice_count <= MOST_SLICES ||
           oc_fail(&t->original.error, OC_ERROR_LIMIT, "the batch has too many slices");
}

static bool prepare(oc_trial *t) {
    oc_session *session = t->session;
    t->original =
        (oc_side){session->original, .stand_ins = {t->seed, &t->original.scope, &t->made_up_types}};
    t->result =
        (oc_side){session->result, .stand_ins = {t->seed, &t->result.scope, &t->made_up_types}};
    t->data = OC_NEW_ARRAY(&t->arena, oc_datum *, session->feeds.count);
    bool has_inputs =
        plan_slices(t) && oc_make_inputs(session, t->plan, t->seed, t->data, &t->original.error);
    session->last_work = 0;
    for (size_t i = 0; i < session->feeds.count; i++)
        session->last_work += oc_datum_elements(hold(t, t->data[i]));
    return has_inputs;
}

void oc_run_result_alone(oc_trial *t) {
    int64_t work = t->session->last_work;
    bool has_inputs = prepare(t);
    t->session->last_work = work;
    t->result.error = t->original.error;
    t->original.scope.arena = &t->arena;
    t->original.outputs = t->data; /* which says that it is the result's turn */
    if (has_inputs)
        run(t, &t->result, false);
}

void oc_run_both(oc_trial *t) {
    if (!prepare(t))
        return;
    if (t->compares_layers)
        t->kept = OC_NEW_ARRAY(&t->arena, oc_datum *,
                               oc_model_value_ids(t->session->original) * t->slice_count);
    if (run(t, &t->original, true))
        run(t, &t->result, false);
}

bool oc_output_agrees(oc_trial *t, size_t index, oc_difference *difference) {
    const oc_session *session = t->session;
    size_t first = index * t->slice_count;
    const oc_boundary_form *form = &session->output_forms[index];
    const oc_datum *got = t->result.outputs[session->comparison->outputs.items[index].counterpart];
    oc_datum *want =
        hold(t, oc_joined(&t->original.outputs[first], t->slicing, got, &difference->how));
    want = want ? hold(t, oc_rearranged(want, form, &difference->how)) : NULL;
    difference->allows_conversion =
        oc_datum_tensor(got) && oc_datum_tensor(got)->dtype == form->dtype;
    return want && oc_agree(session, want, got, difference);
}

void oc_release_trial(oc_trial *t) {
    oc_release_data(t->held.items, t->held.count);
    oc_arena_clear(&t->arena);
}
