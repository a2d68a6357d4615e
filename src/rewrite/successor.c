/* Takes in a whole model that another tool has made of the one under way.
 *
 * Such a tool leaves no record, so what it did to the inputs and outputs is read from their names
 * and shapes. That only tells verification how to line the two up, and a wrong guess is a mismatch.
 */
#include "io/successor.h"
#include "base/integer.h"
#include "infer/infer.h"
#include "ir/type.h"
#include "rewrite/rewriter.h"

#include <inttypes.h>

typedef struct {
    oc_rewriter *rewriter;
    oc_arena *arena;
    oc_model *old, *new;
} handover;

/* Sizes of two models are compared as they are written. */
static const char *size_text(const handover *h, const oc_value *value, int64_t axis) {
    return oc_dim_describe(h->arena, oc_dim_as_declared(oc_value_dim(value, axis)));
}

static bool has_size_of(const handover *h, const oc_value *is, int64_t axis, const oc_value *was,
                        int64_t former_axis) {
    return oc_same(size_text(h, is, axis), size_text(h, was, former_axis));
}

static bool keeps_sizes_from(const handover *h, const oc_value *was, const oc_value *is,
                             int64_t first) {
    bool keeps = oc_value_rank(was) == oc_value_rank(is);
    for (int64_t axis = first; keeps && axis < oc_value_rank(is); axis++)
        keeps = has_size_of(h, is, axis, was, axis);
    return keeps;
}

/* NULL unless axes of size 1 were added or dropped, and nothing else changed. */
static const int64_t *with_other_ones(const handover *h, const oc_value *was, const oc_value *is) {
    int64_t rank = oc_value_rank(is), former_rank = oc_value_rank(was);
    if (rank < 0 || former_rank < 0 || rank == former_rank)
        return NULL;
    int64_t *axes = OC_NEW_ARRAY(h->arena, int64_t, rank + 1);
    for (int64_t i = 0, former = 0; i < rank || former < former_rank;) {
        if (i < rank && former < former_rank && has_size_of(h, is, i, was, former))
            axes[i++] = former++;
        else if (i < rank && oc_same(size_text(h, is, i), "1"))
            axes[i++] = -1;
        else if (former < former_rank && oc_same(size_text(h, was, former), "1"))
            former++;
        else
            return NULL;
    }
    return axes;
}

/* NULL unless the axes after the first have moved round by one place, as the channels do. */
static const int64_t *with_channels_moved(const handover *h, const oc_value *was,
                                          const oc_value *is, bool to_last) {
    int64_t rank = oc_value_rank(is);
    if (rank < 3 || rank != oc_value_rank(was))
        return NULL;
    int64_t *axes = OC_NEW_ARRAY(h->arena, int64_t, rank);
    for (int64_t i = 0; i < rank; i++) {
        axes[i] = i == 0 ? 0 : 1 + (to_last ? i : i + rank - 3) % (rank - 1);
        if (!has_size_of(h, is, i, was, axes[i]))
            return NULL;
    }
    return axes;
}

static void note_shape(const handover *h, const char *noun, const oc_value *was,
                       const oc_value *is) {
    oc_note(h->rewriter, "%s makes %s '%s' %s in place of %s", h->rewriter->pass->name, noun,
            is->label.name, oc_type_describe(h->arena, is->label.declared),
            oc_type_describe(h->arena, was->label.declared));
}

