/* Joining tensors along an axis and splitting them, from and to operands or a sequence. */
#include "ops/movement/movement.h"

static bool concat_axis(oc_call *call, int64_t rank, int64_t *axis) {
    return oc_call_axis(call, oc_call_int(call, "axis", 1), rank, axis);
}

static bool join_shape(oc_call *call, oc_shape joined, int64_t axis, const oc_type *part) {
    if (part->rank == OC_UNKNOWN_RANK) {
        joined.dims[axis] = oc_dim_unknown();
        return true;
    }
    if (part->rank != joined.rank)
        return oc_call_fail(call, "tensors of rank %" PRId64 " and %" PRId64 " cannot be joined",
                            joined.rank, part->rank);
    for (int64_t i = 0; i < joined.rank; i++) {
        oc_dim *size = &joined.dims[i];
        if (i == axis)
            *size = oc_dim_add(*size, part->dims[i]);
        else if (!oc_unify(call, "the sizes across the axis", *size, part->dims[i], size))
            return false;
    }
    return true;
}

static bool infer_concat(oc_call *call) {
    int64_t rank = OC_UNKNOWN_RANK;
    for (size_t i = 0; i < call->input_count; i++)
        rank = oc_max(rank, oc_input_rank(call, i));
    int64_t axis = 0;
    if (rank == OC_UNKNOWN_RANK || !concat_axis(call, rank, &axis))
        return rank == OC_UNKNOWN_RANK;
    oc_shape joined = {rank, oc_set_output_shape(call, 0, rank, NULL)};
    joined.dims[axis] = oc_dim_of(0);
    for (size_t i = 0; i < call->input_count; i++)
        if (!join_shape(call, joined, axis, call->inputs[i].type))
            return false;
    return true;
}

static bool run_concat(oc_call *call) {
    if (call->input_count == 1)
        return oc_run_as_view(call);
    int64_t axis = 0;
    oc_tensor *y = oc_output(call, 0);
    if (!y || !concat_axis(call, y->rank, &axis))
        return false;
    oc_around around = oc_around_axis(y, axis);
    int64_t offset = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_tensor *part = oc_input(call, i);
        oc_put_part(y, around, offset, part->dims[axis], part);
        offset += part->dims[axis];
    }
    return true;
}

/* The shape with which an item of the sequence takes part, and the axis along which it does. */
static const oc_type *joining_type(oc_call *call, const oc_type *item, int64_t *axis) {
    bool has_new_axis = oc_call_int(call, "new_axis", 0);
    int64_t rank = item->rank + has_new_axis;
    if (!concat_axis(call, rank, axis))
        return NULL;
    return has_new_axis ? oc_type_stacked(call, item, *axis, oc_dim_of(1)) : item;
}

static bool infer_concat_from_sequence(oc_call *call) {
    const oc_type *item = call->inputs[0].type->element;
    if (!item)
        return true;
    oc_set_output_dtype(call, 0, item->dtype);
    if (item->rank == OC_UNKNOWN_RANK)
        return true;
    int64_t axis = 0;
    const oc_type *part = joining_type(call, item, &axis);
    if (part)
        oc_set_output_shape(call, 0, part->rank, part->dims)[axis] = oc_dim_unknown();
    return part;
}

static const oc_tensor *item_of(const oc_datum *sequence, size_t index) {
    return oc_datum_tensor(oc_datum_item(sequence, index));
}

static bool join_items(oc_call *call, const oc_datum *sequence, oc_shape *joined, int64_t *axis) {
    if (oc_datum_count(sequence) == 0)
        return oc_call_fail(call, "the sequence is empty");
    for (size_t i = 0; i < oc_datum_count(sequence); i++) {
        const oc_tensor *item = item_of(sequence, i);
        if (!item || item->dtype != item_of(sequence, 0)->dtype)
            return oc_call_fail(call, "the sequence's items differ in type");
        const oc_type *part = joining_type(call, oc_type_of_tensor(call->arena, item), axis);
        if (!part || (i > 0 && !join_shape(call, *joined, *axis, part)))
            return false;
        if (i == 0)
            *joined =
                (oc_shape){part->rank, OC_COPY_ARRAY(call->arena, oc_dim, part->dims, part->rank)};
        if (oc_dim_is_unknown(joined->dims[*axis]))
            return oc_call_fail(call, "the joined size is too large");
    }
    return true;
}

