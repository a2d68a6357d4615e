/* Finds or makes a value in NHWC, and hands results back to the old layout. */
#include "channels_last.h"

#include <string.h>

bool oc_has_moved_layer(const oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (strcmp(oc_node_domain(node), OC_CHANNELS_LAST) == 0)
            return true;
    return false;
}

bool oc_has_image_rank(const oc_value *value) {
    return value && (oc_value_rank(value) == 3 || oc_value_rank(value) == OC_IMAGE_RANK);
}

void oc_move_to_quantizer(oc_rewriter *rewriter, const oc_value *value) {
    oc_node *quantizer = oc_weight_quantizer(value);
    if (quantizer)
        oc_rewriter_move_to(rewriter, quantizer);
}

const int64_t *oc_to_last(int64_t rank) {
    static const int64_t perms[][OC_IMAGE_RANK] = {{0, 2, 1}, {0, 2, 3, 1}};
    return perms[rank == OC_IMAGE_RANK];
}

const int64_t *oc_to_first(int64_t rank) {
    static const int64_t perms[][OC_IMAGE_RANK] = {{0, 2, 1}, {0, 3, 1, 2}};
    return perms[rank == OC_IMAGE_RANK];
}

bool oc_is_transpose_by(oc_rewriter *rewriter, const oc_node *node, const int64_t *perm) {
    oc_ints own;
    return oc_is_open(node) && oc_node_is(node, "Transpose") &&
           oc_has_image_rank(oc_node_output(node, 0)) && oc_read_perm(rewriter, node, &own) &&
           own.count <= OC_IMAGE_RANK && memcmp(own.items, perm, own.count * sizeof *perm) == 0;
}

bool oc_nhwc_keeps_order(const oc_value *value) {
    const oc_dim *dims = oc_type_dims(oc_value_type(value));
    return oc_dim_is(dims[1], 1) ||
           oc_dim_is(oc_dim_product(dims + 2, oc_value_rank(value) - 2), 1);
}

oc_value *oc_reshape_to(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims) {
    int64_t *target = oc_scratch(rewriter, (size_t)rank, sizeof *target);
    for (int64_t axis = 0; axis < rank; axis++) {
        bool is_copied = oc_dim_equal(dims[axis], oc_value_dim(value, axis));
        if (!is_copied && !oc_dim_less(oc_dim_of(0), dims[axis]))
            return NULL;
        if (!oc_dim_is_number(dims[axis], &target[axis]) && !is_copied)
            return NULL;
    }
    return oc_emit_reshape(rewriter, value, rank, target);
}

oc_value *oc_transpose_once(oc_rewriter *rewriter, oc_value *value, const int64_t *perm) {
    int64_t rank = oc_value_rank(value);
    bool cancels = false;
    const int64_t *both = oc_compose_perms(rewriter, value, rank, perm, &cancels);
    if (!both)
        return oc_transposed(rewriter, value, rank, perm);
    oc_value *source = oc_node_input(oc_value_producer(value), 0);
    return cancels ? source : oc_transposed(rewriter, source, rank, both);
}

/* Where only axes of size 1 move, the Reshape that makes a value can make it in NHWC as well. */
static oc_value *nhwc_by_reshape(oc_rewriter *rewriter, const oc_value *value) {
    const oc_node *producer = oc_value_producer(value);
    if (!oc_is_open(producer) || !oc_nhwc_keeps_order(value) ||
        !oc_node_is_any(producer, (const char *[]){"Reshape", "Unsqueeze", NULL}))
        return NULL;
    int64_t rank = oc_value_rank(value);
    oc_dim dims[OC_IMAGE_RANK];
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = oc_value_dim(value, oc_to_last(rank)[axis]);
    return oc_reshape_to(rewriter, oc_node_input(producer, 0), rank, dims);
}

