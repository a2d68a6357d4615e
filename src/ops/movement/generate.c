/* Operators that make a tensor from attributes, scalars or a shape. */
#include "ops/movement/movement.h"

static oc_tensor *new_constant(oc_call *call, const oc_attr *attr) {
    int64_t count = (int64_t)attr->count;
    int64_t rank = attr->kind >= OC_ATTR_FLOATS;
    if (oc_attr_tensor(attr, 0))
        return oc_tensor_retain(oc_attr_tensor(attr, 0));
    switch (attr->kind) {
    case OC_ATTR_FLOAT:
    case OC_ATTR_FLOATS: return oc_tensor_new(OC_FLOAT, rank, &count, attr->floats, call->error);
    case OC_ATTR_INT:
    case OC_ATTR_INTS: return oc_tensor_new(OC_INT64, rank, &count, attr->ints, call->error);
    case OC_ATTR_STRING:
    case OC_ATTR_STRINGS: return oc_tensor_new(OC_STRING, rank, &count, attr->strings, call->error);
    default: oc_call_fail(call, "the attribute '%s' holds no value", attr->name); return NULL;
    }
}

static bool infer_constant(oc_call *call) {
    static const char *const forms[] = {"value",        "sparse_value", "value_float",
                                        "value_floats", "value_int",    "value_ints",
                                        "value_string", "value_strings"};
    const oc_attr *stated = NULL;
    for (size_t i = 0; i < OC_COUNT(forms); i++) {
        const oc_attr *attr = oc_call_attr(call, forms[i]);
        if (attr && stated)
            return oc_call_fail(call, "it has both '%s' and '%s'", stated->name, attr->name);
        stated = attr ? attr : stated;
    }
    if (!stated)
        return oc_call_fail(call, "it has no value");
    oc_tensor *value = new_constant(call, stated);
    if (!value)
        return false;
    oc_set_output_type(call, 0, oc_type_of_tensor(call->arena, value));
    oc_tensor_release(call->outputs[0].tensor);
    call->outputs[0].tensor = value;
    return true;
}

/* The rule has made the output, whose elements may still lie in the file. */
static bool run_constant(oc_call *call) {
    oc_tensor *stored = call->outputs[0].tensor;
    call->outputs[0].tensor = oc_tensor_new_converted(stored, stored->dtype, call->error);
    oc_tensor_release(stored);
    return call->outputs[0].tensor;
}

static const oc_tensor *fill_value(const oc_call *call) {
    return oc_attr_tensor(oc_call_attr(call, "value"), 0);
}

static bool infer_constant_of_shape(oc_call *call) {
    const oc_tensor *value = fill_value(call);
    if (value && value->count != 1)
        return oc_call_fail(call, "'value' has %" PRId64 " elements, but needs 1", value->count);
    oc_set_output_dtype(call, 0, value ? value->dtype : OC_FLOAT);
    oc_list shape = oc_call_list(call, 0, NULL);
    if (!oc_expect_rank(call, 0, 0, 1) || !oc_expect_sizes(call, "input", shape))
        return false;
    if (shape.count >= 0)
        oc_set_output_shape(call, 0, shape.count, shape.items);
    return true;
}

static bool run_constant_of_shape(oc_call *call, oc_tensor *y) {
    const oc_tensor *value = fill_value(call);
    if (value) {
        max_align_t element;
        oc_tensor_read(value, 0, 1, value->dtype, &element);
        oc_fill(y, &element);
    }
    return true;
}

static bool count_real_range(oc_call *call, oc_dim *count) {
    if (!oc_input(call, 0) || !oc_input(call, 1) || !oc_input(call, 2))
        return true;
    double span = oc_tensor_real(oc_input(call, 1), 0) - oc_tensor_real(oc_input(call, 0), 0);
    /* Runtimes subtract in the inputs' precision, which can change the count. */
    if (oc_input_dtype(call, 0) != OC_DOUBLE)
        span = (float)span;
    double steps = ceil(span / oc_tensor_real(oc_input(call, 2), 0));
    if (!(steps < 0x1p62))
        return oc_call_fail(call, "the range never ends");
    *count = oc_dim_of((int64_t)fmax(steps, 0));
    return true;
}

