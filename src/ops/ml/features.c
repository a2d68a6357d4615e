/* Operators that prepare features: scaling, imputing, selecting and joining them. */
#include "ops/ml/scores.h"

static int64_t last_size(const oc_tensor *tensor) {
    return tensor->rank ? tensor->dims[tensor->rank - 1] : 1;
}

/* An attribute has one item for all features, or one for each. */
static bool expect_per_feature(oc_call *call, oc_column column) {
    return column.count == 1 || oc_expect_count(call, column, last_size(oc_input(call, 0)));
}

static const char binarizer_body[] = "(x) => (y) { y = CastLike(Greater(wide(x), @threshold), x) }";

static const double *read_scaling(oc_call *call, const char *name, const double *fallback,
                                  int64_t *count) {
    oc_column column = oc_column_of_attr(call, name);
    *count = oc_max(column.count, 1);
    if (column.count == 0)
        return fallback;
    return expect_per_feature(call, column) ? oc_column_as(call, column, OC_DOUBLE) : NULL;
}

static bool run_scaler(oc_call *call) {
    static const double zero = 0;
    static const double one = 1;
    int64_t offset_count = 1;
    int64_t scale_count = 1;
    const double *offsets = read_scaling(call, "offset", &zero, &offset_count);
    const double *scales = offsets ? read_scaling(call, "scale", &one, &scale_count) : NULL;
    const double *x = scales ? oc_input_as(call, 0, OC_DOUBLE) : NULL;
    oc_tensor *y = x ? oc_output(call, 0) : NULL;
    if (!y)
        return false;
    /* A tree often follows, so the difference is rounded as runtimes round it. */
    bool is_double = oc_input_dtype(call, 0) == OC_DOUBLE;
    float *scaled = y->data;
    for (int64_t i = 0; i < y->count; i++) {
        double centered = x[i] - offsets[i % offset_count];
        scaled[i] = (float)((is_double ? centered : (float)centered) * scales[i % scale_count]);
    }
    return true;
}

static bool run_imputer(oc_call *call) {
    const oc_tensor *x = oc_input(call, 0);
    bool is_real = oc_dtype_is_float(x->dtype);
    oc_column given = oc_column_of_tensor("the input", x);
    oc_column missing =
        oc_column_of_attr(call, is_real ? "replaced_value_float" : "replaced_value_int64");
    oc_column fill =
        oc_column_of_attr(call, is_real ? "imputed_value_floats" : "imputed_value_int64s");
    if (!oc_expect_items(call, fill) || !expect_per_feature(call, fill))
        return false;
    fill.items = oc_column_as(call, fill, x->dtype);
    fill.dtype = x->dtype;
    const int64_t *found = fill.items ? oc_column_find(call, missing, given) : NULL;
    oc_tensor *y = found ? oc_output(call, 0) : NULL;
    for (int64_t i = 0; y && i < y->count; i++) {
        if (found[i] == OC_NOT_FOUND)
            oc_column_put(y, i, given, i);
        else
            oc_column_put(y, i, fill, i % fill.count);
    }
    return y;
}

static bool infer_normalizer(oc_call *call) {
    static const char *const norms[] = {"MAX", "L1", "L2", NULL};
    return oc_call_choice(call, "norm", norms, &(int){0}) && oc_expect_rank(call, 0, 1, 2) &&
           oc_infer_same_shape(call);
}

/* The maximum passes over missing features, and a row whose norm is 0 stays as it is. */
static const char normalizer_body[] =
    "(input) => (y) {\n"
    "    x = wide(input)\n"
    "    largest = ReduceMax <axes = [-1]> (Where(IsNaN(x), -inf, x))\n"
    "    length = if(is(@norm, \"L1\"), ReduceL1 <axes = [-1]> (x), ReduceL2 <axes = [-1]> (x))\n"
    "    norm = if(is(@norm, \"MAX\"), largest, length)\n"
    "    y = Cast <to = 1> (Div(x, Add(norm, CastLike(Equal(norm, 0), x))))\n"
    "}";

