/* The work of a node, estimated from its shapes before its kernel runs. What a kernel writes is
 * paid for as it allocates, and a kernel whose work depends on its data spends that itself. */
#include "ir/attribute.h"
#include "ops/call.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS_PER_NODE = 512, STEPS_PER_OPERAND = 64, STEPS_PER_AXIS = 8, STEPS_PER_SETTING = 16 };
enum { STEPS_PER_COMPARISON = 8, BYTES_PER_COMPARED_STEP = 8 };

typedef struct estimate {
    const char *op_type;
    double (*steps)(const oc_call *call, const struct estimate *self);
    size_t input;    /* the one that holds the weights */
    bool is_integer; /* but multiplied as doubles */
} estimate;

static double count_of(const oc_call *call, size_t input) {
    return oc_input(call, input) ? (double)oc_input(call, input)->count : 0;
}

/* A negative axis counts from the end, and one that is not there has the size 1. */
static double size_of(const oc_call *call, size_t input, int64_t axis) {
    const oc_tensor *tensor = oc_input(call, input);
    if (!tensor || axis >= tensor->rank || axis < -tensor->rank)
        return 1;
    return (double)oc_max(tensor->dims[axis < 0 ? axis + tensor->rank : axis], 1);
}

static double result_count(const oc_call *call) {
    return oc_has_output(call, 0) ? fmax((double)oc_type_element_count(call->outputs[0].type), 0)
                                  : count_of(call, 0);
}

static double product_step(const oc_call *call, const estimate *self) {
    return self->is_integer || oc_dtype_is_float(oc_input_dtype(call, 0)) ? OC_BLAS_STEP : 1;
}

static double matrix_product(const oc_call *call, const estimate *self) {
    double inner = size_of(call, 0, oc_call_int(call, "transA", 0) ? 0 : -1);
    return result_count(call) * inner * product_step(call, self);
}

/* Each tap is also copied or visited once for each group, however few filters share it. */
static double convolution(const oc_call *call, const estimate *self) {
    double filters = size_of(call, self->input, 0);
    double groups = fmax((double)oc_call_int(call, "group", 1), 1);
    double products = result_count(call) * count_of(call, self->input) / filters;
    return products * (OC_BLAS_STEP + fmin(groups / filters, 1) / 2);
}

static double transposed_convolution(const oc_call *call, const estimate *self) {
    double channels = size_of(call, self->input, 0);
    double groups = fmax((double)oc_call_int(call, "group", 1), 1);
    return count_of(call, 0) * count_of(call, self->input) / channels *
           (OC_BLAS_STEP + groups / channels);
}

static double filtering(const oc_call *call, const estimate *self) {
    return count_of(call, 0) * size_of(call, self->input, -1);
}

/* The axes are pooled one after another, and taps in the padding are not visited. */
static double pooling(const oc_call *call, const estimate *self) {
    const oc_attr *window = oc_call_attr(call, "kernel_shape");
    const oc_type *y = call->outputs[0].type;
    double places = size_of(call, self->input, 0) * size_of(call, self->input, 1);
    double taps = 0;
    for (int64_t axis = 2; y && oc_attr_ints(window) && axis < y->rank; axis++) {
        double image = size_of(call, self->input, axis);
        int64_t grid = 0;
        places *= oc_dim_is_number(y->dims[axis], &grid) ? fmax((double)grid, image) : image;
        taps += fmin((double)oc_attr_ints(window)[axis - 2], image);
    }
    return places * taps;
}

static double square_pooling(const oc_call *call, const estimate *self) {
    (void)self;
    return result_count(call) * pow((double)oc_call_int(call, "kernel", 1), 2);
}

static double channel_window(const oc_call *call, const estimate *self) {
    double width = fmin((double)oc_call_int(call, "size", 1), size_of(call, self->input, 1));
    return count_of(call, 0) * fmax(width, 1);
}

/* Every step of every sequence meets both matrices. */
static double recurrence(const oc_call *call, const estimate *self) {
    double weights = count_of(call, self->input) + count_of(call, self->input + 1);
    return size_of(call, 0, 0) * size_of(call, 0, 1) * (weights / 8 + STEPS_PER_NODE);
}

static double attention(const oc_call *call, const estimate *self) {
    enum { PAST_KEY = 4, STEPS_PER_SCORE = 4 };
    double keys = size_of(call, self->input, -2) + size_of(call, PAST_KEY, -2);
    double heads = fmax((double)oc_call_int(call, "q_num_heads", 1), 1);
    double queries = size_of(call, 0, 0) * size_of(call, 0, 1) *
                     (oc_input_rank(call, 0) == 3 ? heads : size_of(call, 0, 2));
    return keys *
           ((count_of(call, 0) + result_count(call)) * OC_BLAS_STEP + queries * STEPS_PER_SCORE);
}

/* Each element of the result reads a row of its head's state. */
static double linear_attention(const oc_call *call, const estimate *self) {
    double heads = fmax((double)oc_call_int(call, "q_num_heads", 1), 1);
    return result_count(call) * size_of(call, self->input, -1) / heads;
}

