/* A model that was cut, or was given a TopK, is compared with an original that had the same done.
 */
#include "verify/session.h"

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

bool oc_repeat_changes(oc_session *session) {
    const oc_model *result = session->result;
    for (size_t i = session->original->changes.count; i < result->changes.count; i++) {
        oc_change_kind kind = result->changes.items[i].kind;
        session->is_replaced |= session->is_related && kind == OC_MODEL_REPLACED;
        if (!session->is_related || (kind != OC_CUT_MADE && kind != OC_OUTPUT_RANKED))
            continue;
        if (!session->part) {
            session->part = oc_model_clone(session->original);
            session->part->cancellation = session->original->cancellation;
            session->original = session->part;
        }
        if (!(kind == OC_CUT_MADE ? repeat_cut(session, session->part)
                                  : repeat_ranking(session, session->part, i)))
            return false;
    }
    return true;
}