/* A vector counts as a single row, and gives a matrix. */
static bool infer_extractor(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    if (!oc_expect_rank(call, 0, 1, INT64_MAX))
        return false;
    oc_dim count = oc_input_rank(call, 1) == OC_UNKNOWN_RANK
                       ? oc_dim_unknown()
                       : oc_dim_product(oc_input_dims(call, 1), oc_input_rank(call, 1));
    if (rank == 1)
        oc_set_output_shape(call, 0, 2, (oc_dim[]){oc_dim_of(1), count});
    else if (rank != OC_UNKNOWN_RANK)
        oc_set_output_shape(call, 0, rank, oc_input_dims(call, 0))[rank - 1] = count;
    return true;
}

static bool run_extractor(oc_call *call) {
    oc_column given = oc_column_of_tensor("the input", oc_input(call, 0));
    int64_t width = last_size(oc_input(call, 0));
    int64_t count = oc_input(call, 1)->count;
    const int64_t *indices = oc_input(call, 1)->data;
    for (int64_t i = 0; i < count; i++)
        if (indices[i] < 0 || indices[i] >= width)
            return oc_call_fail(call,
                                "the index %" PRId64 " is out of range for %" PRId64 " features",
                                indices[i], width);
    oc_tensor *y = oc_output(call, 0);
    for (int64_t i = 0; y && i < y->count; i++)
        oc_column_put(y, i, given, i / count * width + indices[i % count]);
    return y;
}

static bool infer_vectorizer(oc_call *call) {
    const int64_t *widths = oc_required_ints(call, "inputdimensions", (int64_t)call->input_count);
    if (!widths)
        return false;
    oc_dim all_rows = oc_dim_unknown();
    int64_t total = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        oc_dim rows;
        oc_dim width;
        if (!oc_has_input(call, i))
            return oc_call_fail(call, "input %zu is omitted", i);
        if (widths[i] < 0 || !oc_checked_add(total, widths[i], &total))
            return oc_call_fail(call, "inputdimensions holds %" PRId64, widths[i]);
        if (!oc_infer_rows(call, i, &rows, &width) ||
            !oc_unify(call, "the numbers of rows", all_rows, rows, &all_rows))
            return false;
    }
    oc_set_output_shape(call, 0, 2, (oc_dim[]){all_rows, oc_dim_of(total)});
    return true;
}

/* Each input is cut or padded to its stated width. */
static bool run_vectorizer(oc_call *call, oc_tensor *y) {
    const int64_t *widths = oc_required_ints(call, "inputdimensions", (int64_t)call->input_count);
    float *joined = y->data;
    for (size_t i = 0; widths && i < call->input_count; joined += widths[i++]) {
        const oc_tensor *x = oc_input(call, i);
        for (int64_t row = 0; row < y->dims[0]; row++)
            oc_tensor_read(x, row * last_size(x), oc_min(widths[i], last_size(x)), OC_FLOAT,
                           joined + row * y->dims[1]);
    }
    return widths;
}

const oc_operator oc_feature_ops[] = {
    OC_OP("ArrayFeatureExtractor", OC_MOVEMENT, infer_extractor, run_extractor, OC_ANY_RANK,
          .work = oc_no_work),
    OC_OP("Binarizer", OC_UNARY, oc_infer_same_shape, oc_run_body, OC_JUMPS,
          .body = binarizer_body),
    OC_OP("FeatureVectorizer", OC_OTHER, infer_vectorizer, run_vectorizer, OC_ANY_RANK),
    OC_OP("Imputer", OC_POINTWISE, oc_infer_same_shape, run_imputer, 0),
    OC_OP("Normalizer", OC_NORMALIZATION, infer_normalizer, oc_run_body, OC_BLURS,
          OC_READS(OC_TINY_VALUES), .body = normalizer_body),
    OC_OP("Scaler", OC_POINTWISE, oc_infer_same_shape, run_scaler, 0),
    {0},
};
