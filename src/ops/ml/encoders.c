/* Operators that look each element up among categories. */
#include "ops/ml/column.h"

typedef struct {
    oc_column keys, values;
} table;

static oc_column positions_in(oc_call *call, oc_column column) {
    int64_t *positions = OC_NEW_ARRAY(call->arena, int64_t, column.count);
    for (int64_t i = 0; i < column.count; i++)
        positions[i] = i;
    return (oc_column){"positions", OC_INT64, column.count, positions};
}

/* CategoryMapper and the first LabelEncoder map strings to integers, or back. */
static table table_of(oc_call *call) {
    if (call->version >= 2)
        return (table){oc_column_of_attr(call, "keys"), oc_column_of_attr(call, "values")};
    bool is_mapper = oc_same(call->op->op_type, "CategoryMapper");
    oc_column strings = oc_column_of_attr(call, is_mapper ? "cats_strings" : "classes_strings");
    oc_column ints =
        is_mapper ? oc_column_of_attr(call, "cats_int64s") : positions_in(call, strings);
    return oc_input_dtype(call, 0) == OC_STRING ? (table){strings, ints} : (table){ints, strings};
}

static bool infer_mapping(oc_call *call) {
    table t = table_of(call);
    if (!oc_expect_items(call, t.keys) || !oc_expect_count(call, t.values, t.keys.count))
        return false;
    if (call->version >= 2 || oc_input_dtype(call, 0) != OC_UNDEFINED)
        oc_set_output_dtype(call, 0, t.values.dtype);
    return oc_infer_same_shape(call);
}

static bool read_fallback(oc_call *call, oc_dtype dtype, oc_column *fallback) {
    const char *name = oc_dtype_is_float(dtype) ? "default_float" : "default_int64";
    *fallback = oc_column_of_attr(call, "default_tensor");
    if (fallback->count == 0)
        *fallback = oc_column_of_attr(call, dtype == OC_STRING ? "default_string" : name);
    if (!oc_expect_count(call, *fallback, 1))
        return false;
    fallback->items = oc_column_as(call, *fallback, dtype);
    fallback->dtype = dtype;
    return fallback->items;
}

static int64_t *find_inputs(oc_call *call, oc_column keys) {
    return oc_column_find(call, keys, oc_column_of_tensor("the input", oc_input(call, 0)));
}

static bool run_mapping(oc_call *call) {
    table t = table_of(call);
    oc_column fallback;
    if (!read_fallback(call, t.values.dtype, &fallback))
        return false;
    const int64_t *found = find_inputs(call, t.keys);
    oc_tensor *y = found ? oc_output(call, 0) : NULL;
    for (int64_t i = 0; y && i < y->count; i++) {
        if (found[i] == OC_NOT_FOUND)
            oc_column_put(y, i, fallback, 0);
        else
            oc_column_put(y, i, t.values, found[i]);
    }
    return y;
}

static bool infer_one_hot(oc_call *call) {
    oc_column categories = oc_column_of_attr(call, "cats");
    oc_set_output_extended(call, oc_input_rank(call, 0), oc_dim_of(categories.count));
    return oc_expect_items(call, categories);
}

static bool run_one_hot(oc_call *call) {
    oc_column categories = oc_column_of_attr(call, "cats");
    bool allows_unknown = oc_call_int(call, "zeros", 1);
    const int64_t *found = find_inputs(call, categories);
    oc_tensor *y = found ? oc_output(call, 0) : NULL;
    for (int64_t i = 0; y && i < oc_input(call, 0)->count; i++) {
        if (found[i] != OC_NOT_FOUND)
            ((float *)y->data)[i * categories.count + found[i]] = 1;
        else if (!allows_unknown)
            return oc_call_fail(call, "element %" PRId64 " is in no category, and zeros is 0", i);
    }
    return y;
}

const oc_operator oc_encoder_ops[] = {
    OC_OP("CategoryMapper", OC_UNARY, infer_mapping, run_mapping, OC_ANY_RANK),
    OC_OP("LabelEncoder", OC_UNARY, infer_mapping, run_mapping, OC_ANY_RANK | OC_JUMPS),
    OC_OP("OneHotEncoder", OC_OTHER, infer_one_hot, run_one_hot, OC_JUMPS),
    {0},
};
