/* Results that ONNX leaves open, or that runtimes are known to give in ways of their own. A model
 * that has one computed ahead of time would carry ours in the place of its runtime's. */
#include "ops/call.h"

#include <math.h>
#include <string.h>

static bool is_listed(const oc_node *node, const char *const *op_types) {
    return !op_types || oc_node_is_any(node, op_types);
}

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

static bool is_16_bit_float(oc_dtype dtype) {
    return dtype == OC_FLOAT16 || dtype == OC_BFLOAT16;
}

static bool casts_out_of_range(const oc_call *call) {
    const oc_tensor *input = oc_input(call, 0);
    oc_dtype to = result_dtype(call);
    if (!oc_dtype_is_float(input->dtype) || !oc_dtype_is_integer(to))
        return false;
    double end = exp2(oc_dtype_bits(to) - oc_dtype_is_signed(to));
    return has_any(input, is_above, nextafter(end, 0)) ||
           has_any(input, is_not_above, oc_dtype_is_signed(to) ? -end - 1 : -1);
}

static bool is_fraction(double number, double limit) {
    return fabs(number - trunc(number)) > limit;
}

static bool casts_fraction_to_few_bits(const oc_call *call) {
    oc_dtype to = result_dtype(call);
    return oc_dtype_is_integer(to) && oc_dtype_bits(to) < 8 &&
           has_any(oc_input(call, 0), is_fraction, 0);
}

static bool spells_floats(const oc_call *call) {
    return oc_dtype_is_float(oc_input_dtype(call, 0)) && result_dtype(call) == OC_STRING;
}

static bool has_nan(const oc_call *call) {
    return share_of_inputs(call, is_above, INFINITY) > 0;
}

static bool reduces_nothing(const oc_call *call) {
    return oc_input(call, 0)->count == 0 && call->outputs[0].tensor->count > 0;
}

static bool infers_size_from_nothing(const oc_call *call) {
    const oc_tensor *target = oc_input(call, 1);
    for (int64_t i = 0; target && oc_input(call, 0)->count == 0 && i < target->count; i++)
        if (oc_tensor_int(target, i) == -1)
            return call->outputs[0].tensor->dims[i] != 0;
    return false;
}

static bool is_zero(double number, double limit) {
    return fabs(number) <= limit;
}

static bool has_scale_of_zero(const oc_call *call) {
    size_t result_scale = oc_node_is(call->node, "QuantizeLinear") ? 1 : 6;
    return has_any(oc_input(call, result_scale), is_zero, 0);
}

static bool divides_integers_by_zero(const oc_call *call) {
    return oc_dtype_is_integer(result_dtype(call)) && has_any(oc_input(call, 1), is_smaller, 1);
}

static bool shifts_out_all_bits(const oc_call *call) {
    return has_any(oc_input(call, 1), is_above, oc_dtype_bits(result_dtype(call)) - 1);
}

/* Runtimes raise integers to a power in floats, and convert the result as they like. */
static bool may_not_be_whole_power(const oc_call *call) {
    if (!oc_dtype_is_integer(result_dtype(call)))
        return false;
    const oc_tensor *bases = oc_input(call, 0);
    const oc_tensor *exponents = oc_input(call, 1);
    double highest = 0;
    for (int64_t i = 0; i < exponents->count; i++)
        highest = fmax(highest, oc_tensor_real(exponents, i));
    double bits = fmin(oc_dtype_bits(result_dtype(call)) - 1, 53);
    return has_any(exponents, is_not_above, -0x1p-149) ||
           has_any(bases, is_not_smaller, exp2(bits / highest));
}

