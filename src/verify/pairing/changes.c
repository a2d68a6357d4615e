/* Reads what the passes have recorded, and composes it into a form for each input and output. */
#include "verify/agree.h"

/* An axis that does not exist stays one that does not. */
static void compose_axes(oc_arena *arena, oc_boundary_form *form, const oc_change *change) {
    int64_t *axes = OC_COPY_ARRAY(arena, int64_t, change->axes, change->rank);
    for (int64_t i = 0; form->axes && i < change->rank; i++)
        if (axes[i] >= 0)
            axes[i] = axes[i] < form->rank ? form->axes[axes[i]] : INT64_MAX;
    form->rank = change->rank;
    form->axes = axes;
}

static void apply(oc_session *session, oc_boundary_form *form, const oc_change *change) {
    if (change->kind == OC_INPUT_REARRANGED || change->kind == OC_OUTPUT_REARRANGED)
        compose_axes(&session->arena, form, change);
    else if (change->input)
        form->is_rebatched |= !form->axes || (form->rank > 0 && form->axes[0] == 0);
    else
        form->dtype = change->dtype;
}

static void lower_precision(oc_session *session, oc_dtype dtype, oc_tolerance stated) {
    if (!oc_dtype_is_float(dtype))
        return;
    oc_tolerance used = oc_loosen_tolerances(session, dtype, stated);
    oc_add_caveat(session, "the result computes in %s, so it was compared at rtol %g and atol %g",
                  oc_dtype_name(dtype), used.rtol, used.atol);
}

static void follow_conversion(oc_session *session, oc_dtype from, oc_dtype to) {
    if (oc_dtype_is_integer(to)) {
        session->has_other_integers = true;
        if (oc_dtype_lowest(to) > oc_dtype_lowest(from) ||
            oc_dtype_highest(to) < oc_dtype_highest(from))
            oc_add_caveat(session, "other data may give integers that do not fit %s",
                          oc_dtype_name(to));
        return;
    }
    bool widens = oc_significant_bits[to] > oc_significant_bits[from];
    oc_dtype coarser = widens ? from : to;
    /* A whole model in float16 strays further than one of its nodes, as ConvertToFloat16 allows. */
    oc_tolerance stated =
        coarser == OC_FLOAT16 ? (oc_tolerance){0.01, 0.01} : (oc_tolerance){-1, -1};
    if (!widens) {
        lower_precision(session, coarser, stated);
        return;
    }
    oc_tolerance used = oc_loosen_tolerances(session, coarser, stated);
    oc_add_caveat(session, "the original computes in %s, so it was compared at rtol %g and atol %g",
                  oc_dtype_name(coarser), used.rtol, used.atol);
}

static oc_dtype declared_dtype(const oc_value *value) {
    const oc_type *type = value->label.declared;
    return type && type->kind == OC_KIND_TENSOR ? type->dtype : OC_UNDEFINED;
}

static void note_conversion(oc_session *session, oc_feed *feed) {
    oc_dtype was = declared_dtype(feed->input);
    oc_dtype is = declared_dtype(feed->counterpart);
    if (!feed->counterpart->is_retyped || !oc_dtypes_are_akin(was, is) || was == is)
        return;
    feed->form.dtype = is;
    if (oc_dtype_bits(is) <= oc_dtype_bits(was))
        lower_precision(session, is, (oc_tolerance){-1, -1});
}

void oc_follow_changes(oc_session *session) {
    size_t output_count = session->comparison->outputs.count;
    session->output_forms = OC_NEW_ARRAY(&session->arena, oc_boundary_form, output_count);
    if (!session->is_related)
        return;
    oc_map forms = {0};
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_feed *feed = &session->feeds.items[i];
        oc_map_put(&session->arena, &forms, oc_first_name(feed->counterpart), &feed->form);
    }
    for (size_t i = session->original->changes.count; i < session->result->changes.count; i++) {
        const oc_change *change = &session->result->changes.items[i];
        if (change->kind == OC_OUTPUT_RANKED || change->kind == OC_INPUT_FIXED ||
            change->kind == OC_TRAINING_ENDED || change->kind == OC_MODEL_REPLACED)
            continue;
        oc_boundary_form *form = change->input ? oc_map_get(&forms, change->input) : NULL;
        if (change->kind == OC_PRECISION_LOWERED)
            lower_precision(session, change->dtype, (oc_tolerance){change->rtol, change->atol});
        else if (change->kind == OC_TYPE_CONVERTED)
            follow_conversion(session, change->former_dtype, change->dtype);
        else if (form)
            apply(session, form, change);
        else if (!change->input && change->output < output_count)
            apply(session, &session->output_forms[change->output], change);
    }
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_feed *feed = &session->feeds.items[i];
        /* After the stated tolerances, so that the verdict names only those that hold. */
        note_conversion(session, feed);
        const oc_type *was = feed->input->label.declared;
        session->has_other_ranks |= feed->form.axes && was && was->rank != feed->form.rank;
    }
}

const oc_type *oc_restored_type(oc_arena *arena, const oc_type *is, const oc_type *was,
                                const oc_boundary_form *form) {
    if (is->kind != OC_KIND_TENSOR)
        return is;
    oc_dtype dtype = form->dtype ? was->dtype : is->dtype;
    if (!form->axes || is->rank != form->rank)
        return oc_type_new_tensor(arena, dtype, is->rank, is->dims);
    int64_t rank = was->rank;
    for (int64_t i = 0; was->rank < 0 && i < form->rank; i++)
        rank = (rank < 0 ? 0 : rank) + (form->axes[i] >= 0);
    oc_dim *dims = OC_NEW_ARRAY(arena, oc_dim, rank < 0 ? 0 : rank);
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = oc_dim_of(1);
    for (int64_t i = 0; i < form->rank; i++)
        if (form->axes[i] >= 0 && form->axes[i] < rank)
            dims[form->axes[i]] = is->dims[i];
    return oc_type_new_tensor(arena, dtype, rank, dims);
}
