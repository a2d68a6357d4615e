#include "product.h"

#include <math.h>

bool oc_is_fusable(const oc_value *value) {
    return oc_value_dtype(value) == OC_FLOAT || oc_value_dtype(value) == OC_FLOAT16;
}

bool oc_is_near(double found, double wanted, const oc_value *value) {
    double tolerance = oc_value_dtype(value) == OC_FLOAT16 ? 0x1p-10 : 0x1p-22;
    return fabs(found - wanted) <= tolerance * fabs(wanted);
}

/* The other operand, if one is a single number that broadcasts nothing. */
static oc_value *beside_number(const oc_node *node, bool commutes, double *number) {
    int side = oc_constant_operand(node);
    if (side < 0 || (side == 0 && !commutes))
        return NULL;
    const oc_value *constant = oc_node_input(node, (size_t)side);
    oc_value *other = oc_node_input(node, (size_t)(1 - side));
    return oc_is_uniform(constant, number) && oc_broadcasts_into(constant, other) ? other : NULL;
}

static bool add_factor(oc_product *product, oc_value *factor) {
    if (product->count == OC_MOST_FACTORS)
        return false;
    product->factors[product->count++] = factor;
    return true;
}

/* `stop` is a value that counts as one factor, whatever it is made of. */
static bool collect(oc_product *product, oc_value *value, const oc_value *stop, int depth) {
    enum { DEEPEST = 6 };
    if (value == stop || depth > DEEPEST || (depth > 0 && !oc_only_reader(value)))
        return add_factor(product, value);
    double number = 0;
    const oc_node *times = oc_made_by(value, "Mul");
    oc_value *scaled = beside_number(times ? times : oc_made_by(value, "Div"), times, &number);
    if (scaled) {
        product->coefficient *= times ? number : 1 / number;
        return collect(product, scaled, stop, depth + 1);
    }
    if (times && oc_node_attr_count(times) == 0)
        return collect(product, oc_node_input(times, 0), stop, depth + 1) &&
               collect(product, oc_node_input(times, 1), stop, depth + 1);
    oc_value *base = beside_number(oc_made_by(value, "Pow"), false, &number);
    if (!base || (number != 2 && number != 3))
        return add_factor(product, value);
    bool fits = true;
    for (int i = 0; i < (int)number; i++)
        fits = fits && add_factor(product, base);
    return fits;
}

oc_product oc_read_product(oc_value *value) {
    oc_product product = {1};
    return collect(&product, value, NULL, 0) ? product : (oc_product){0};
}

bool oc_is_multiple(oc_value *value, double coefficient, const oc_value *base, size_t power) {
    oc_product product = {1};
    bool matches = collect(&product, value, base, 1) && product.count == power &&
                   oc_is_near(product.coefficient, coefficient, base);
    for (size_t i = 0; matches && i < power; i++)
        matches = product.factors[i] == base;
    return matches;
}

oc_value *oc_less_constant(const oc_value *value, double addend) {
    double number = 0;
    oc_value *other = beside_number(oc_made_only_for(value, "Add"), true, &number);
    return other && number == addend ? other : NULL;
}
