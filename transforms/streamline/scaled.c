#include "scaled.h"
#include "onnxclean/window.h"

#include <math.h>
#include <string.h>

enum { LONGEST_CHAIN = 32 };

bool oc_holds_integers(const oc_value *value) {
    return oc_value_dtype(value) == OC_FLOAT && oc_datatype_is_integer(oc_value_datatype(value));
}

oc_value *oc_as_integers(oc_value *value) {
    oc_value_set_datatype(value, oc_datatype_integer(OC_UNKNOWN_WIDTH, true));
    return value;
}

static bool varies_only_along(const oc_value *constant, const oc_input_axes *axes, int64_t *axis) {
    for (int64_t i = 0; i < oc_value_rank(constant); i++) {
        int64_t to = axes->links[i].to;
        if (to == OC_NO_AXIS || oc_axis_size(constant, i) == 1)
            continue;
        if (to == 0 || (*axis != OC_NO_AXIS && *axis != to))
            return false;
        *axis = to;
    }
    return true;
}

oc_value *oc_only_variable(oc_rewriter *rewriter, const oc_node *node, int64_t *axis) {
    oc_axis_map map;
    if (!oc_is_editable(node) || oc_node_class(node) == OC_UNCLASSIFIED ||
        oc_node_class(node) > OC_POINTWISE || oc_node_output_count(node) != 1 ||
        !oc_node_is_deterministic(node) || !oc_map_axes(rewriter, node, &map))
        return NULL;
    oc_value *variable = NULL;
    int64_t found = *axis;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *input = oc_node_input(node, i);
        if (!input || oc_value_constant(input)) {
            if (input && !varies_only_along(input, &map.inputs[i], &found))
                return NULL;
            continue;
        }
        if (variable || oc_value_dtype(input) != OC_FLOAT ||
            !oc_same_shape(input, oc_node_output(node, 0)))
            return NULL;
        variable = input;
        for (int64_t j = 0; j < map.result_rank; j++)
            if (map.inputs[i].links[j].is_mixed)
                return NULL;
    }
    *axis = variable ? found : *axis;
    return variable;
}

oc_scaled oc_new_scaled(oc_rewriter *rewriter, oc_value *integers, int64_t axis, int64_t count) {
    oc_scaled scaled = {integers, axis, count,
                        oc_scratch(rewriter, (size_t)count, sizeof(oc_scaling))};
    for (int64_t c = 0; c < count; c++)
        scaled.channels[c].scale = 1;
    return scaled;
}

void oc_compact_scaled(oc_scaled *scaled) {
    const oc_scaling *first = scaled->channels;
    for (const oc_scaling *other = first; other < first + scaled->count; other++)
        if (other->offset != first->offset || other->scale != first->scale ||
            other->bias != first->bias)
            return;
    scaled->axis = OC_NO_AXIS;
    scaled->count = 1;
}

static bool is_whole(double number) {
    return number == rint(number) && fabs(number) < 0x1p24;
}

static bool compose(oc_rewriter *rewriter, const oc_node *node, oc_scaled *scaled) {
    oc_affine affine;
    if (!oc_read_affine(rewriter, node, scaled->axis, &affine))
        return false;
    bool adds_integers = !affine.scales;
    for (int64_t c = 0; c < scaled->count; c++)
        adds_integers &= scaled->channels[c].scale == 1 && scaled->channels[c].bias == 0 &&
                         is_whole(affine.shift[c]);
    bool rounds_once = oc_node_input_count(node) == 2 && !oc_node_is(node, "Div");
    for (int64_t c = 0; c < scaled->count; c++) {
        oc_scaling *s = &scaled->channels[c];
        scaled->is_exact &= rounds_once && s->bias == 0 && (!affine.scales || s->scale == 1);
        *s = adds_integers ? (oc_scaling){s->offset + affine.shift[c], 1}
                           : (oc_scaling){s->offset, s->scale * affine.scale[c],
                                          s->bias * affine.scale[c] + affine.shift[c]};
    }
    return true;
}

