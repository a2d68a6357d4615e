/* MoveScales: has each node that can do so work on integers, and scales its result afterwards.
 *
 *     MaxPool(i * s + b)   ->   MaxPool(i) * s + b          i * s + j * s   ->   (i + j) * s
 *
 * Each rule reads its operands as integers times a scale plus a bias, however they came to be so.
 * So forks, joins and the order of the nodes need no rules of their own. */
#include "onnxclean/window.h"
#include "ties.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ELEMENTS = 1 << 24 };

/* False also where all of them are plain integers, and there is nothing to move. */
static bool read_operands(oc_rewriter *rewriter, const oc_node *node, size_t count,
                          oc_scaled *operands) {
    bool is_scaled = false;
    for (size_t i = 0; i < count; i++) {
        oc_value *input = oc_node_input(node, i);
        if (oc_value_constant(input) || !oc_read_scaled(rewriter, input, &operands[i]))
            return false;
        /* A value that can only be 0 holds integers at any scale. */
        is_scaled |= !oc_holds_integers(input) ||
                     operands[i].channels->scale != rint(operands[i].channels->scale);
    }
    return is_scaled;
}

static oc_node *emit_on_integers(oc_rewriter *rewriter, const oc_node *node, size_t count,
                                 const oc_scaled *operands) {
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < count; i++)
        inputs[i] = operands[i].integers;
    oc_node *copy = oc_emit_like(rewriter, node, inputs, oc_node_output_count(node));
    oc_result(rewriter, copy);
    OC_FOR_OUTPUTS(output, copy)
        oc_as_integers(output);
    return copy;
}

static bool replace_with_copy(oc_rewriter *rewriter, oc_node *node, oc_scaled data) {
    data.integers = oc_node_output(emit_on_integers(rewriter, node, 1, &data), 0);
    return oc_replace_with_scaled(rewriter, oc_node_output(node, 0), &data);
}

/* A sum or a product of two rounds the same in every runtime, so the new one may differ from it
 * only where no quantizer shows that. `read` has the integers as they were before any change. */
static bool replace_joint(oc_rewriter *rewriter, oc_node *node, oc_value *const *read,
                          const oc_scaled *operands, oc_scaled joint) {
    oc_value *value = oc_node_output(node, 0);
    joint.integers = oc_node_output(emit_on_integers(rewriter, node, 2, operands), 0);
    oc_value *other = oc_emit_scaled(rewriter, &joint);
    bool is_shown_harmless = (oc_details_read(rewriter, value) & OC_LAST_BITS) &&
                             oc_steps_agree(rewriter, read, &joint, value, other);
    return oc_may_round(rewriter, value, is_shown_harmless ? OC_SIGN_OF_ZERO : OC_LAST_BITS) &&
           oc_replace(rewriter, value, other);
}

/* Under a negative scale the largest value has the smallest integer, so the sign goes first. */
static bool past_maximum(oc_rewriter *rewriter, oc_node *node) {
    oc_scaled data;
    oc_ints axes;
    if (oc_is_reduction(node) &&
        !(oc_read_reduced_axes(rewriter, node, &axes) && axes.count > 0 && axes.items[0] > 1))
        return false;
    if (oc_node_output_count(node) > 1 || !read_operands(rewriter, node, 1, &data) || data.axis > 1)
        return false;
    double *signs = oc_scratch(rewriter, (size_t)data.count, sizeof *signs);
    for (int64_t c = 0; c < data.count; c++) {
        if (data.channels[c].scale == 0)
            return false;
        signs[c] = copysign(1, data.channels[c].scale);
    }
    oc_multiply_in(rewriter, &data, signs);
    return replace_with_copy(rewriter, node, data);
}

/* The scaling of a result of two operands, to be filled in. False if they vary along two axes. */
static bool begin_joint(oc_rewriter *rewriter, const oc_node *node, const oc_scaled *pair,
                        oc_scaled *joint) {
    const oc_scaled *wider = &pair[pair[1].count > 1];
    *joint = oc_new_scaled(rewriter, NULL, wider->axis, wider->count);
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    for (size_t i = 0; i < 2; i++)
        if (pair[i].count > 1 &&
            (pair[i].axis != joint->axis || oc_value_rank(pair[i].integers) != rank))
            return false;
    return true;
}

/* Brings an operand to the joint scale, if its own is a small multiple of that. */
static bool rescale(oc_rewriter *rewriter, oc_scaled *operand, const oc_scaled *joint) {
    const double most = 1 << 12;
    double *factors = oc_scratch(rewriter, (size_t)joint->count, sizeof *factors);
    for (int64_t c = 0; c < joint->count; c++) {
        factors[c] = oc_scaling_at(operand, c).scale / joint->channels[c].scale;
        if (factors[c] != rint(factors[c]) || factors[c] == 0 || !(fabs(factors[c]) <= most) ||
            (operand->count == 1 && factors[c] != factors[0]))
            return false;
    }
    oc_multiply_in(rewriter, operand, factors);
    return true;
}

