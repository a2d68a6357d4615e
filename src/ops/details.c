/* What a node's constants add to the details of a float that it reads or forgets. */
#include "ops/row.h"

#include <math.h>

static const double large = 64;

/* Whether it is a constant of floats that are all from `least` to `most` in size. */
static bool has_sizes_within(const oc_value *value, double least, double most) {
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    bool is_within = tensor && oc_dtype_is_float(tensor->dtype) && !oc_value_is_sparse(value);
    for (int64_t i = 0; is_within && i < tensor->count; i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        is_within = size >= least && size <= most;
    }
    return is_within;
}

/* Of a large weight, the first elements stand for all. */
static bool has_size_from(const oc_value *value, double least) {
    enum { MOST_READ = 1024 };
    const oc_tensor *tensor = value && !oc_value_is_sparse(value) ? oc_value_constant(value) : NULL;
    for (int64_t i = 0; tensor && i < tensor->count && i < MOST_READ; i++)
        if (oc_dtype_is_float(tensor->dtype) && fabs(oc_tensor_real(tensor, i)) >= least)
            return true;
    return false;
}

static void read_of_all(oc_details *details, unsigned read) {
    details->reads[0] |= read;
    details->reads[1] |= read;
}

void oc_weigh_terms(const oc_node *node, oc_details *details) {
    for (size_t i = 0; i < 2; i++)
        if (has_sizes_within(oc_node_input(node, i), 0x1p-4, INFINITY))
            details->forgets |= OC_NEAR_ZERO;
        else if (has_sizes_within(oc_node_input(node, i), 0x1p-149, INFINITY))
            details->forgets |= OC_SIGN_OF_ZERO;
}

void oc_weigh_factors(const oc_node *node, oc_details *details) {
    if (has_size_from(oc_node_input(node, 0), large) ||
        has_size_from(oc_node_input(node, 1), large))
        read_of_all(details, OC_TINY_VALUES);
}

void oc_weigh_divisor(const oc_node *node, oc_details *details) {
    if (has_sizes_within(oc_node_input(node, 1), 0, 1 / large))
        read_of_all(details, OC_TINY_VALUES);
}

void oc_weigh_exponent(const oc_node *node, oc_details *details) {
    const oc_tensor *exponent = oc_value_constant(oc_node_input(node, 1));
    double power = exponent && exponent->count == 1 ? oc_tensor_real(exponent, 0) : -1;
    if (power < 0 || power != floor(power))
        read_of_all(details, OC_AT_POLE);
}