static bool run_concat_from_sequence(oc_call *call) {
    const oc_datum *sequence = oc_input_datum(call, 0);
    oc_shape joined = {0};
    int64_t axis = 0;
    if (!join_items(call, sequence, &joined, &axis))
        return false;
    oc_tensor *y =
        oc_output_shaped(call, 0, joined.rank, oc_numbers(call->arena, joined.rank, joined.dims));
    int64_t offset = 0;
    for (size_t i = 0; y && i < oc_datum_count(sequence); i++) {
        /* An item of an input may still lie unaligned in its file. */
        oc_tensor *item =
            oc_budget_convert(&call->driver->budget, item_of(sequence, i), y->dtype, call->error);
        if (!item)
            return false;
        int64_t length = item->rank < y->rank ? 1 : item->dims[axis];
        oc_put_part(y, oc_around_axis(y, axis), offset, length, item);
        oc_tensor_release(item);
        offset += length;
    }
    return y;
}

static bool check_lengths(oc_call *call, oc_list lengths, oc_dim size) {
    oc_dim sum = oc_dim_of(0);
    for (int64_t i = 0; i < lengths.count; i++)
        sum = oc_dim_add(sum, lengths.items[i]);
    if (lengths.count >= 0 &&
        (call->is_running ? !oc_dim_equal(sum, size) : oc_dim_differs(sum, size)))
        return oc_call_fail(call, "the parts %s do not add up to the size %s",
                            oc_shape_describe(call->arena, lengths.count, lengths.items),
                            oc_dim_describe(call->arena, size));
    return oc_expect_sizes(call, "split", lengths);
}

/* With `num_outputs` the last part may be shorter. Without it the size must divide. */
static bool split_equally(oc_call *call, oc_dim size, oc_dim *lengths) {
    int64_t count = (int64_t)call->output_count;
    if (oc_call_int(call, "num_outputs", count) != count)
        return oc_call_fail(call, "'num_outputs' is not its number of outputs, %" PRId64, count);
    bool may_be_uneven = call->version >= 18;
    oc_dim part = (may_be_uneven ? oc_dim_ceil_div : oc_dim_floor_div)(size, oc_dim_of(count));
    oc_dim last = oc_dim_sub(size, oc_dim_mul(part, oc_dim_of(count - 1)));
    if (may_be_uneven ? oc_dim_less(last, oc_dim_of(0)) : oc_dim_differs(last, part))
        return oc_call_fail(call, "the size %s cannot be split into %" PRId64 " equal parts",
                            oc_dim_describe(call->arena, size), count);
    for (int64_t i = 0; i < count; i++)
        lengths[i] = may_be_uneven && i == count - 1 ? last : part;
    return true;
}

/* A length for each output. */
static const oc_dim *split_lengths(oc_call *call, int64_t *axis) {
    if (!oc_axis_attr(call, 0, axis))
        return NULL;
    oc_dim size = oc_input_dims(call, 0)[*axis];
    int64_t count = (int64_t)call->output_count;
    oc_list split = oc_call_list(call, 1, "split");
    oc_dim *lengths = OC_NEW_ARRAY(call->arena, oc_dim, count);
    if (split.count == 0)
        return split_equally(call, size, lengths) ? lengths : NULL;
    if (!oc_expect_length(call, "split", split, count) || !check_lengths(call, split, size))
        return NULL;
    for (int64_t i = 0; i < count; i++)
        lengths[i] = split.count < 0 ? oc_dim_unknown() : split.items[i];
    return lengths;
}

static bool infer_split(oc_call *call) {
    int64_t axis = 0;
    const oc_dim *lengths = split_lengths(call, &axis);
    for (size_t i = 0; lengths && i < call->output_count; i++)
        oc_start_from_input(call, i)[axis] = lengths[i];
    return lengths;
}

static bool run_split(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    int64_t axis = 0;
    const oc_dim *lengths = split_lengths(call, &axis);
    if (!lengths)
        return false;
    const int64_t *strides = oc_strides(call->arena, x->rank, x->dims);
    int64_t *dims = OC_COPY_ARRAY(call->arena, int64_t, x->dims, x->rank);
    int64_t first = 0;
    for (size_t i = 0; i < call->output_count; i++) {
        oc_dim_is_number(lengths[i], &dims[axis]);
        if (oc_has_output(call, i) && !oc_output_strided(call, i, first, x->rank, dims, strides))
            return false;
        first += dims[axis] * strides[axis];
    }
    return true;
}

