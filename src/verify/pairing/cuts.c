/* A model that was cut, was given a TopK, had an input fixed or no longer trains is compared with
 * an original that had the same done. */
#include "verify/session.h"

#include <string.h>

static bool is_of_cut(const oc_change *change) {
    return change->kind == OC_CUT_AT_INPUT || change->kind == OC_CUT_AT_OUTPUT ||
           change->kind == OC_CUT_MADE;
}

/* It adds to the original's record just what it reads from the result's. */
static bool repeat_cut(oc_session *session, oc_model *original) {
    oc_values inputs = {0}, outputs = {0};
    oc_map values = oc_index_by_first_name(&session->arena, original);
    const oc_change *change = &session->result->changes.items[original->changes.count];
    for (; change->kind == OC_MODEL_REPLACED; change++)
        oc_record_change(original, *change);
    for (; change->kind != OC_CUT_MADE; change++) {
        oc_value *value = is_of_cut(change) ? oc_map_get(&values, change->input) : NULL;
        if (!value)
            return oc_conclude(session, OC_NOT_VERIFIED,
                               "the graph was cut at values that earlier passes made or changed; "
                               "cut it first");
        oc_values *list = change->kind == OC_CUT_AT_INPUT ? &inputs : &outputs;
        OC_PUSH(&session->arena, *list, value);
    }
    (void)oc_model_infer(original, &(oc_error){0});
    oc_model_cut(original, inputs.count, inputs.items, outputs.count, outputs.items);
    return true;
}

static bool is_changed_on_purpose(const oc_model *model, const char *input) {
    for (size_t i = 0; i < model->changes.count; i++) {
        const oc_change *change = &model->changes.items[i];
        if (!is_of_cut(change) && change->input && strcmp(change->input, input) == 0)
            return true;
    }
    return false;
}

/* Where only a fixed shape is read of an input, any data can be its default. */
static bool stand_in_for_shape(oc_value *input) {
    OC_FOR_USES(use, input)
        if (!oc_node_is(use->node, "Shape") && !oc_node_is(use->node, "Size"))
            return false;
    const oc_type *type = input->label.declared;
    oc_datum *datum =
        type && oc_type_element_count(type) >= 0 ? oc_make_datum(type, 0, &(oc_error){0}) : NULL;
    if (!datum)
        return false;
    oc_value_store(input, oc_datum_tensor(datum));
    oc_datum_release(datum);
    return true;
}

/* Passes before a cut can change which of the former inputs its outputs depend on. */
static bool reconcile_inputs(oc_session *session) {
    oc_model *models[] = {session->part, session->result};
    for (int side = 0; side < 2; side++) {
        oc_map others = oc_index_by_first_name(&session->arena, models[!side]);
        const oc_values *inputs = &oc_model_graph(models[side])->inputs;
        for (size_t i = 0; i < inputs->count; i++) {
            oc_value *input = inputs->items[i];
            const char *name = oc_first_name(input);
            if (input->initializer || oc_map_get(&others, name) ||
                is_changed_on_purpose(session->result, name) ||
                (side == 0 && stand_in_for_shape(input)))
                continue;
            return oc_conclude(session, OC_NOT_VERIFIED,
                               "earlier passes changed whether the part that was cut out needs "
                               "input '%s'; cut it first",
                               name);
        }
    }
    return true;
}

