/* Whether a quantizer gets values that lie right between two of its levels, but for the rounding of
 * a scale. Floats and fixed point then choose different levels, and not rarely:
 *
 *     Quant(AveragePool(Quant(x, s)), s)      a mean of 4 levels is a tie once in 4 times */
#include "importers/condition.h"
#include "onnxclean/quantizer.h"
#include "onnxclean/window.h"

#include <math.h>

static bool is_power_of_two(double number) {
    return frexp(fabs(number), &(int){0}) == 0.5;
}

static bool read_scale(const oc_node *node, double *scale) {
    return oc_is_int_quant(node) && oc_is_uniform(oc_node_input(node, OC_QUANT_SCALE), scale);
}

/* How many values it takes the mean of: 1 if it only picks or adds them, and 0 for other nodes. */
static double count_taps(const oc_node *node) {
    static const char *const others[] = {"Add",     "Concat", "Flatten",   "LeakyRelu", "Relu",
                                         "Reshape", "Sub",    "Transpose", NULL};
    if (!oc_is_layer(node, "AveragePool") && !oc_node_is(node, "GlobalAveragePool"))
        return oc_node_is_any(node, others) || oc_is_layer(node, "MaxPool");
    const oc_value *image = oc_node_input(node, 0);
    double taps = 1;
    for (int64_t axis = 2; axis < oc_value_rank(image); axis++)
        taps *= (double)oc_list_item(node, "kernel_shape", axis - 2, oc_axis_size(image, axis));
    return taps;
}

static bool shifts(const oc_node *node) {
    double scale = 1, shift = 0;
    if (oc_is_layer(node, "BatchNormalization"))
        oc_read_normalization(node, 0, &scale, &shift);
    return shift != 0 ||
           ((oc_node_is(node, "Add") || oc_node_is(node, "Sub")) && oc_constant_operand(node) >= 0);
}

static bool read_weight_scale(const oc_node *node, double *scale) {
    return (oc_is_layer(node, "Conv") || oc_node_is(node, "MatMul")) && !oc_node_input(node, 2) &&
           read_scale(oc_weight_quantizer(oc_node_input(node, 1)), scale);
}

bool oc_rounds_ties(oc_subject subject) {
    const double noise = 1e-6, rarest = 256;
    double scale = 0;
    if (!read_scale(subject.node, &scale))
        return false;
    double parts = scale; /* in the end, how many steps of the data make one of the quantizer */
    bool is_exact = is_power_of_two(scale), is_shifted = false;
    const oc_node *node = oc_value_producer(oc_node_input(subject.node, OC_QUANT_DATA));
    while (node && !read_scale(node, &scale)) {
        double factor = 1, taps = 1;
        const oc_value *data = oc_read_first_factor(node, &factor);
        /* A shift behind a layer is a bias, and off the grid. Elsewhere it is a zero point. */
        if (!data && (is_shifted || !read_weight_scale(node, &factor)))
            taps = count_taps(node);
        if (taps < 1)
            return false;
        parts *= taps / fabs(factor);
        is_exact &= is_power_of_two(factor);
        is_shifted |= shifts(node);
        node = oc_value_producer(data ? data : oc_node_input(node, 0));
    }
    if (!node || (is_exact && is_power_of_two(scale)))
        return false;
    /* ROUND jumps halfway between two levels, and FLOOR at each level. */
    parts /= oc_says(subject.node, "rounding_mode", "FLOOR") ? scale : 2 * scale;
    return parts > 0.75 && parts < rarest && fabs(parts - rint(parts)) < noise * parts;
}
