/* FixInputs: makes constants of inputs, from a number, a truth value or a file.
 *
 *     (x, flag) => If(flag)   ->   (x) => If(flag = true)
 *
 * The other inputs keep their types, even where they share the name of a size with a fixed one. */
#include "onnxclean/execute.h"
#include "onnxclean/match.h"
#include "onnxclean/program.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double most_filled_bytes = 0x1p31;

static bool names_a_file(const char *text) {
    const char *ending = strrchr(text, '.');
    return ending && (strcmp(ending, ".npy") == 0 || strcmp(ending, ".pb") == 0);
}

static bool parse_as(oc_option_kind kind, const char *text, int64_t *integer, double *real) {
    return oc_option_parse(&(oc_option){"values", kind}, text, integer, real, &(oc_error){0});
}

static bool parse_real(const char *text, double *real) {
    *real = *text == '-' ? -INFINITY : INFINITY;
    return strcmp(text + (*text == '-'), "inf") == 0 ||
           parse_as(OC_OPTION_REAL, text, &(int64_t){0}, real);
}

/* Not by way of a double, which holds too few digits. */
static bool parse_whole(const char *text, int64_t *whole) {
    char *end = NULL;
    errno = 0;
    *whole = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

/* NULL unless the type holds what the text says. A float may round, but not overflow or vanish. */
static oc_tensor *parse_scalar(const char *text, oc_dtype dtype) {
    oc_error error;
    int64_t whole = 0;
    double real = 0;
    oc_tensor *scalar = NULL;
    bool fits = false;
    if (oc_dtype_is_float(dtype) && parse_real(text, &real)) {
        scalar = oc_tensor_new_from_reals(dtype, 0, NULL, &real, &error);
        fits = scalar && (isinf(real) ? oc_tensor_real(scalar, 0) == real
                                      : fabs(oc_tensor_real(scalar, 0) - real) <= fabs(real) / 16);
    } else if (dtype == OC_BOOL ? parse_as(OC_OPTION_BOOL, text, &whole, &real)
                                : oc_dtype_is_integer(dtype) && parse_whole(text, &whole)) {
        oc_tensor *wide = oc_tensor_new(OC_INT64, 0, NULL, &whole, &error);
        scalar = wide ? oc_tensor_new_converted(wide, dtype, &error) : NULL;
        fits = scalar && oc_tensor_int(scalar, 0) == whole &&
               (whole >= 0 || oc_dtype_is_signed(dtype));
        oc_tensor_release(wide);
    }
    if (fits)
        return scalar;
    oc_tensor_release(scalar);
    return NULL;
}

static oc_tensor *repeated(const oc_tensor *scalar, int64_t rank, const int64_t *dims,
                           oc_error *error) {
    size_t size = oc_dtype_size(oc_tensor_dtype(scalar));
    double bytes = (double)size;
    for (int64_t axis = 0; axis < rank; axis++)
        bytes *= (double)dims[axis];
    char *elements = bytes <= most_filled_bytes ? malloc((size_t)bytes + 1) : NULL;
    if (!elements) {
        oc_fail(error, OC_ERROR_LIMIT, "it is too large to be filled with a number");
        return NULL;
    }
    for (size_t at = 0; at < (size_t)bytes; at += size)
        memcpy(elements + at, oc_tensor_data(scalar), size);
    oc_tensor *tensor = oc_tensor_new(oc_tensor_dtype(scalar), rank, dims, elements, error);
    free(elements);
    return tensor;
}

static oc_tensor *from_text(oc_rewriter *rewriter, const oc_value *input, const oc_type *type,
                            const char *text, oc_error *error) {
    const oc_tensor *usual = oc_value_initializer(input);
    int64_t rank = oc_type_rank(type);
    const int64_t *dims = rank < 0 ? NULL : oc_fixed_sizes(rewriter, rank, oc_type_dims(type));
    if (!dims && rank != 0 && !usual) {
        oc_fail(error, OC_ERROR_USAGE,
                "its shape is open, so give a .npy or .pb file, or run SetInputShapes first");
        return NULL;
    }
    if (!dims && usual) {
        rank = oc_tensor_rank(usual);
        dims = oc_tensor_dims(usual);
    }
    oc_tensor *scalar = parse_scalar(text, oc_type_dtype(type));
    if (!scalar) {
        oc_fail(error, OC_ERROR_USAGE, "'%s' is neither a value of type %s nor a .npy or .pb file",
                text, oc_dtype_name(oc_type_dtype(type)));
        return NULL;
    }
    oc_tensor *tensor = repeated(scalar, rank, dims, error);
    oc_tensor_release(scalar);
    return tensor;
}

static bool check_fit(const oc_type *type, const oc_tensor *tensor, oc_error *error) {
    int64_t rank = oc_type_rank(type);
    if (oc_tensor_dtype(tensor) != oc_type_dtype(type))
        return oc_fail(error, OC_ERROR_USAGE, "it takes %s, but the file holds %s",
                       oc_dtype_name(oc_type_dtype(type)), oc_dtype_name(oc_tensor_dtype(tensor)));
    if (rank >= 0 && rank != oc_tensor_rank(tensor))
        return oc_fail(error, OC_ERROR_USAGE, "it has rank %" PRId64 ", but the file has %" PRId64,
                       rank, oc_tensor_rank(tensor));
    for (int64_t axis = 0; axis < rank; axis++) {
        int64_t size = 0, given = oc_tensor_dims(tensor)[axis];
        if (oc_dim_is_number(oc_type_dims(type)[axis], &size) && size != given)
            return oc_fail(error, OC_ERROR_USAGE,
                           "its axis %" PRId64 " has size %" PRId64 ", but the file has %" PRId64,
                           axis, size, given);
    }
    return true;
}

static bool fix(oc_rewriter *rewriter, oc_value *input, const char *text, oc_error *error) {
    const oc_type *type = oc_value_declared_type(input);
    if (!type || oc_type_kind(type) != OC_KIND_TENSOR)
        return oc_fail(error, OC_ERROR_USAGE, "only a tensor can be a constant");
    oc_tensor *tensor = names_a_file(text)
                            ? oc_tensor_load_for(oc_rewriter_model(rewriter), text, error)
                            : from_text(rewriter, input, type, text, error);
    bool fits = tensor && check_fit(type, tensor, error);
    if (fits)
        oc_value_fix_input(input, tensor);
    oc_tensor_release(tensor);
    return fits;
}

/* Both the name and a path may hold '=', so the longest name that fits is meant. */
static oc_value *input_named_in(const oc_graph *graph, const char *item) {
    oc_value *found = NULL;
    OC_FOR_GRAPH_INPUTS(input, graph) {
        size_t length = strlen(oc_value_name(input));
        if (strncmp(item, oc_value_name(input), length) == 0 && item[length] == '=' &&
            (!found || length > strlen(oc_value_name(found))))
            found = input;
    }
    return found;
}

static void refuse_name(oc_rewriter *rewriter, const char *item) {
    char *name = oc_scratch_format(rewriter, "%.*s", (int)(strrchr(item, '=') - item), item);
    oc_error error;
    const oc_value *fixed = oc_graph_find_value(oc_model_graph(oc_rewriter_model(rewriter)), name);
    if (fixed && oc_value_initializer(fixed))
        oc_fail(&error, OC_ERROR_USAGE, "'%s' is a constant already", name);
    else
        oc_model_find_input(oc_rewriter_model(rewriter), name, &(size_t){0}, &error);
    oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "%s", error.message);
}