/* Earlier passes may have moved the output's axes, which the original does not follow. */
static bool repeat_ranking(oc_session *session, oc_model *original, size_t place) {
    const oc_change *changes = session->result->changes.items, *change = &changes[place];
    oc_ranking ranking = change->ranking;
    bool fits = change->output < oc_graph_output_count(oc_model_graph(original));
    for (size_t i = place; fits && i-- > original->changes.count;) {
        if (changes[i].kind != OC_OUTPUT_REARRANGED || changes[i].output != change->output)
            continue;
        int64_t axis = ranking.axis < 0 ? ranking.axis + changes[i].rank : ranking.axis;
        fits = axis >= 0 && axis < changes[i].rank && changes[i].axes[axis] >= 0;
        ranking.axis = fits ? changes[i].axes[axis] : 0;
    }
    oc_value *indices =
        fits ? oc_append_ranking(original, change->output, ranking, change->input, &(oc_error){0})
             : NULL;
    if (!indices)
        return oc_conclude(session, OC_NOT_VERIFIED,
                           "the original has no counterpart of the axis that '%s' ranks",
                           change->input);
    indices->label.former_name = oc_arena_string(&original->arena, change->input);
    return true;
}

/* So that a later cut finds its own entries next in line. */
static void catch_up(const oc_session *session, oc_model *original, size_t place) {
    if (original->changes.count == place)
        oc_record_change(original, session->result->changes.items[place]);
}

static bool repeat_fixing(oc_session *session, oc_model *original, size_t place) {
    const oc_change *changes = session->result->changes.items, *change = &changes[place];
    oc_map values = oc_index_by_first_name(&session->arena, original);
    oc_value *input = oc_map_get(&values, change->input);
    bool fits = input && input->is_input;
    for (size_t i = original->changes.count; i < place; i++)
        fits &= !changes[i].input || !oc_same(changes[i].input, change->input);
    if (!fits)
        return oc_conclude(session, OC_NOT_VERIFIED,
                           "input '%s' was fixed after earlier passes changed it; fix it first",
                           change->input);
    const oc_type *declared = input->label.declared;
    oc_error error;
    oc_tensor *tensor = oc_tensor_new_converted(
        change->tensor, declared && declared->dtype ? declared->dtype : change->tensor->dtype,
        &error);
    if (!tensor)
        return oc_conclude(session, OC_NOT_VERIFIED, "%s", error.message);
    oc_model_hold(original, &tensor->shared);
    OC_PUSH(&session->arena, session->fixed_inputs,
            (oc_fixed_input){input->label.name, declared, tensor});
    oc_make_input_constant(input, tensor);
    catch_up(session, original, place);
    return true;
}

/* The original's nodes stay as they are, so that the pass's edits are checked against the kernels.
 */
static bool end_training(oc_session *session, oc_model *original, size_t place) {
    (void)oc_model_infer(session->result, &(oc_error){0});
    OC_FOR_ALL_NODES(node, session->result)
        if (oc_node_may_train(node))
            return oc_conclude(session, OC_MISMATCH, "%s still trains", oc_node_describe(node));
    OC_FOR_ALL_NODES(node, original)
        if (oc_node_may_train(node))
            oc_node_touch(node);
    original->never_trains = true;
    catch_up(session, original, place);
    return true;
}

bool oc_repeat_changes(oc_session *session) {
    const oc_model *result = session->result;
    bool is_cut = false;
    for (size_t i = session->original->changes.count; i < result->changes.count; i++) {
        oc_change_kind kind = result->changes.items[i].kind;
        session->is_replaced |= session->is_related && kind == OC_MODEL_REPLACED;
        if (!session->is_related || (kind != OC_CUT_MADE && kind != OC_OUTPUT_RANKED &&
                                     kind != OC_INPUT_FIXED && kind != OC_TRAINING_ENDED))
            continue;
        is_cut |= kind == OC_CUT_MADE;
        if (!session->part) {
            session->part = oc_model_clone(session->original);
            session->part->cancellation = session->original->cancellation;
            session->original = session->part;
        }
        if (!(kind == OC_CUT_MADE         ? repeat_cut(session, session->part)
              : kind == OC_INPUT_FIXED    ? repeat_fixing(session, session->part, i)
              : kind == OC_TRAINING_ENDED ? end_training(session, session->part, i)
                                          : repeat_ranking(session, session->part, i)))
            return false;
    }
    return !is_cut || reconcile_inputs(session);
}