static bool past_sum(oc_rewriter *rewriter, oc_node *node) {
    oc_scaled terms[2], sum;
    if (!read_operands(rewriter, node, 2, terms) || !begin_joint(rewriter, node, terms, &sum))
        return false;
    oc_value *read[] = {terms[0].integers, terms[1].integers};
    for (int64_t c = 0; c < sum.count; c++) {
        double a = oc_scaling_at(&terms[0], c).scale, b = oc_scaling_at(&terms[1], c).scale;
        sum.channels[c].scale = fabs(a) <= fabs(b) ? a : b;
    }
    if (!rescale(rewriter, &terms[0], &sum) || !rescale(rewriter, &terms[1], &sum))
        return oc_decline(rewriter, "its operands have different scales");
    double sign = oc_node_is(node, "Sub") ? -1 : 1;
    for (int64_t c = 0; c < sum.count; c++) {
        oc_scaling a = oc_scaling_at(&terms[0], c), b = oc_scaling_at(&terms[1], c);
        sum.channels[c].offset = a.offset + sign * b.offset;
        sum.channels[c].bias = a.bias + sign * b.bias;
    }
    return replace_joint(rewriter, node, read, terms, sum);
}

/* A Mul or a MatMul of two operands that both vary. */
static bool past_product(oc_rewriter *rewriter, oc_node *node) {
    oc_scaled factors[2], product;
    if (!read_operands(rewriter, node, 2, factors))
        return false;
    oc_value *read[] = {factors[0].integers, factors[1].integers};
    if (!oc_add_in_offsets(rewriter, &factors[0]) || !oc_add_in_offsets(rewriter, &factors[1]))
        return oc_decline(rewriter, "a factor has a bias");
    int64_t last = oc_value_rank(oc_node_output(node, 0)) - 1;
    bool sums_scales =
        oc_node_is(node, "MatMul") && ((factors[0].count > 1 && factors[0].axis == last) ||
                                       (factors[1].count > 1 && factors[1].axis == last - 1));
    if (sums_scales || !begin_joint(rewriter, node, factors, &product))
        return oc_decline(rewriter, "the scales of its factors vary along axes that do not fit");
    for (int64_t c = 0; c < product.count; c++)
        product.channels[c].scale =
            oc_scaling_at(&factors[0], c).scale * oc_scaling_at(&factors[1], c).scale;
    return replace_joint(rewriter, node, read, factors, product);
}

/* A tensor of the operand's shape that holds the number of each element's scaling. */
static oc_tensor *new_numbers(oc_rewriter *rewriter, const oc_scaled *operand, int64_t first) {
    int64_t rank = oc_value_rank(operand->integers), count = 1, run = 1;
    int64_t *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    for (int64_t axis = 0; axis < rank; axis++) {
        dims[axis] = oc_axis_size(operand->integers, axis);
        dims[axis] = axis == 0 && dims[axis] < 0 ? 1 : dims[axis]; /* one of a batch will do */
        if (dims[axis] < 1 || dims[axis] > MOST_ELEMENTS / count)
            return NULL;
        count *= dims[axis];
        run *= axis > operand->axis ? dims[axis] : 1;
    }
    float *numbers = malloc((size_t)count * sizeof *numbers);
    for (int64_t i = 0; numbers && i < count; i++)
        numbers[i] = (float)(first + i / run % operand->count);
    oc_tensor *tensor =
        numbers ? oc_tensor_new(OC_FLOAT, rank, dims, numbers, &(oc_error){0}) : NULL;
    free(numbers);
    return tensor;
}

/* False unless the numbers vary along one axis alone, which is not the batch. */
static bool read_numbers(oc_rewriter *rewriter, const oc_tensor *tensor, const oc_scaling *scalings,
                         oc_scaled *result) {
    const float *numbers = oc_tensor_data(tensor);
    int64_t count = oc_tensor_count(tensor), run = 1;
    for (int64_t axis = oc_tensor_rank(tensor) - 1; count > 0 && axis > 0; axis--) {
        int64_t size = oc_tensor_dims(tensor)[axis], i = 0;
        while (i < count && numbers[i] == numbers[i / run % size * run])
            i++;
        if (i == count) {
            *result = oc_new_scaled(rewriter, NULL, axis, size);
            for (int64_t c = 0; c < size; c++)
                result->channels[c] = scalings[(size_t)numbers[c * run]];
            return true;
        }
        run *= size;
    }
    return false;
}

