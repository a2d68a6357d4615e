/* Results that ONNX leaves open, or that runtimes are known to give in ways of their own. A model
 * that has one computed ahead of time would carry ours in the place of its runtime's. */
#include "ops/nn/window.h"

#include <float.h>

typedef bool number_test(double number, double limit);

/* The share of its elements that pass the test. */
static double share_of(const oc_tensor *tensor, number_test *test, double limit) {
    int64_t count = 0;
    for (int64_t i = 0; tensor && oc_dtype_is_numeric(tensor->dtype) && i < tensor->count; i++)
        count += test(oc_tensor_real(tensor, i), limit);
    return count ? (double)count / (double)tensor->count : 0;
}

static bool has_any(const oc_tensor *tensor, number_test *test, double limit) {
    return share_of(tensor, test, limit) > 0;
}

static double share_of_inputs(const oc_call *call, number_test *test, double limit) {
    double share = 0;
    for (size_t i = 0; i < call->input_count; i++)
        share = fmax(share, share_of(oc_input(call, i), test, limit));
    return share;
}

/* These are true of NaN too, and the first with an infinite limit of NaN alone. */
static bool is_above(double number, double limit) {
    return !(number <= limit);
}

static bool is_not_above(double number, double limit) {
    return !(number > limit);
}

static bool is_not_smaller(double number, double limit) {
    return !(fabs(number) < limit);
}

static bool is_smaller(double number, double limit) {
    return fabs(number) < limit;
}

static oc_dtype result_dtype(const oc_call *call) {
    return call->outputs[0].tensor ? call->outputs[0].tensor->dtype : OC_UNDEFINED;
}

static bool is_fraction(double number, double limit) {
    return fabs(number - trunc(number)) > limit;
}

static bool reads_other_than_digits(const oc_call *call) {
    const oc_tensor *texts = oc_input(call, 0);
    for (int64_t i = 0; texts->dtype == OC_STRING && i < texts->count; i++) {
        oc_string text = ((const oc_string *)texts->data)[i];
        for (size_t j = text.size > 0 && text.bytes[0] == '-'; j < text.size; j++)
            if (text.bytes[j] < '0' || text.bytes[j] > '9')
                return !oc_dtype_is_float(result_dtype(call));
    }
    return false;
}

const char *oc_open_cast(const oc_call *call) {
    const oc_tensor *input = oc_input(call, 0);
    oc_dtype to = result_dtype(call);
    if (!oc_dtype_is_float(input->dtype))
        return reads_other_than_digits(call) ? "such a string as an integer" : NULL;
    if (!oc_dtype_is_integer(to))
        return to == OC_STRING ? "the spelling of a float" : NULL;
    double end = exp2(oc_dtype_bits(to) - oc_dtype_is_signed(to));
    if (has_any(input, is_above, nextafter(end, 0)) ||
        has_any(input, is_not_above, oc_dtype_is_signed(to) ? -end - 1 : -1))
        return "a float that its integer type cannot hold";
    bool rounds = oc_dtype_bits(to) < 8 && has_any(input, is_fraction, 0);
    return rounds ? "rounding to 4 bits or fewer" : NULL;
}

const char *oc_open_nan(const oc_call *call) {
    bool is_open = share_of_inputs(call, is_above, INFINITY) > 0;
    return is_open ? "the place of NaN in an order" : NULL;
}

const char *oc_open_empty(const oc_call *call) {
    bool is_open = oc_input(call, 0)->count == 0 && call->outputs[0].tensor->count > 0;
    return is_open ? "an empty reduction" : NULL;
}

const char *oc_open_target(const oc_call *call) {
    const oc_tensor *target = oc_input(call, 1);
    for (int64_t i = 0; target && oc_input(call, 0)->count == 0 && i < target->count; i++)
        if (oc_tensor_int(target, i) == -1)
            return call->outputs[0].tensor->dims[i] != 0 ? "a size of -1 beside one of 0" : NULL;
    return NULL;
}

const char *oc_open_scale(const oc_call *call) {
    bool is_layer = call->op->op_class == OC_LAYER;
    if (is_layer && share_of_inputs(call, is_not_smaller, INFINITY) > 0)
        return "a product of numbers that are not finite";
    size_t result_scale = is_layer ? 6 : 1;
    bool is_open = has_any(oc_input(call, result_scale), is_smaller, DBL_TRUE_MIN);
    return is_open ? "a scale of 0" : NULL;
}

const char *oc_open_division(const oc_call *call) {
    bool is_open =
        oc_dtype_is_integer(result_dtype(call)) && has_any(oc_input(call, 1), is_smaller, 1);
    return is_open ? "an integer over 0" : NULL;
}

