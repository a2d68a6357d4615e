/* Operators between tensors and maps: ZipMap, DictVectorizer and CastMap. */
#include "ops/ml/scores.h"

#include <stdlib.h>

static bool infer_zip_map(oc_call *call) {
    oc_column labels = oc_column_of_attr(call, "classlabels");
    oc_dim rows;
    oc_dim width;
    if (!oc_expect_items(call, labels) || !oc_infer_rows(call, 0, &rows, &width) ||
        !oc_unify(call, "the numbers of scores and of labels", width, oc_dim_of(labels.count),
                  &width))
        return false;
    const oc_type *score = oc_type_new_tensor(call->arena, OC_FLOAT, 0, NULL);
    const oc_type *map = oc_type_new_container(call->arena, OC_KIND_MAP, labels.dtype, score);
    oc_set_output_type(call, 0,
                       oc_type_new_container(call->arena, OC_KIND_SEQUENCE, OC_UNDEFINED, map));
    return true;
}

static oc_datum *zip_row(oc_call *call, const oc_tensor *keys, int64_t row) {
    oc_tensor *values =
        oc_tensor_new_view(oc_input(call, 0), row * keys->count, 1, keys->dims, call->error);
    oc_datum *map = values ? oc_datum_new_map(keys, values) : NULL;
    oc_tensor_release(values);
    return map;
}

static bool run_zip_map(oc_call *call) {
    /* A map takes far more room than its scores, so that is held to the limit too. */
    enum { BYTES_PER_MAP = 256 };
    oc_column labels = oc_column_of_attr(call, "classlabels");
    int64_t rows = oc_input(call, 0)->count / labels.count;
    oc_datum **maps = oc_call_scratch(call, rows, BYTES_PER_MAP);
    oc_tensor *keys =
        maps ? oc_tensor_new(labels.dtype, 1, &labels.count, labels.items, call->error) : NULL;
    if (!keys)
        return false;
    bool ok = true;
    for (int64_t row = 0; ok && row < rows; row++) {
        maps[row] = zip_row(call, keys, row);
        ok = maps[row];
    }
    if (ok)
        oc_output_datum(call, 0, oc_datum_new_sequence((size_t)rows, maps));
    for (int64_t row = 0; row < rows; row++)
        oc_datum_release(maps[row]);
    oc_tensor_release(keys);
    return ok;
}

static oc_column keys_of_input(oc_call *call) {
    return oc_column_of_tensor("a key", oc_datum_tensor(oc_datum_item(oc_input_datum(call, 0), 0)));
}

static oc_column values_of_input(oc_call *call) {
    return oc_column_of_tensor("a value",
                               oc_datum_tensor(oc_datum_item(oc_input_datum(call, 0), 1)));
}

/* Both operators on a map give a single row. */
static bool infer_row(oc_call *call, oc_dtype dtype, oc_dim width) {
    oc_kind kind = call->inputs[0].type->kind;
    if (kind != OC_KIND_MAP && kind != OC_KIND_UNKNOWN)
        return oc_call_fail(call, "the input is not a map");
    oc_set_output_dtype(call, 0, dtype);
    oc_set_output_shape(call, 0, 2, (oc_dim[]){oc_dim_of(1), width});
    return true;
}

static oc_column vocabulary_of(const oc_call *call) {
    oc_column words = oc_column_of_attr(call, "string_vocabulary");
    return words.count ? words : oc_column_of_attr(call, "int64_vocabulary");
}

static bool infer_dict_vectorizer(oc_call *call) {
    const oc_type *element = call->inputs[0].type->element;
    return infer_row(call, element ? element->dtype : OC_UNDEFINED,
                     oc_dim_of(vocabulary_of(call).count));
}

static bool run_dict_vectorizer(oc_call *call) {
    oc_column values = values_of_input(call);
    const int64_t *found = oc_column_find(call, keys_of_input(call), vocabulary_of(call));
    oc_tensor *y = found ? oc_output(call, 0) : NULL;
    for (int64_t i = 0; y && i < y->count; i++)
        if (found[i] != OC_NOT_FOUND)
            oc_column_put(y, i, values, found[i]);
    return y;
}

static bool read_map_form(oc_call *call, int *is_sparse) {
    static const char *const forms[] = {"DENSE", "SPARSE", NULL};
    return oc_call_choice(call, "map_form", forms, is_sparse);
}