bool oc_read_scaled(oc_rewriter *rewriter, oc_value *value, oc_scaled *scaled) {
    const oc_node *chain[LONGEST_CHAIN];
    oc_value *integers = NULL;
    int64_t axis = OC_NO_AXIS, own_axis = OC_NO_AXIS;
    size_t length = 0;
    for (size_t above = 0; value; above++) {
        if (oc_holds_integers(value)) {
            integers = value;
            length = above;
            own_axis = axis;
        }
        const oc_node *node = oc_value_producer(value);
        if (above == LONGEST_CHAIN || !oc_is_open(node) || !oc_affine_input(node))
            break;
        chain[above] = node;
        value = oc_only_variable(rewriter, node, &axis);
    }
    int64_t count = own_axis == OC_NO_AXIS ? 1 : oc_axis_size(integers, own_axis);
    if (!integers || count < 1)
        return false;
    *scaled = oc_new_scaled(rewriter, integers, own_axis, count);
    scaled->is_exact = true;
    while (length-- > 0)
        if (!compose(rewriter, chain[length], scaled))
            return false;
    oc_compact_scaled(scaled);
    return true;
}

/* `numbers` has one for each channel. */
static oc_value *apply(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                       const oc_scaled *scaled, const double *numbers) {
    double neutral = strcmp(op_type, "Mul") == 0;
    bool is_uniform = true;
    for (int64_t c = 0; c < scaled->count; c++)
        is_uniform &= numbers[c] == numbers[0];
    if (is_uniform)
        return numbers[0] == neutral ? value
                                     : oc_apply_number(rewriter, op_type, value, numbers[0]);
    int64_t rank = oc_value_rank(value);
    int64_t *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = axis == scaled->axis ? scaled->count : 1;
    return OC_APPLY(rewriter, op_type, value,
                    oc_constant_reals(rewriter, "param", OC_FLOAT, rank, dims, numbers));
}

static oc_value *with_offsets(oc_rewriter *rewriter, const oc_scaled *scaled) {
    double *offsets = oc_scratch(rewriter, (size_t)scaled->count, sizeof *offsets);
    for (int64_t c = 0; c < scaled->count; c++)
        offsets[c] = scaled->channels[c].offset;
    oc_value *sum = apply(rewriter, "Add", scaled->integers, scaled, offsets);
    return sum == scaled->integers || !oc_holds_integers(scaled->integers) ? sum
                                                                           : oc_as_integers(sum);
}

oc_value *oc_emit_scaled(oc_rewriter *rewriter, const oc_scaled *scaled) {
    double *scales = oc_scratch(rewriter, (size_t)scaled->count, sizeof *scales);
    double *biases = oc_scratch(rewriter, (size_t)scaled->count, sizeof *biases);
    for (int64_t c = 0; c < scaled->count; c++) {
        scales[c] = scaled->channels[c].scale;
        biases[c] = scaled->channels[c].bias;
    }
    oc_value *product = apply(rewriter, "Mul", with_offsets(rewriter, scaled), scaled, scales);
    return apply(rewriter, "Add", product, scaled, biases);
}

bool oc_add_in_offsets(oc_rewriter *rewriter, oc_scaled *scaled) {
    for (int64_t c = 0; c < scaled->count; c++) {
        const oc_scaling *s = &scaled->channels[c];
        if (s->bias != 0 && !is_whole(s->bias / s->scale))
            return false;
        scaled->is_exact &= s->bias == 0;
    }
    for (oc_scaling *s = scaled->channels; s < scaled->channels + scaled->count; s++)
        *s = (oc_scaling){s->offset + (s->bias == 0 ? 0 : s->bias / s->scale), s->scale};
    scaled->integers = with_offsets(rewriter, scaled);
    for (int64_t c = 0; c < scaled->count; c++)
        scaled->channels[c].offset = 0;
    oc_compact_scaled(scaled);
    return true;
}

void oc_multiply_in(oc_rewriter *rewriter, oc_scaled *scaled, const double *factors) {
    oc_value *product = apply(rewriter, "Mul", scaled->integers, scaled, factors);
    scaled->integers = product == scaled->integers ? product : oc_as_integers(product);
    for (int64_t c = 0; c < scaled->count; c++) {
        scaled->channels[c].offset *= factors[c];
        scaled->channels[c].scale /= factors[c];
    }
}