static bool drops_axis(const oc_call *call) {
    return !oc_has_input(call, 1) && !oc_call_int(call, "keepdims", 1);
}

/* The length that all items of the sequence have along the axis, or unknown. */
static bool common_length(oc_call *call, oc_dim size, oc_dim *length) {
    oc_list split = oc_call_list(call, 1, NULL);
    *length = split.is_given ? oc_dim_unknown() : oc_dim_of(1);
    if (split.count <= 0 && !call->is_running)
        return true;
    if (split.is_given && oc_input_rank(call, 1) == 0) {
        if (oc_dim_at_most(split.items[0], oc_dim_of(0)))
            return oc_call_fail(call, "a single 'split' must be positive");
        if (oc_dim_is(oc_dim_mod(size, split.items[0]), 0))
            *length = split.items[0];
        return true;
    }
    for (int64_t i = 0; i < split.count; i++)
        *length =
            i == 0 || oc_dim_equal(*length, split.items[i]) ? split.items[i] : oc_dim_unknown();
    return !split.is_given || (oc_expect_rank(call, 1, 1, 1) && check_lengths(call, split, size));
}

static bool infer_split_to_sequence(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    oc_dim *dims = NULL;
    if (rank != OC_UNKNOWN_RANK) {
        int64_t axis = 0;
        dims = OC_COPY_ARRAY(call->arena, oc_dim, oc_input_dims(call, 0), rank);
        if (!oc_axis_attr(call, 0, &axis) || !common_length(call, dims[axis], &dims[axis]))
            return false;
        if (drops_axis(call))
            memmove(dims + axis, dims + axis + 1, (size_t)(--rank - axis) * sizeof *dims);
    }
    const oc_type *item = oc_type_new_tensor(call->arena, oc_input_dtype(call, 0), rank, dims);
    oc_set_output_type(call, 0,
                       oc_type_new_container(call->arena, OC_KIND_SEQUENCE, OC_UNDEFINED, item));
    return true;
}

static bool run_split_to_sequence(oc_call *call) {
    enum { BYTES_PER_ITEM = 256 }; /* so that the limit on scratch memory bounds the items too */
    int64_t axis = 0;
    if (!oc_axis_attr(call, 0, &axis))
        return false;
    int64_t size = oc_input(call, 0)->dims[axis];
    oc_list split = oc_call_list(call, 1, NULL);
    bool is_listed = split.is_given && oc_input_rank(call, 1) == 1;
    int64_t chunk = split.is_given && !is_listed ? split.numbers[0] : 1;
    int64_t count = is_listed ? split.count : oc_ceil_div(size, chunk);
    oc_datum **items = oc_call_scratch(call, count, BYTES_PER_ITEM);
    bool ok = items;
    int64_t made = 0;
    for (int64_t offset = 0; ok && made < count; made++) {
        int64_t length = is_listed ? split.numbers[made] : oc_min(chunk, size - offset);
        ok = (items[made] =
                  oc_new_part(call, oc_input(call, 0), axis, offset, length, drops_axis(call)));
        offset += length;
    }
    if (ok)
        oc_output_datum(call, 0, oc_datum_new_sequence((size_t)count, items));
    for (int64_t i = 0; i < made; i++)
        oc_datum_release(items[i]);
    return ok;
}

const oc_operator oc_join_ops[] = {
    OC_OP("Concat", OC_MOVEMENT, infer_concat, run_concat,
          OC_MOVES_ALL | OC_ANY_RANK | OC_CHOOSES | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARRANGES,
          .range = oc_derive_concat, .datatype = oc_typing_concat, .map_axes = oc_map_concat),
    OC_OP("ConcatFromSequence", OC_MOVEMENT, infer_concat_from_sequence, run_concat_from_sequence,
          OC_ANY_RANK),
    OC_OP("Split", OC_MOVEMENT, infer_split, run_split, OC_MOVES_FIRST, .range = oc_derive_split,
          .roles = {[1] = OC_ROLE_PARTS}, .map_axes = oc_map_along_axis),
    OC_OP("SplitToSequence", OC_MOVEMENT, infer_split_to_sequence, run_split_to_sequence,
          OC_ANY_RANK, .roles = {[1] = OC_ROLE_PARTS}),
    {0},
};
