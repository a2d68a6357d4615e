#include "onnxclean/quantizer.h"

#include <math.h>

enum { MOST_BITS = 32 };

bool oc_is_int_quant(const oc_node *node) {
    return (oc_node_is_in(node, OC_QONNX, "Quant") || oc_node_is_in(node, OC_QONNX, "IntQuant")) &&
           oc_is_editable(node);
}

bool oc_is_plain_scale(const oc_value *value) {
    const oc_tensor *scale = oc_value_constant(value);
    if (!scale || oc_tensor_dtype(scale) != OC_FLOAT)
        return false;
    oc_extremes all = oc_tensor_extremes(scale);
    return !all.may_be_nan && all.low > 0 && isfinite(all.high);
}

bool oc_read_code_format(const oc_node *quant, oc_code_format *format) {
    double bits = 0;
    if (!oc_is_int_quant(quant) || !oc_is_uniform(oc_node_input(quant, OC_QUANT_BITS), &bits) ||
        bits != floor(bits) || bits < 1 || bits > MOST_BITS)
        return false;
    *format = (oc_code_format){(int)bits, oc_node_int(quant, "signed", 1) != 0,
                               oc_node_int(quant, "narrow", 0) != 0};
    return true;
}

oc_code_range oc_code_range_of(oc_code_format grid) {
    double span = ldexp(1, grid.bits - grid.is_signed);
    return grid.is_signed ? (oc_code_range){grid.is_narrow - span, span - 1}
                          : (oc_code_range){0, span - 1 - grid.is_narrow};
}

oc_code_range oc_dtype_range(oc_dtype integer_type) {
    return oc_code_range_of(
        (oc_code_format){oc_dtype_bits(integer_type), oc_dtype_is_signed(integer_type)});
}

bool oc_find_code_format(oc_code_range range, oc_code_format *grid) {
    bool is_signed = range.lowest < 0;
    for (int bits = is_signed ? 2 : 1; bits <= MOST_BITS; bits++)
        for (int is_narrow = 0; is_narrow <= 1; is_narrow++) {
            *grid = (oc_code_format){bits, is_signed, is_narrow};
            oc_code_range own = oc_code_range_of(*grid);
            if (own.lowest == range.lowest && own.highest == range.highest)
                return true;
        }
    return false;
}