static bool count_integer_range(oc_call *call, oc_dim *count) {
    oc_dim span = oc_dim_sub(oc_scalar_dim(call, 1), oc_scalar_dim(call, 0));
    oc_dim delta = oc_scalar_dim(call, 2);
    *count = oc_dim_ceil_div(span, delta);
    if (!oc_is_size(call, 1, span) || !oc_is_size(call, 2, delta))
        *count = oc_dim_max(*count, oc_dim_of(0));
    return !call->is_running || !oc_dim_is_unknown(*count) ||
           oc_call_fail(call, "the range is too long to count");
}

static bool infer_range(oc_call *call) {
    for (size_t i = 0; i < 3; i++)
        if (!oc_expect_scalar(call, i))
            return false;
    if (oc_input(call, 2) && oc_tensor_real(oc_input(call, 2), 0) == 0)
        return oc_call_fail(call, "'delta' is 0, so the range never ends");
    oc_dim *count = oc_set_output_shape(call, 0, 1, NULL);
    return oc_dtype_is_float(oc_input_dtype(call, 0)) ? count_real_range(call, count)
                                                      : count_integer_range(call, count);
}

static bool run_range(oc_call *call, oc_tensor *y) {
    if (oc_dtype_is_float(y->dtype)) {
        double start = oc_tensor_real(oc_input(call, 0), 0);
        double delta = oc_tensor_real(oc_input(call, 2), 0);
        /* ONNX's body and runtimes add step by step, in 32 bits at least, and a Floor shows it. */
        for (int64_t i = 0; i < y->count; i++) {
            oc_tensor_write(y, i, 1, OC_DOUBLE, &start);
            start = y->dtype == OC_DOUBLE ? start + delta : (float)(start + delta);
        }
        return true;
    }
    int64_t start = oc_tensor_int(oc_input(call, 0), 0);
    int64_t delta = oc_tensor_int(oc_input(call, 2), 0);
    for (int64_t i = 0; i < y->count; i++)
        oc_tensor_write(y, i, 1, OC_INT64, &(int64_t){start + i * delta});
    return true;
}

/* The sizes that Shape reports. */
static oc_shape reported_sizes(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    int64_t start = oc_call_int(call, "start", 0);
    int64_t end = oc_call_int(call, "end", rank);
    start = oc_clamp(start < 0 ? start + rank : start, 0, rank);
    end = oc_clamp(end < 0 ? end + rank : end, start, rank);
    oc_shape sizes = {end - start, OC_NEW_ARRAY(call->arena, oc_dim, end - start)};
    for (int64_t i = start; i < end; i++)
        sizes.dims[i - start] = oc_input_dims(call, 0)[i];
    return sizes;
}

static bool infer_shape(oc_call *call) {
    oc_dim *length = oc_set_output_shape(call, 0, 1, NULL);
    if (oc_input_rank(call, 0) == OC_UNKNOWN_RANK)
        return true;
    oc_shape sizes = reported_sizes(call);
    *length = oc_dim_of(sizes.rank);
    call->outputs[0].elements = sizes.dims;
    return true;
}

static bool infer_size(oc_call *call) {
    oc_set_output_shape(call, 0, 0, NULL);
    if (oc_input_rank(call, 0) == OC_UNKNOWN_RANK)
        return true;
    oc_dim size = oc_dim_product(oc_input_dims(call, 0), oc_input_rank(call, 0));
    call->outputs[0].elements = OC_COPY_ARRAY(call->arena, oc_dim, &size, 1);
    return true;
}

static bool run_from_elements(oc_call *call, oc_tensor *y) {
    const oc_dim *elements = call->outputs[0].elements;
    oc_tensor_write(y, 0, y->count, OC_INT64, oc_numbers(call->arena, y->count, elements));
    return true;
}

