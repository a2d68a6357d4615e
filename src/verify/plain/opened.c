/* A size that the original fixes and the result leaves open. The two can be compared only at the
 * old size. At another the result is run alone, and held to the shapes that it declares. */
#include "base/text.h"
#include "verify/plain/runs.h"

#include <inttypes.h>

static const char *opened_name(const oc_session *session, const oc_feed *feed, int64_t axis) {
    const oc_type *was = feed->input->label.declared, *is = feed->counterpart->label.declared;
    bool is_alike = session->is_related && feed->counterpart->is_retyped && was && is &&
                    was->kind == OC_KIND_TENSOR && was->rank == is->rank && !feed->form.axes &&
                    !feed->input->initializer;
    return is_alike && axis < was->rank && !(axis == 0 && feed->form.is_rebatched) &&
                   oc_dim_is_number(was->dims[axis], NULL)
               ? oc_dim_text(is->dims[axis])
               : NULL;
}

bool oc_has_opened_size(const oc_session *session, const oc_feed *feed) {
    const oc_type *was = feed->input->label.declared;
    for (int64_t axis = 0; was && axis < was->rank; axis++)
        if (opened_name(session, feed, axis))
            return true;
    return false;
}

/* Doubles or halves the opened sizes of the feeds, and describes them. */
static const char *resize_feeds(oc_session *session, bool doubles) {
    oc_text text = {&session->arena};
    oc_map named = {0};
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_feed *feed = &session->feeds.items[i];
        if (!oc_has_opened_size(session, feed))
            continue;
        const oc_type *type = feed->type;
        feed->type = oc_type_new_tensor(&session->arena, type->dtype, type->rank, type->dims);
        feed->given = NULL;
        for (int64_t axis = 0; axis < type->rank; axis++) {
            const char *name = opened_name(session, feed, axis);
            if (!name)
                continue;
            int64_t old = type->dims[axis].number, size = doubles || old < 2 ? 2 * old : old / 2;
            ((oc_dim *)feed->type->dims)[axis] = oc_dim_of(size);
            if (!oc_map_get(&named, name))
                oc_text_format(&text, " %s=%" PRId64, name, size);
            oc_map_put(&session->arena, &named, name, name);
        }
    }
    return oc_text_string(&text);
}

/* Returns why it did not run, or NULL. A limit of the executor is no fault of the model. */
static const char *try_alone(const oc_trial *first, bool doubles, bool *is_fault) {
    oc_session *session = first->session;
    oc_feed *feeds = session->feeds.items;
    session->feeds.items = OC_COPY_ARRAY(&session->arena, oc_feed, feeds, session->feeds.count);
    const char *sizes = resize_feeds(session, doubles), *failure = NULL;
    oc_trial t = {session, first->plan, first->seed};
    oc_run_result_alone(&t);
    const oc_graph *graph = oc_model_graph(session->result);
    for (size_t i = 0; t.result.outputs && i < graph->outputs.count; i++)
        oc_check_claim(&t, oc_graph_output(graph, i), NULL, NULL, t.result.outputs[i]);
    if (!t.result.outputs) {
        failure = oc_arena_format(&session->arena, "at%s: %s", sizes, t.result.error.message);
        *is_fault &= t.result.error.status != OC_ERROR_LIMIT;
    } else if (t.false_claim) {
        oc_conclude(session, OC_MISMATCH, "%s at%s", t.false_claim, sizes);
    } else {
        oc_add_caveat(session, "the result alone also ran at%s", sizes);
    }
    oc_release_trial(&t);
    session->feeds.items = feeds;
    return failure;
}

bool oc_try_opened_sizes(const oc_trial *first) {
    oc_session *session = first->session;
    bool has_any = false, is_fault = true;
    for (size_t i = 0; i < session->feeds.count; i++) {
        has_any |= oc_has_opened_size(session, &session->feeds.items[i]);
        /* A model that was given data may not take any that is made up. */
        is_fault &= !session->feeds.items[i].given;
    }
    if (!has_any || first->result.stand_ins.unknown)
        return true;
    bool is_cheap = session->last_work < OC_WORK_BUDGET / 4;
    const char *failure = try_alone(first, is_cheap, &is_fault);
    if (failure && try_alone(first, !is_cheap, &is_fault) && is_fault)
        oc_conclude(session, OC_NOT_VERIFIED, "the result ran at no other size; it fails %s",
                    failure);
    return !session->comparison->reason;
}