static bool infer_cast_map(oc_call *call) {
    static const char *const casts[] = {"TO_FLOAT", "TO_STRING", "TO_INT64", NULL};
    static const oc_dtype dtypes[] = {OC_FLOAT, OC_STRING, OC_INT64};
    int cast = 0;
    int is_sparse = 0;
    int64_t width = oc_call_int(call, "max_map", 1);
    if (!oc_call_choice(call, "cast_to", casts, &cast) || !read_map_form(call, &is_sparse))
        return false;
    if (is_sparse && width < 1)
        return oc_call_fail(call, "max_map is %" PRId64, width);
    return infer_row(call, dtypes[cast], is_sparse ? oc_dim_of(width) : oc_dim_unknown());
}

/* Six decimals, as runtimes write them. */
static oc_string spell(oc_arena *arena, double number) {
    char *text = oc_arena_format(arena, "%.6f", number);
    return (oc_string){text, strlen(text)};
}

static bool parse_into(oc_call *call, oc_tensor *y, int64_t index, oc_string string) {
    const char *text = oc_arena_substring(call->arena, string.bytes, string.size);
    int64_t integer = 0;
    double real = 0;
    if (y->dtype == OC_INT64 && oc_parse_int(text, &integer))
        oc_tensor_write(y, index, 1, OC_INT64, &integer);
    else if (oc_parse_real(text, &real))
        oc_tensor_write(y, index, 1, OC_DOUBLE, &real);
    else
        return oc_call_fail(call, "'%s' is not a number", text);
    return true;
}

static bool cast_value(oc_call *call, oc_tensor *y, int64_t index, oc_column values,
                       int64_t position) {
    if (values.dtype == y->dtype)
        oc_column_put(y, index, values, position);
    else if (values.dtype == OC_STRING)
        return parse_into(call, y, index, ((const oc_string *)values.items)[position]);
    else if (values.dtype != OC_FLOAT)
        return oc_call_fail(call, "the map must hold floats or strings");
    else if (y->dtype == OC_STRING)
        ((oc_string *)y->data)[index] = spell(call->arena, ((const float *)values.items)[position]);
    else
        oc_tensor_write(y, index, 1, OC_FLOAT, (const float *)values.items + position);
    return true;
}

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The key that each place of the output stands for. */
static int64_t *keys_in_order(oc_call *call, oc_column keys, bool is_sparse, int64_t width) {
    const int64_t *given = oc_column_as(call, keys, OC_INT64);
    int64_t *wanted = given ? oc_call_scratch(call, width, sizeof *wanted) : NULL;
    if (!wanted)
        return NULL;
    for (int64_t i = 0; i < width; i++)
        wanted[i] = is_sparse ? i : given[i];
    qsort(wanted, (size_t)width, sizeof *wanted, ascending);
    return wanted;
}

static bool run_cast_map(oc_call *call) {
    int is_sparse = 0;
    if (!read_map_form(call, &is_sparse))
        return false;
    oc_column keys = keys_of_input(call);
    oc_column values = values_of_input(call);
    int64_t width = is_sparse ? oc_call_int(call, "max_map", 1) : keys.count;
    oc_column wanted = {"a place", OC_INT64, width, keys_in_order(call, keys, is_sparse, width)};
    const int64_t *found = wanted.items ? oc_column_find(call, keys, wanted) : NULL;
    oc_tensor *y = found ? oc_output_shaped(call, 0, 2, (int64_t[]){1, width}) : NULL;
    for (int64_t i = 0; y && i < width; i++) {
        if (found[i] != OC_NOT_FOUND && !cast_value(call, y, i, values, found[i]))
            return false;
        if (found[i] == OC_NOT_FOUND && y->dtype == OC_STRING)
            ((oc_string *)y->data)[i] = (oc_string){"0.f", 3}; /* as onnxruntime pads */
    }
    return y;
}

const oc_operator oc_map_ops[] = {
    OC_OP("CastMap", OC_OTHER, infer_cast_map, run_cast_map, OC_ANY_RANK),
    OC_OP("DictVectorizer", OC_OTHER, infer_dict_vectorizer, run_dict_vectorizer, OC_ANY_RANK),
    OC_OP("ZipMap", OC_OTHER, infer_zip_map, run_zip_map, OC_ANY_RANK),
    {0},
};
