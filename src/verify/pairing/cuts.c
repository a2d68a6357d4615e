/* A part of a model is compared with the same part of the original. */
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

bool oc_repeat_cuts(oc_session *session) {
    const oc_model *result = session->result;
    for (size_t i = session->original->changes.count; i < result->changes.count; i++) {
        if (!session->is_related || result->changes.items[i].kind != OC_CUT_MADE)
            continue;
        if (!session->part) {
            session->part = oc_model_clone(session->original);
            session->part->cancellation = session->original->cancellation;
            session->original = session->part;
        }
        if (!repeat_cut(session, session->part))
            return false;
    }
    return true;
}