static bool infer_eye_like(oc_call *call) {
    int64_t dtype = oc_call_int(call, "dtype", oc_input_dtype(call, 0));
    if (oc_call_attr(call, "dtype") &&
        (dtype < 0 || dtype >= OC_DTYPE_COUNT || !oc_dtype_is_numeric((oc_dtype)dtype)))
        return oc_call_fail(call, "'dtype' is %" PRId64 ", which is not a numeric type", dtype);
    oc_set_output_dtype(call, 0, (oc_dtype)dtype);
    bool has_rank = oc_input_rank(call, 0) == 2;
    oc_set_output_shape(call, 0, 2, has_rank ? oc_input_dims(call, 0) : NULL);
    return oc_expect_rank(call, 0, 2, 2);
}

static bool run_eye_like(oc_call *call, oc_tensor *y) {
    int64_t rows = y->dims[0];
    int64_t columns = y->dims[1];
    int64_t k = oc_clamp(oc_call_int(call, "k", 0), -rows, columns);
    for (int64_t row = oc_max(-k, 0); row < rows && row + k < columns; row++)
        oc_tensor_write(y, row * columns + row + k, 1, OC_INT64, &(int64_t){1});
    return true;
}

static bool one_hot_axis(oc_call *call, int64_t *axis) {
    return oc_call_axis(call, oc_call_int(call, "axis", -1), oc_input_rank(call, 0) + 1, axis);
}

static bool infer_one_hot(oc_call *call) {
    int64_t axis = 0;
    int64_t value_count = oc_type_element_count(call->inputs[2].type);
    if (value_count >= 0 && value_count != 2)
        return oc_call_fail(call, "'values' must hold an off value and an on value");
    if (!one_hot_axis(call, &axis) || !oc_expect_scalar(call, 1))
        return false;
    const oc_tensor *known = oc_input(call, 1);
    oc_dim depth = known ? oc_dim_of(oc_tensor_int(known, 0)) : oc_scalar_dim(call, 1);
    if (oc_dim_less(depth, oc_dim_of(0)))
        return oc_call_fail(call, "'depth' is negative");
    oc_set_output_extended(call, axis, depth);
    return true;
}

static bool run_one_hot(oc_call *call, oc_tensor *y) {
    int64_t axis = 0;
    const int64_t *indices = oc_input_as(call, 0, OC_INT64);
    if (!indices || !one_hot_axis(call, &axis))
        return false;
    const oc_tensor *values = oc_input(call, 2);
    oc_around around = oc_around_axis(y, axis);
    oc_fill(y, values->data);
    for (int64_t i = 0; i < oc_input(call, 0)->count; i++) {
        int64_t hot = indices[i] + (indices[i] < 0 ? around.length : 0);
        if (hot < 0 || hot >= around.length)
            continue;
        int64_t row = i / around.inner * around.length + hot;
        oc_copy_elements(y, row * around.inner + i % around.inner, values, 1, 1);
    }
    return true;
}

const oc_operator oc_generate_ops[] = {
    OC_OP("Constant", OC_GENERATOR, infer_constant, run_constant, OC_NEVER_ROUNDS),
    OC_OP("ConstantOfShape", OC_GENERATOR, infer_constant_of_shape, run_constant_of_shape,
          OC_ANY_RANK | OC_NEVER_ROUNDS),
    OC_OP("EyeLike", OC_GENERATOR, infer_eye_like, run_eye_like, OC_ANY_RANK | OC_NEVER_ROUNDS,
          .map_axes = oc_map_mixing),
    OC_OP("OneHot", OC_OTHER, infer_one_hot, run_one_hot, 0, OC_READS(OC_LAST_BITS, OC_LAST_BITS),
          .roles = {OC_ROLE_HOT_PLACES}),
    OC_OP("Range", OC_GENERATOR, infer_range, run_range, OC_ANY_RANK,
          OC_READS(OC_AT_JUMP, OC_AT_JUMP)),
    OC_OP("Shape", OC_GENERATOR, infer_shape, run_from_elements, OC_ANY_RANK | OC_READS_SHAPE,
          .work = oc_no_work),
    OC_OP("Size", OC_GENERATOR, infer_size, run_from_elements, OC_ANY_RANK | OC_READS_SHAPE,
          .work = oc_no_work),
    {0},
};