bool oc_replace_with_scaled(oc_rewriter *rewriter, oc_value *value, oc_scaled *scaled) {
    oc_compact_scaled(scaled);
    return oc_may_round(rewriter, value, scaled->is_exact ? OC_SIGN_OF_ZERO : OC_LAST_BITS) &&
           oc_replace(rewriter, value, oc_emit_scaled(rewriter, scaled));
}

void oc_apply_evaluating_rules(oc_rewriter *rewriter, const oc_rule *rules) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_evaluator evaluator = {oc_executor_new(model), oc_model_node_ids(model)};
    oc_apply_rules(rewriter, rules, 0, &evaluator);
    oc_executor_free(evaluator.executor);
}

oc_tensor *oc_new_rows(oc_rewriter *rewriter, const oc_scaled *form, int64_t rows,
                       const float *numbers) {
    int64_t rank = oc_value_rank(form->integers);
    if (rank < 1)
        return NULL;
    int64_t *dims = oc_scratch(rewriter, (size_t)rank, sizeof *dims);
    for (int64_t axis = 0; axis < rank; axis++)
        dims[axis] = axis == 0 ? rows : axis == form->axis ? form->count : 1;
    return oc_tensor_new(OC_FLOAT, rank, dims, numbers, &(oc_error){0});
}

bool oc_run_on(oc_rewriter *rewriter, const oc_node *node, const oc_tensor *const *inputs,
               oc_tensor **outputs) {
    const oc_evaluator *evaluator = oc_rewriter_state(rewriter);
    return oc_execute_on(evaluator->executor, node, inputs, outputs);
}

oc_tensor *oc_evaluate(const oc_cases *c, const oc_value *value) {
    for (size_t i = 0; i < OC_COUNT(c->values); i++)
        if (value == c->values[i])
            return oc_tensor_retain(c->tensors[i]);
    const oc_node *node = oc_value_producer(value);
    size_t count = node ? oc_node_input_count(node) : 0;
    oc_tensor **inputs = oc_scratch(c->rewriter, count, sizeof(oc_tensor *)), *result = NULL;
    for (size_t i = 0; i < count; i++)
        if (oc_node_input(node, i) && !oc_value_constant(oc_node_input(node, i)))
            inputs[i] = oc_evaluate(c, oc_node_input(node, i));
    if (node)
        oc_run_on(c->rewriter, node, (const oc_tensor *const *)inputs, &result);
    for (size_t i = 0; i < count; i++)
        oc_tensor_release(inputs[i]);
    return result;
}

bool oc_read_layer_axes(const oc_node *node, oc_layer_axes *axes) {
    if (!oc_is_open(node) || oc_node_input_count(node) < 2 ||
        oc_value_dtype(oc_node_input(node, 0)) != OC_FLOAT)
        return false;
    int64_t rank = oc_value_rank(oc_node_input(node, 0)), groups = oc_node_int(node, "group", 1);
    if (oc_node_is(node, "MatMul"))
        *axes = (oc_layer_axes){rank - 1, rank - 1, 0, 1, 1};
    else
        *axes = oc_node_is(node, "Conv") ? (oc_layer_axes){1, 1, 1, 0, groups}
                                         : (oc_layer_axes){1, 1, 0, 1, 1};
    return rank >= 2 &&
           (oc_node_is(node, "MatMul")
                ? oc_value_rank(oc_node_input(node, 1)) == 2
                : oc_node_is(node, "Conv") || (oc_node_is(node, "ConvTranspose") && groups == 1));
}

int64_t oc_place_along(const oc_tensor *tensor, int64_t axis, int64_t index) {
    const int64_t *dims = oc_tensor_dims(tensor);
    for (int64_t inner = oc_tensor_rank(tensor) - 1; inner > axis; inner--)
        index /= dims[inner];
    return index % dims[axis];
}

bool oc_sums_padding(const oc_node *node) {
    return oc_node_is(node, "ConvTranspose") || oc_may_pad(node);
}

bool oc_sums_exactly(const oc_scaled *sums) {
    bool is_exact = true;
    for (const oc_scaling *s = sums->channels; s < sums->channels + sums->count; s++)
        is_exact &= fabs(frexp(s->scale, &(int){0})) == 0.5 && s->bias == 0;
    return is_exact;
}