static double elimination(const oc_call *call, const estimate *self) {
    return count_of(call, 0) * size_of(call, self->input, -1) / 3;
}

static double sorting(const oc_call *call, const estimate *self) {
    double count = count_of(call, self->input);
    return count * log2(count + 2) * STEPS_PER_COMPARISON;
}

static double spectrum(const oc_call *call, const estimate *self) {
    double count = fmax(result_count(call), count_of(call, self->input));
    return count * log2(count + 2);
}

static double interpolation(const oc_call *call, const estimate *self) {
    bool is_cubic = strstr(oc_call_string(call, "mode", ""), "cubic");
    return result_count(call) * pow(is_cubic ? 4 : 2, (double)oc_input_rank(call, self->input) - 2);
}

static double setting_count(const oc_call *call) {
    double count = 0;
    for (size_t i = 0; i < call->node->attrs.count; i++) {
        const oc_attr *attr = call->node->attrs.items[i];
        count += (double)oc_attr_count(attr->reference ? oc_call_attr(call, attr->name) : attr);
    }
    return count;
}

/* A model that is held in attributes, all of which meet each row. */
static double scoring(const oc_call *call, const estimate *self) {
    return count_of(call, 0) / size_of(call, self->input, -1) * setting_count(call);
}

/* It does not go through its inputs. */
static double nothing(const oc_call *call, const estimate *self) {
    (void)call, (void)self;
    return 0;
}

/* Sorted by name. */
static const estimate estimates[] = {
    {"ArrayFeatureExtractor", nothing},
    {"Attention", attention, 1},
    {"AveragePool", pooling},
    {"CausalConvWithState", filtering, 1},
    {"Conv", convolution, 1},
    {"ConvInteger", convolution, 1},
    {"ConvTranspose", transposed_convolution, 1},
    {"DFT", spectrum},
    {"DeformConv", convolution, 1},
    {"Det", elimination},
    {"GRU", recurrence, 1},
    {"Gemm", matrix_product},
    {"GridSample", interpolation},
    {"GroupedMatMul", matrix_product},
    {"LRN", channel_window},
    {"LSTM", recurrence, 1},
    {"LinearAttention", linear_attention},
    {"LinearClassifier", scoring},
    {"LinearRegressor", scoring},
    {"Loop", nothing},
    {"LpPool", pooling},
    {"MatMul", matrix_product},
    {"MatMulInteger", matrix_product, .is_integer = true},
    {"MaxPool", pooling},
    {"NonMaxSuppression", sorting, 1},
    {"QLinearConv", convolution, 3},
    {"QLinearMatMul", matrix_product, .is_integer = true},
    {"QuantAvgPool2d", square_pooling},
    {"RNN", recurrence, 1},
    {"STFT", spectrum},
    {"SVMClassifier", scoring},
    {"SVMRegressor", scoring},
    {"SequenceInsert", nothing},
    {"Shape", nothing},
    {"Size", nothing},
    {"TopK", sorting},
    {"Unique", sorting},
    {"XnorPopcountMatMul", matrix_product, .is_integer = true},
};

static int compare_names(const void *name, const void *entry) {
    return strcmp(name, ((const estimate *)entry)->op_type);
}

static const estimate *find_estimate(const oc_call *call) {
    const oc_schema *schema = call->node->schema;
    /* A wrapper for another layout leaves the estimate to the operator that it calls. */
    if (!schema || (oc_same(schema->domain, OC_CHANNELS_LAST) &&
                    call->op != oc_op_find("", call->op->op_type)))
        return NULL;
    return bsearch(call->op->op_type, estimates, OC_COUNT(estimates), sizeof *estimates,
                   compare_names);
}

/* Each input is read once. Broadcasting adds to that where the inputs are many, or strings. */
static double reading(const oc_call *call) {
    enum { FEW_INPUTS = 5 };
    double results = result_count(call);
    double steps = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        const oc_tensor *x = oc_input(call, i);
        if (!x || x->count == 0)
            continue;
        double length = x->dtype == OC_STRING ? (double)oc_tensor_bytes(x) / (double)x->count : 0;
        bool is_reread = call->input_count > FEW_INPUTS || length > 0;
        steps += fmax((double)x->count, is_reread ? results : 0) *
                 (1 + length / BYTES_PER_COMPARED_STEP);
    }
    return steps;
}

static double overhead(const oc_call *call) {
    double steps = STEPS_PER_NODE + STEPS_PER_SETTING * setting_count(call) +
                   STEPS_PER_OPERAND * (double)(call->input_count + call->output_count);
    for (size_t i = 0; i < call->input_count; i++)
        steps += oc_input(call, i) ? STEPS_PER_AXIS * (double)oc_input(call, i)->rank : 0;
    return steps;
}

double oc_call_work(const oc_call *call) {
    if (call->op->flags & (OC_OP_MOVES_FIRST | OC_OP_MOVES_ALL))
        return overhead(call);
    const estimate *found = find_estimate(call);
    return overhead(call) + (found ? found->steps(call, found) : reading(call));
}