static void follow_input(const handover *h, const oc_value *was, oc_value *is) {
    is->is_retyped = was->is_retyped;
    oc_datatype datatype = oc_value_datatype(is);
    if (oc_datatype_bounds(datatype, &(double){0}, &(double){0}) &&
        !oc_datatype_equal(datatype, oc_value_datatype(was)))
        oc_note(h->rewriter,
                "%s annotates input '%s' as %s, and nothing is shown about other numbers",
                h->rewriter->pass->name, is->label.name,
                oc_datatype_name(datatype, (char[OC_DATATYPE_NAME_SIZE]){0}));
    if (!was->label.declared || !is->label.declared || oc_value_dtype(was) != oc_value_dtype(is) ||
        keeps_sizes_from(h, was, is, 0))
        return;
    note_shape(h, "input", was, is);
    const int64_t *axes = with_other_ones(h, was, is);
    axes = axes ? axes : with_channels_moved(h, was, is, true);
    axes = axes ? axes : with_channels_moved(h, was, is, false);
    is->is_retyped |= !axes;
    if (axes)
        oc_record_change(h->new, (oc_change){OC_INPUT_REARRANGED, oc_first_name(is),
                                             .rank = oc_value_rank(is), .axes = axes});
    else if (keeps_sizes_from(h, was, is, 1) && oc_dim_is_number(oc_value_dim(was, 0), NULL))
        oc_record_change(h->new, (oc_change){OC_INPUT_REBATCHED, oc_first_name(is)});
}

static bool is_ranking(const oc_value *value) {
    return oc_node_is(value->producer, "TopK") && oc_node_output(value->producer, 1) == value;
}

/* Labels that were there before, say from a TopK behind an Identity, are not ranked again. */
static bool follow_ranking(const handover *h, size_t index, const oc_value *was, oc_value *is) {
    if (!is_ranking(is) || oc_value_dtype(was) == OC_INT64)
        return false;
    const oc_node *node = is->producer;
    const oc_tensor *k = oc_node_input(node, 1) ? oc_value_constant(oc_node_input(node, 1)) : NULL;
    oc_ranking ranking = {k && k->count == 1 ? oc_tensor_int(k, 0) : oc_node_int(node, "k", 0),
                          oc_node_int(node, "axis", -1), oc_node_int(node, "largest", 1) != 0,
                          oc_node_int(node, "sorted", 1) != 0};
    if (ranking.k < 1)
        return false;
    is->label.former_name = NULL;
    oc_record_change(h->new,
                     (oc_change){OC_OUTPUT_RANKED, is->label.name, index, .ranking = ranking});
    oc_note(h->rewriter, "%s puts the indices of its %" PRId64 " %s%s in place of output '%s'",
            h->rewriter->pass->name, ranking.k, ranking.largest ? "largest" : "smallest",
            ranking.sorted ? "" : ", in any order,", was->label.name);
    return true;
}

static void follow_output(const handover *h, size_t index, const oc_value *was,
                          const oc_value *is) {
    const int64_t *axes = with_other_ones(h, was, is);
    if (!axes || !was->label.declared || !is->label.declared)
        return;
    note_shape(h, "output", was, is);
    oc_record_change(h->new, (oc_change){OC_OUTPUT_REARRANGED, .output = index,
                                         .rank = oc_value_rank(is), .axes = axes});
}

static oc_values required_inputs(const handover *h, const oc_model *model) {
    const oc_values *inputs = &oc_model_graph(model)->inputs;
    oc_values found = {0};
    for (size_t i = 0; i < inputs->count; i++)
        if (!inputs->items[i]->initializer)
            OC_PUSH(h->arena, found, inputs->items[i]);
    return found;
}

static oc_values outputs_of(const handover *h, const oc_model *model) {
    oc_values found = {0};
    for (size_t i = 0; i < oc_graph_output_count(oc_model_graph(model)); i++)
        OC_PUSH(h->arena, found, oc_graph_output(oc_model_graph(model), i));
    return found;
}

static bool has_all_names(const handover *h, oc_values list, oc_values wanted) {
    oc_map names = {0};
    for (size_t i = 0; i < list.count; i++)
        oc_add_name(h->arena, &names, list.items[i]->label.name);
    for (size_t i = 0; i < wanted.count; i++)
        if (!oc_map_get(&names, wanted.items[i]->label.name))
            return false;
    return true;
}

static const char *own_copy(const handover *h, const char *text) {
    return oc_arena_string(&h->new->arena, text);
}