static void annotate_nhwc(oc_value *nhwc, const oc_value *value) {
    const char *letters = oc_value_layout(value);
    int64_t rank = oc_value_rank(nhwc);
    oc_with_datatype_of(nhwc, value);
    if (!letters || !oc_has_image_rank(nhwc) || (int64_t)strlen(letters) != rank)
        return;
    char moved[OC_IMAGE_RANK + 1] = {0};
    for (int64_t axis = 0; axis < rank; axis++)
        moved[axis] = letters[oc_to_last(rank)[axis]];
    oc_value_set_layout(nhwc, moved);
}

static void **slot_of(const oc_conversion *conversion, const oc_value *value) {
    size_t id = oc_value_id(value);
    return oc_table_slot(conversion->transposed_back, &id, sizeof id);
}

void oc_mark_transposed_back(oc_conversion *conversion, oc_value *value) {
    *slot_of(conversion, value) = value;
}

bool oc_is_transposed_back(const oc_conversion *conversion, const oc_value *value) {
    return value && *slot_of(conversion, value);
}

static oc_value *make_nhwc(oc_conversion *conversion, oc_value *value, int64_t rank) {
    oc_rewriter *rewriter = conversion->rewriter;
    size_t first_new = oc_model_value_ids(oc_rewriter_model(rewriter));
    oc_value *full = oc_at_rank(rewriter, value, rank);
    oc_value *nhwc = nhwc_by_reshape(rewriter, full);
    if (!nhwc)
        nhwc = oc_transpose_once(rewriter, full, oc_to_last(rank));
    if (oc_value_id(nhwc) >= first_new)
        annotate_nhwc(nhwc, value);
    return nhwc;
}

oc_value *oc_as_nhwc(oc_conversion *conversion, oc_node *reader, oc_value *value, int64_t rank) {
    if (oc_has_one_element(value) && (oc_value_rank(value) < rank || oc_stored(value)))
        return value;
    uintptr_t key[] = {oc_value_id(value), (uintptr_t)oc_node_graph(reader), (uintptr_t)rank};
    oc_value **nhwc = (oc_value **)oc_table_slot(conversion->nhwc_values, key, sizeof key);
    const oc_node *producer = *nhwc ? oc_value_producer(*nhwc) : NULL;
    bool is_alive =
        producer ? !oc_node_is_removed(producer) : *nhwc && oc_value_use_count(*nhwc) > 0;
    if (!is_alive) {
        oc_move_to_quantizer(conversion->rewriter, value);
        *nhwc = make_nhwc(conversion, value, rank);
        oc_rewriter_move_to(conversion->rewriter, reader);
    }
    return *nhwc;
}

static void replace_output(oc_conversion *conversion, oc_value *value, oc_value *nhwc) {
    oc_rewriter *rewriter = conversion->rewriter;
    const char *name = oc_value_name(value);
    annotate_nhwc(nhwc, value);
    int64_t rank = oc_value_rank(value);
    oc_value *back = oc_emit_transpose(rewriter, nhwc, rank, oc_to_first(rank));
    oc_mark_transposed_back(conversion, back);
    oc_replace(rewriter, value, back);
    if (oc_value_is_output(back) || strcmp(oc_value_name(back), name) != 0)
        return;
    const char *wanted = oc_scratch_format(rewriter, "%s_channels_first", name);
    oc_value_set_name(back, oc_model_fresh_name(oc_rewriter_model(rewriter), wanted));
    oc_value_set_name(nhwc, name);
}

void oc_replace_with_nhwc(oc_conversion *conversion, oc_node *node, oc_node *moved) {
    const char *name = oc_node_name(node);
    oc_node_set_name(node, oc_node_name(moved));
    oc_node_set_name(moved, name);
    oc_result(conversion->rewriter, moved);
    for (size_t i = 0; i < oc_node_output_count(moved); i++)
        if (oc_node_output(node, i))
            replace_output(conversion, oc_node_output(node, i), oc_node_output(moved, i));
}