/* Has the node itself show where the channels go, by moving their numbers. */
static bool follow_channels(oc_rewriter *rewriter, const oc_node *node, size_t count,
                            const oc_scaled *operands, oc_scaled *results) {
    size_t input_count = oc_node_input_count(node), output_count = oc_node_output_count(node),
           total = 0;
    for (size_t i = 0; i < count; i++)
        total += (size_t)operands[i].count;
    oc_scaling *scalings = oc_scratch(rewriter, total, sizeof *scalings);
    oc_tensor **tensors = oc_scratch(rewriter, input_count + output_count, sizeof(oc_tensor *));
    bool ok = oc_value_rank(operands->integers) > 0;
    for (size_t i = 0, first = 0; ok && i < count; first += (size_t)operands[i++].count) {
        memcpy(scalings + first, operands[i].channels,
               (size_t)operands[i].count * sizeof *scalings);
        ok = (tensors[i] = new_numbers(rewriter, &operands[i], (int64_t)first)) != NULL;
    }
    ok = ok && oc_run_on(rewriter, node, (const oc_tensor *const *)tensors, tensors + input_count);
    for (size_t i = 0; ok && i < output_count; i++)
        ok = read_numbers(rewriter, tensors[input_count + i], scalings, &results[i]) &&
             results[i].count == oc_axis_size(oc_node_output(node, i), results[i].axis);
    for (size_t i = 0; i < input_count + output_count; i++)
        oc_tensor_release(tensors[i]);
    return ok;
}

static bool share_one_scaling(size_t count, const oc_scaled *operands) {
    for (size_t i = 0; i < count; i++) {
        oc_scaling pair[] = {*operands->channels, *operands[i].channels};
        oc_scaled both = {.count = 2, .channels = pair};
        oc_compact_scaled(&both);
        if (operands[i].count > 1 || both.count > 1)
            return false;
    }
    return true;
}

static bool past_copy(oc_rewriter *rewriter, oc_node *node) {
    size_t count = oc_node_is(node, "Concat") ? oc_node_input_count(node) : 1;
    size_t output_count = oc_node_output_count(node);
    if (!oc_only_copies(node) || !oc_node_version(node))
        return false;
    oc_scaled *operands = oc_scratch(rewriter, count + output_count, sizeof *operands);
    oc_scaled *results = operands + count;
    for (size_t i = 0; i < output_count; i++)
        if (!oc_node_output(node, i) || oc_value_dtype(oc_node_output(node, i)) != OC_FLOAT)
            return false;
    if (!read_operands(rewriter, node, count, operands))
        return false;
    bool is_uniform = share_one_scaling(count, operands);
    if (!is_uniform && !follow_channels(rewriter, node, count, operands, results))
        return oc_decline(rewriter, "its scales would vary along more than one fixed axis");
    const oc_node *copy = emit_on_integers(rewriter, node, count, operands);
    unsigned changes = 0;
    for (size_t i = 0; i < count; i++)
        changes |= operands[i].is_exact ? 0 : OC_LAST_BITS;
    for (size_t i = 0; i < output_count; i++)
        if (!oc_may_round(rewriter, oc_node_output(node, i), changes))
            return false;
    for (size_t i = 0; i < output_count; i++) {
        results[i] = is_uniform ? *operands : results[i];
        results[i].integers = oc_node_output(copy, i);
        oc_compact_scaled(&results[i]);
        if (!oc_replace(rewriter, oc_node_output(node, i), oc_emit_scaled(rewriter, &results[i])))
            return false;
    }
    return true;
}

static bool past_padding(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *filler = oc_node_input(node, 2);
    oc_scaled data;
    if (!read_operands(rewriter, node, 1, &data) || (filler && !oc_is_all(filler, 0)) ||
        oc_node_float(node, "value", 0) != 0)
        return false;
    oc_axis_map map;
    bool keeps_channels = data.count == 1 || (oc_map_axes(rewriter, node, &map) &&
                                              !map.inputs[0].links[data.axis].is_mixed);
    return keeps_channels && oc_add_in_offsets(rewriter, &data) &&
           replace_with_copy(rewriter, node, data);
}

static void run(oc_rewriter *rewriter) {
    static const oc_rule rules[] = {
        OC_RULE("Add", past_sum),
        OC_RULE("Sub", past_sum),
        OC_RULE("Mul", past_product),
        OC_RULE("MatMul", past_product),
        OC_RULE("MaxPool", past_maximum),
        OC_RULE("GlobalMaxPool", past_maximum),
        OC_RULE("ReduceMax", past_maximum),
        OC_RULE("Pad", past_padding),
        {"AveragePool", oc_scale_past_average, "past_average"},
        {"GlobalAveragePool", oc_scale_past_average, "past_average"},
        {"ReduceMean", oc_scale_past_average, "past_average"},
        {"*", oc_scale_past_layer, "past_layer"},
        OC_RULE("*", past_copy),
        {0},
    };
    oc_apply_evaluating_rules(rewriter, rules);
}

const oc_pass oc_move_scales = {
    OC_ABI,
    "MoveScales",
    "Have layers, pools, sums and data movement work on integers, and scale their results",
    (const oc_option[]){
        {"settle_ties", OC_OPTION_BOOL, "false",
         "also take an average that often lies on a quantizer's step, though that changes results"},
        {0},
    },
    .run = run,
};