const char *oc_open_shift(const oc_call *call) {
    bool is_open = has_any(oc_input(call, 1), is_above, oc_dtype_bits(result_dtype(call)) - 1);
    return is_open ? "a shift by the whole width" : NULL;
}

/* Runtimes raise integers to a power in floats, and convert the result as they like. */
const char *oc_open_power(const oc_call *call) {
    if (!oc_dtype_is_integer(result_dtype(call)))
        return NULL;
    const oc_tensor *bases = oc_input(call, 0);
    const oc_tensor *exponents = oc_input(call, 1);
    double highest = 0;
    for (int64_t i = 0; i < exponents->count; i++)
        highest = fmax(highest, oc_tensor_real(exponents, i));
    double bits = fmin(oc_dtype_bits(result_dtype(call)) - 1, 53);
    bool is_open = has_any(exponents, is_not_above, -0x1p-149) ||
                   has_any(bases, is_not_smaller, exp2(bits / highest));
    return is_open ? "a power that its integer type cannot hold" : NULL;
}

/* Runtimes reduce integers in doubles, and saturate or wrap. */
const char *oc_open_sum(const oc_call *call) {
    const oc_tensor *terms = oc_input(call, 0);
    if (!oc_dtype_is_integer(terms->dtype))
        return NULL;
    bool multiplies = oc_node_is(call->node, "ReduceProd");
    double bound = multiplies;
    for (int64_t i = 0; i < terms->count; i++) {
        double size = fabs(oc_tensor_real(terms, i));
        bound = multiplies ? bound * fmax(size, 1) : bound + size;
    }
    bool is_open = bound > fmin(oc_dtype_highest(result_dtype(call)), 0x1p53);
    return is_open ? "integers that may overflow" : NULL;
}

const char *oc_open_unsorted(const oc_call *call) {
    return oc_call_int(call, "sorted", 1) ? NULL : "the order of an unsorted result";
}

const char *oc_open_delimiter(const oc_call *call) {
    return *oc_call_string(call, "delimiter", "") ? NULL : "what white space is";
}

const char *oc_open_scalar(const oc_call *call) {
    return oc_input_rank(call, 0) == 0 ? "the indices of a scalar" : NULL;
}

/* From a stride of 3, the last window can end so early that onnxruntime crops the image. */
static bool pads_in_dispute(const oc_call *call) {
    return strncmp(oc_call_string(call, "auto_pad", ""), "SAME", strlen("SAME")) == 0 &&
           (oc_lists_above(oc_call_attr(call, "dilations"), 1) ||
            oc_lists_above(oc_call_attr(call, "strides"), 2));
}

/* Runtimes compute 16-bit floats in 32 bits, and some keep those from node to node. */
static bool overflows_16_bits(const oc_call *call) {
    if ((result_dtype(call) != OC_FLOAT16 && result_dtype(call) != OC_BFLOAT16) ||
        oc_never_rounds(call->node) || oc_node_has(call->node, OC_JUMPS | OC_CONVERTS) ||
        oc_node_subgraph(call->node, 0))
        return false;
    double share = share_of(call->outputs[0].tensor, is_not_smaller, INFINITY);
    return share > 0 && share > share_of_inputs(call, is_not_smaller, INFINITY);
}

/* Among many weights some are always tiny, and a few more do no harm. */
const char *oc_open_underflow(const oc_call *call) {
    enum { FEW = 1024 };
    const double least_normal = 0x1p-14;
    const oc_tensor *result = call->outputs[0].tensor;
    if (result_dtype(call) != OC_FLOAT16)
        return NULL;
    double before = share_of_inputs(call, is_smaller, least_normal);
    bool is_open = (before == 0 || result->count <= FEW) &&
                   share_of(result, is_smaller, least_normal) > before;
    return is_open ? "an underflow in 16 bits" : NULL;
}

/* Beside the operator's own, there are those that go with an attribute or an element type. */
static const char *find_open_outcome(const oc_call *call) {
    for (size_t i = 0; i < OC_COUNT(call->op->open_outcomes) && call->op->open_outcomes[i]; i++) {
        const char *what = call->op->open_outcomes[i](call);
        if (what)
            return what;
    }
    if (!oc_same(oc_call_string(call, "post_transform", "NONE"), "NONE"))
        return "when a post_transform applies";
    if (pads_in_dispute(call))
        return "this auto_pad";
    return overflows_16_bits(call) ? "an overflow in 16 bits" : NULL;
}

bool oc_expect_settled_outcome(oc_call *call) {
    const char *what = oc_has_output(call, 0) ? find_open_outcome(call) : NULL;
    return !what || oc_call_unsupported(call, "runtimes differ on %s", what);
}
