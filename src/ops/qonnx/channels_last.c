/* Operators on [batch, ..., channel]. Each is the standard rule and kernel between transposes. */
#include "ops/family.h"

typedef struct {
    const char *op_type;
    size_t transposed_inputs; /* the others are vectors */
} standard_form;

typedef enum { TO_FIRST, TO_LAST } direction;

/* The axis that comes to stand at `axis` when the channels move. */
static int64_t source_axis(direction to, int64_t axis, int64_t rank) {
    if (axis == 0)
        return 0;
    if (to == TO_FIRST)
        return axis == 1 ? rank - 1 : axis - 1;
    return axis == rank - 1 ? 1 : axis + 1;
}

static const oc_type *moved_type(oc_arena *arena, const oc_type *type, direction to) {
    oc_type *moved = oc_type_new_tensor(arena, type->dtype, type->rank, NULL);
    for (int64_t axis = 0; axis < type->rank; axis++)
        ((oc_dim *)moved->dims)[axis] = type->dims[source_axis(to, axis, type->rank)];
    return moved;
}

static oc_tensor *new_moved_tensor(oc_call *call, const oc_tensor *tensor, direction to) {
    int64_t rank = tensor->rank;
    const int64_t *strides = oc_strides(call->arena, rank, tensor->dims);
    int64_t *dims = OC_NEW_ARRAY(call->arena, int64_t, rank);
    int64_t *steps = OC_NEW_ARRAY(call->arena, int64_t, rank);
    for (int64_t axis = 0; axis < rank; axis++) {
        dims[axis] = tensor->dims[source_axis(to, axis, rank)];
        steps[axis] = strides[source_axis(to, axis, rank)];
    }
    oc_tensor *moved = oc_call_new_tensor(call, tensor->dtype, rank, dims);
    if (moved && moved->count > 0)
        oc_copy_strided(call->arena, oc_dtype_size(tensor->dtype), rank, dims, moved->data,
                        oc_strides(call->arena, rank, dims), tensor->data, steps);
    return moved;
}

/* A call of the newest standard operator with the node's attributes. It has no tensors yet. */
static oc_call begin_standard_call(const oc_call *call) {
    const standard_form *form = call->op->data;
    oc_call inner = *call;
    oc_call_begin(&inner, call->node, oc_op_find("", form->op_type));
    inner.version = oc_newest_opset("");
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_type *type = call->inputs[i].type;
        inner.inputs[i].type =
            i < form->transposed_inputs ? moved_type(call->arena, type, TO_FIRST) : type;
    }
    return inner;
}

static bool infer_channels_last(oc_call *call) {
    oc_call inner = begin_standard_call(call);
    if (!oc_call_infer(&inner))
        return oc_fail_within(call->error, "with the channels first");
    if (oc_has_output(call, 0))
        oc_set_output_type(call, 0, moved_type(call->arena, inner.outputs[0].type, TO_LAST));
    return true;
}

static bool run_channels_last(oc_call *call) {
    const standard_form *form = call->op->data;
    oc_call inner = begin_standard_call(call);
    bool ok = true;
    for (size_t i = 0; ok && oc_has_input(call, i); i++) {
        oc_tensor *given = call->inputs[i].tensor;
        inner.inputs[i].tensor = i < form->transposed_inputs
                                     ? new_moved_tensor(call, given, TO_FIRST)
                                     : oc_tensor_retain(given);
        ok = inner.inputs[i].tensor != NULL;
    }
    if (ok && oc_call_run(&inner))
        call->outputs[0].tensor = new_moved_tensor(call, inner.outputs[0].tensor, TO_LAST);
    oc_call_end(&inner);
    return call->outputs[0].tensor != NULL;
}

/* The standard operator that it calls claims the work, and refuses what is open. */
#define WRAPS(name, standard, its_class, transposed_inputs, traits, ...)                           \
    OC_OP(name, its_class, infer_channels_last, run_channels_last,                                 \
          OC_HAS_CHANNELS_LAST | (traits),                                                         \
          .data = &(const standard_form){standard, transposed_inputs}, __VA_ARGS__)
#define NHWC(name, ...) WRAPS(name, name, __VA_ARGS__)

const oc_operator oc_channels_last_ops[] = {
    NHWC("AveragePool", OC_POOL, 1, OC_BLURS | OC_NO_COST | OC_SLIDES, .range = oc_derive_mean,
         .datatype = oc_typing_float, .map_axes = oc_map_pool),
    NHWC("BatchNormalization", OC_POINTWISE, 1, OC_BLURS | OC_NO_COST, .weights = 1,
         .range = oc_derive_batch_norm, .datatype = oc_typing_float, OC_FORGETS(OC_NEAR_ZERO),
         .map_axes = oc_map_batch_norm),
    NHWC("Conv", OC_LAYER, 2, OC_BLURS | OC_SLIDES, OC_PRODUCTS(oc_terms_of_conv),
         .range = oc_derive_conv, .map_axes = oc_map_conv),
    NHWC("MaxPool", OC_POOL, 1, OC_NEVER_ROUNDS | OC_NO_COST | OC_SLIDES, .range = oc_derive_max,
         .datatype = oc_typing_max_pool, .map_axes = oc_map_pool),
    {0},
};

const oc_operator oc_nhwc_pool_ops[] = {
    WRAPS("MaxPoolNHWC", "MaxPool", OC_POOL, 1, OC_NEVER_ROUNDS | OC_SLIDES, .range = oc_derive_max,
          .datatype = oc_typing_max_pool, .map_axes = oc_map_pool),
    {0},
};