/* Runtimes reduce integers in doubles, and saturate or wrap. */
static bool may_overflow_integers(const oc_call *call) {
    const oc_tensor *terms = oc_input(call, 0);
    if (!oc_dtype_is_integer(terms->dtype))
        return false;
    bool multiplies = oc_node_is(call->node, "ReduceProd");
    double bound = multiplies;
    for (int64_t i = 0; i < terms->count; i++) {
        double size = fabs(oc_tensor_real(terms, i));
        bound = multiplies ? bound * fmax(size, 1) : bound + size;
    }
    return bound > fmin(oc_dtype_highest(result_dtype(call)), 0x1p53);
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

static bool is_unsorted(const oc_call *call) {
    return !oc_call_int(call, "sorted", 1);
}

static bool has_post_transform(const oc_call *call) {
    return !oc_same(oc_call_string(call, "post_transform", "NONE"), "NONE");
}

static bool splits_at_white_space(const oc_call *call) {
    return !*oc_call_string(call, "delimiter", "");
}

static bool reads_scalar(const oc_call *call) {
    return oc_input_rank(call, 0) == 0;
}

static bool lists_above(const oc_attr *list, int64_t limit) {
    for (size_t i = 0; i < oc_attr_count(list); i++)
        if (oc_attr_ints(list)[i] > limit)
            return true;
    return false;
}

/* From a stride of 3, the last window can end so early that onnxruntime crops the image. */
static bool pads_in_dispute(const oc_call *call) {
    return strncmp(oc_call_string(call, "auto_pad", ""), "SAME", strlen("SAME")) == 0 &&
           (lists_above(oc_call_attr(call, "dilations"), 1) ||
            lists_above(oc_call_attr(call, "strides"), 2));
}

/* Runtimes compute 16-bit floats in 32 bits, and some keep those from node to node. */
static bool overflows_16_bits(const oc_call *call) {
    static const char *const selecting[] = {"Constant", "ConstantOfShape", "Pad", "Where", NULL};
    if (!is_16_bit_float(result_dtype(call)) || is_listed(call->node, selecting) ||
        (call->op->flags & (OC_OP_STEPS | OC_OP_MOVES_FIRST | OC_OP_MOVES_ALL)) ||
        oc_node_subgraph(call->node, 0))
        return false;
    double share = share_of(call->outputs[0].tensor, is_not_smaller, INFINITY);
    return share > 0 && share > share_of_inputs(call, is_not_smaller, INFINITY);
}

/* Among many weights some are always tiny, and a few more do no harm. */
static bool underflows_16_bits(const oc_call *call) {
    enum { FEW = 1024 };
    const double least_normal = 0x1p-14;
    const oc_tensor *result = call->outputs[0].tensor;
    if (result_dtype(call) != OC_FLOAT16)
        return false;
    double before = share_of_inputs(call, is_smaller, least_normal);
    return (before == 0 || result->count <= FEW) &&
           share_of(result, is_smaller, least_normal) > before;
}

static const struct {
    const char *const *op_types; /* NULL for all */
    bool (*holds)(const oc_call *call);
    const char *what;
} open_outcomes[] = {
#define OPERATORS(...)                                                                             \
    (const char *const[]) {                                                                        \
        __VA_ARGS__, NULL                                                                          \
    }
    {OPERATORS("Cast", "CastLike"), casts_out_of_range,
     "a float that its integer type cannot hold"},
    {OPERATORS("Cast", "CastLike"), spells_floats, "the spelling of a float"},
    {OPERATORS("ArgMax", "ArgMin", "Clip", "DynamicQuantizeLinear", "GlobalMaxPool", "HardSigmoid",
               "Hardmax", "Max", "MaxPool", "Min", "NonMaxSuppression", "QuantizeLinear",
               "ReduceMax", "ReduceMin", "Shrink", "Sign", "ThresholdedRelu", "TopK", "Unique"),
     has_nan, "the place of NaN in an order"},
    {OPERATORS("GlobalAveragePool", "GlobalMaxPool", "ReduceMax", "ReduceMean", "ReduceMin"),
     reduces_nothing, "an empty reduction"},
    {OPERATORS("Reshape"), infers_size_from_nothing, "a size of -1 beside one of 0"},
    {OPERATORS("QLinearConv", "QLinearMatMul", "QuantizeLinear"), has_scale_of_zero,
     "a scale of 0"},
    {OPERATORS("Div", "Mod"), divides_integers_by_zero, "an integer over 0"},
    {OPERATORS("BitShift"), shifts_out_all_bits, "a shift by the whole width"},
    {OPERATORS("Pow"), may_not_be_whole_power, "a power that its integer type cannot hold"},
    {OPERATORS("Cast", "CastLike"), casts_fraction_to_few_bits, "rounding to 4 bits or fewer"},
    {OPERATORS("Cast", "CastLike"), reads_other_than_digits, "such a string as an integer"},
    {OPERATORS("ReduceL1", "ReduceMean", "ReduceProd", "ReduceSum"), may_overflow_integers,
     "integers that may overflow"},
    {OPERATORS("NonZero"), reads_scalar, "the indices of a scalar"},
    {OPERATORS("StringSplit"), splits_at_white_space, "what white space is"},
    {NULL, has_post_transform, "when a post_transform applies"},
    {NULL, pads_in_dispute, "this auto_pad"},
    {OPERATORS("TopK"), is_unsorted, "the order of an unsorted result"},
    {OPERATORS("Div", "Exp", "Mul", "Pow", "Reciprocal", "ReduceProd"), underflows_16_bits,
     "an underflow in 16 bits"},
    {NULL, overflows_16_bits, "an overflow in 16 bits"},
#undef OPERATORS
};

bool oc_expect_settled_outcome(oc_call *call) {
    for (size_t i = 0; oc_has_output(call, 0) && i < OC_COUNT(open_outcomes); i++)
        if (is_listed(call->node, open_outcomes[i].op_types) && open_outcomes[i].holds(call))
            return oc_call_unsupported(call, "runtimes differ on %s", open_outcomes[i].what);
    return true;
}