static void follow_name(const handover *h, oc_rename_kind kind, const oc_value *was, oc_value *is) {
    is->label.former_name = own_copy(h, oc_first_name(was));
    if (!oc_same(was->label.name, is->label.name))
        OC_PUSH(&h->new->arena, h->new->renames,
                (oc_rename){kind, own_copy(h, was->label.name), is->label.name});
}

/* The same names in another order are no renaming, and are left to show as a mismatch. */
static void follow_interface(const handover *h) {
    oc_values was = required_inputs(h, h->old), is = required_inputs(h, h->new);
    bool is_renamed = !has_all_names(h, is, was);
    for (size_t i = 0; was.count == is.count && i < is.count; i++) {
        if (is_renamed)
            follow_name(h, OC_RENAMED_INPUT, was.items[i], is.items[i]);
        follow_input(h, was.items[i], is.items[i]);
    }
    was = outputs_of(h, h->old);
    is = outputs_of(h, h->new);
    is_renamed = !has_all_names(h, is, was);
    for (size_t i = 0; was.count == is.count && i < is.count; i++) {
        if (follow_ranking(h, i, was.items[i], is.items[i]))
            continue;
        if (is_renamed && !is.items[i]->is_input)
            follow_name(h, OC_RENAMED_OUTPUT, was.items[i], is.items[i]);
        follow_output(h, i, was.items[i], is.items[i]);
    }
}

/* Values that have become outputs too are made so in the old model, which records that. */
static void expose_alike(const handover *h) {
    oc_values was = outputs_of(h, h->old), is = outputs_of(h, h->new);
    if (is.count <= was.count || !has_all_names(h, is, was))
        return;
    for (size_t i = 0; i < is.count; i++)
        if (!(is.items[i] = oc_graph_find_value(oc_model_graph(h->old), is.items[i]->label.name)))
            return;
    oc_model_cut(h->old, 0, NULL, is.count, is.items);
}

static void inherit_history(const handover *h) {
    for (size_t i = 0; i < h->old->renames.count; i++) {
        oc_rename rename = h->old->renames.items[i];
        OC_PUSH(&h->new->arena, h->new->renames,
                (oc_rename){rename.kind, own_copy(h, rename.from), own_copy(h, rename.to)});
    }
    for (size_t i = 0; i < h->old->changes.count; i++)
        oc_record_change(h->new, h->old->changes.items[i]);
    oc_values values = {0};
    oc_graph_collect_values(h->arena, oc_model_graph(h->new), &values);
    for (size_t i = 0; i < values.count; i++) {
        oc_value *is = values.items[i];
        const oc_value *was = oc_graph_find_value(oc_model_graph(h->old), is->label.name);
        if (was)
            is->label.former_name = own_copy(h, was->label.former_name);
        if (was && was->producer && is->producer)
            is->producer->is_kept |= was->producer->is_kept;
    }
}

static void inherit_settings(const oc_model *old, oc_model *new) {
    new->external_data = old->external_data;
    new->has_plain_storage = old->has_plain_storage;
    new->folding_work = old->folding_work;
    new->cancellation = old->cancellation;
    for (size_t i = 0; i < old->outside_operators.count; i++)
        OC_PUSH(&new->arena, new->outside_operators, old->outside_operators.items[i]);
    new->operators = (oc_map){0};
}

bool oc_replace_model(oc_rewriter *rewriter, const void *bytes, size_t size) {
    oc_error error;
    handover h = {rewriter, &rewriter->arena, rewriter->model,
                  oc_model_load_successor(rewriter->model, bytes, size, &error)};
    if (!h.new)
        return oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    inherit_settings(h.old, h.new);
    oc_infer_model(h.new);
    expose_alike(&h);
    inherit_history(&h);
    follow_interface(&h);
    oc_record_change(h.new, (oc_change){OC_MODEL_REPLACED});
    oc_rewriter_commit(rewriter);
    h.new->revision = (size_t)oc_max((int64_t)h.new->revision, (int64_t)h.old->revision) + 1;
    oc_model_free(rewriter->record->successor);
    rewriter->record->successor = h.new;
    return true;
}
