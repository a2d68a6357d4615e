/* Finds or makes the channels-last twin of a value, and hands results back to the old layout. */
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

int64_t oc_twin_axis(int64_t axis, int64_t rank) {
    if (axis < -rank || axis >= rank) /* it stays as wrong as it was */
        return axis;
    return oc_to_first(rank)[axis < 0 ? axis + rank : axis];
}

bool oc_is_transpose_by(oc_rewriter *rewriter, const oc_node *node, const int64_t *perm) {
    oc_ints own;
    return oc_is_open(node) && oc_node_is(node, "Transpose") &&
           oc_has_image_rank(oc_node_output(node, 0)) && oc_read_perm(rewriter, node, &own) &&
           own.count <= OC_IMAGE_RANK && memcmp(own.items, perm, own.count * sizeof *perm) == 0;
}

bool oc_twin_keeps_order(const oc_value *value) {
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
    const oc_node *inner = oc_made_by(value, "Transpose");
    oc_ints first;
    if (!inner || !oc_read_perm(rewriter, inner, &first) || (int64_t)first.count != rank)
        return oc_transposed(rewriter, value, rank, perm);
    int64_t both[OC_IMAGE_RANK];
    bool cancels = true;
    for (int64_t axis = 0; axis < rank; axis++) {
        both[axis] = first.items[perm[axis]];
        cancels &= both[axis] == axis;
    }
    oc_value *source = oc_node_input(inner, 0);
    return cancels ? source : oc_transposed(rewriter, source, rank, both);
}

static oc_value *at_rank(oc_rewriter *rewriter, oc_value *value, int64_t rank) {
    int64_t missing = rank - oc_value_rank(value);
    if (missing == 0 || !oc_is_weight(value))
        return oc_unsqueezed_to(rewriter, value, rank);
    int64_t dims[OC_IMAGE_RANK] = {1, 1, 1, 1};
    for (int64_t axis = missing; axis < rank; axis++)
        oc_dim_is_number(oc_value_dim(value, axis - missing), &dims[axis]);
    return oc_reshaped(rewriter, value, rank, dims);
}

/* Where only axes of size 1 move, the Reshape that makes a value can make its twin as well. */
static oc_value *twin_by_reshape(oc_rewriter *rewriter, const oc_value *value) {
    const oc_node *producer = oc_value_producer(value);
    if (!oc_is_open(producer) || !oc_twin_keeps_order(value) ||
        !oc_node_is_any(producer, (const char *[]){"Reshape", "Unsqueeze", NULL}))
        return NULL;
    int64_t rank = oc_value_rank(value);
    oc_dim dims[OC_IMAGE_RANK];
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = oc_value_dim(value, oc_to_last(rank)[axis]);
    return oc_reshape_to(rewriter, oc_node_input(producer, 0), rank, dims);
}

static void annotate_twin(oc_value *twin, const oc_value *value) {
    const char *letters = oc_value_layout(value);
    int64_t rank = oc_value_rank(twin);
    oc_with_datatype_of(twin, value);
    if (!letters || !oc_has_image_rank(twin) || (int64_t)strlen(letters) != rank)
        return;
    char moved[OC_IMAGE_RANK + 1] = {0};
    for (int64_t axis = 0; axis < rank; axis++)
        moved[axis] = letters[oc_to_last(rank)[axis]];
    oc_value_set_layout(twin, moved);
}

static void **bridge_slot(const oc_layout *layout, const oc_value *value) {
    size_t id = oc_value_id(value);
    return oc_table_slot(layout->bridges, &id, sizeof id);
}

void oc_add_bridge(oc_layout *layout, oc_value *value) {
    *bridge_slot(layout, value) = value;
}

bool oc_is_bridge(const oc_layout *layout, const oc_value *value) {
    return value && *bridge_slot(layout, value);
}

static oc_value *make_twin(oc_layout *layout, oc_value *value, int64_t rank) {
    oc_rewriter *rewriter = layout->rewriter;
    size_t first_new = oc_model_value_ids(oc_rewriter_model(rewriter));
    oc_value *full = at_rank(rewriter, value, rank);
    oc_value *twin = twin_by_reshape(rewriter, full);
    if (!twin)
        twin = oc_transpose_once(rewriter, full, oc_to_last(rank));
    if (oc_value_id(twin) >= first_new)
        annotate_twin(twin, value);
    return twin;
}

oc_value *oc_twin(oc_layout *layout, oc_node *reader, oc_value *value, int64_t rank) {
    if (oc_has_one_element(value) && (oc_value_rank(value) < rank || oc_stored(value)))
        return value;
    uintptr_t key[] = {oc_value_id(value), (uintptr_t)oc_node_graph(reader), (uintptr_t)rank};
    oc_value **twin = (oc_value **)oc_table_slot(layout->twins, key, sizeof key);
    const oc_node *producer = *twin ? oc_value_producer(*twin) : NULL;
    bool is_alive =
        producer ? !oc_node_is_removed(producer) : *twin && oc_value_use_count(*twin) > 0;
    if (!is_alive) {
        oc_move_to_quantizer(layout->rewriter, value);
        *twin = make_twin(layout, value, rank);
        oc_rewriter_move_to(layout->rewriter, reader);
    }
    return *twin;
}

oc_node *oc_emit_on(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    oc_node *copy = oc_emit_in(layout->rewriter, oc_node_domain(node), oc_node_op_type(node),
                               oc_node_input_count(node), inputs, oc_node_output_count(node));
    oc_copy_attrs(copy, node);
    return copy;
}

static void replace_with_twin(oc_layout *layout, oc_value *value, oc_value *twin) {
    oc_rewriter *rewriter = layout->rewriter;
    const char *name = oc_value_name(value);
    annotate_twin(twin, value);
    int64_t rank = oc_value_rank(value);
    oc_value *bridge = oc_emit_transpose(rewriter, twin, rank, oc_to_first(rank));
    oc_add_bridge(layout, bridge);
    oc_replace(rewriter, value, bridge);
    if (oc_value_is_output(bridge) || strcmp(oc_value_name(bridge), name) != 0)
        return;
    const char *wanted = oc_scratch_format(rewriter, "%s_channels_first", name);
    oc_value_set_name(bridge, oc_model_fresh_name(oc_rewriter_model(rewriter), wanted));
    oc_value_set_name(twin, name);
}

void oc_replace_with_twins(oc_layout *layout, oc_node *node, oc_node *moved) {
    const char *name = oc_node_name(node);
    oc_node_set_name(node, oc_node_name(moved));
    oc_node_set_name(moved, name);
    oc_result(layout->rewriter, moved);
    for (size_t i = 0; i < oc_node_output_count(moved); i++)
        if (oc_node_output(node, i))
            replace_with_twin(layout, oc_node_output(node, i), oc_node_output(moved, i));
}