static void run(oc_rewriter *rewriter) {
    const oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    for (size_t i = 0; oc_option_item(rewriter, "values", i); i++) {
        const char *item = oc_option_item(rewriter, "values", i);
        oc_value *input = input_named_in(graph, item);
        oc_error error;
        if (!input)
            refuse_name(rewriter, item);
        else if (!fix(rewriter, input, item + strlen(oc_value_name(input)) + 1, &error))
            oc_rewriter_fail(rewriter, error.status, "input '%s' cannot be fixed: %s",
                             oc_value_name(input), error.message);
        if (oc_rewriter_has_failed(rewriter))
            return;
    }
    if (oc_infer_or_fail(rewriter))
        oc_rewriter_commit(rewriter);
}

static void check_options(oc_rewriter *rewriter) {
    if (!oc_option_item(rewriter, "values", 0))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "give 'values', as in values=NAME=VALUE");
    for (size_t i = 0; oc_option_item(rewriter, "values", i); i++)
        if (!strchr(oc_option_item(rewriter, "values", i), '='))
            oc_rewriter_fail(
                rewriter, OC_ERROR_USAGE,
                "'%s' is not of the form NAME=VALUE; several elements go in a .npy file",
                oc_option_item(rewriter, "values", i));
}

const oc_pass oc_fix_inputs = {
    OC_PASS_ABI,
    "FixInputs",
    "Make constants of inputs, so that what depends only on them can be folded",
    (const oc_option[]){
        {"values", OC_OPTION_LIST, NULL,
         "NAME=VALUE for each input, with a number, true or false, or a .npy or .pb file"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
