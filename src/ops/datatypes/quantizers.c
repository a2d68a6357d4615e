/* The datatypes that quantizers give, which depend on their parameters alone. */
#include "ops/datatypes/typing.h"

#include <math.h>

oc_typing oc_typing_of(oc_datatype type) {
    oc_typing typing = {type.kind ? type : (oc_datatype){OC_DATATYPE_FLOAT, 32}};
    oc_datatype_bounds(type, &typing.lowest, &typing.highest);
    return typing;
}

oc_typing oc_untyped(void) {
    return oc_typing_of((oc_datatype){0});
}

oc_typing oc_typing_measured(oc_datatype type, const oc_tensor *tensor) {
    oc_typing typing = {type};
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++) {
        double number = oc_tensor_real(tensor, i);
        typing.lowest = i == 0 || number < typing.lowest ? number : typing.lowest;
        typing.highest = i == 0 || number > typing.highest ? number : typing.highest;
    }
    return typing;
}

const oc_tensor *oc_stored_numbers(const oc_value *value) {
    if (!value)
        return NULL;
    const oc_tensor *tensor =
        oc_value_constant(value) ? oc_value_constant(value) : oc_value_initializer(value);
    oc_dtype dtype = tensor ? oc_tensor_dtype(tensor) : OC_UNDEFINED;
    return oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype) ? tensor : NULL;
}

static const oc_tensor *parameter(const oc_node *node, size_t index) {
    return oc_stored_numbers(oc_node_input(node, index));
}

static bool is_all(const oc_tensor *tensor, double number) {
    for (int64_t i = 0; tensor && i < oc_tensor_count(tensor); i++)
        if (oc_tensor_real(tensor, i) != number)
            return false;
    return tensor != NULL;
}

/* Its only element if that is a small integer, else a number that is no width and no bias. */
static int64_t whole(const oc_tensor *tensor) {
    double number = tensor && oc_tensor_count(tensor) == 1 ? oc_tensor_real(tensor, 0) : NAN;
    return number == floor(number) && fabs(number) < INT32_MAX ? (int64_t)number : INT32_MIN;
}

oc_typing oc_typing_int_quant(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    enum { X, SCALE, ZERO_POINT, WIDTH };
    const oc_tensor *width = parameter(node, WIDTH);
    oc_datatype type = oc_datatype_integer(whole(width), oc_node_int(node, "signed", 1));
    if (!type.kind || oc_tensor_rank(width) != 0 || !parameter(node, SCALE) ||
        !is_all(parameter(node, ZERO_POINT), 0))
        return oc_untyped();
    if (!is_all(parameter(node, SCALE), 1))
        return oc_typing_of((oc_datatype){OC_DATATYPE_SCALED_INT, type.bits});
    if (type.kind == OC_DATATYPE_INT && type.bits == 1)
        return oc_typing_of((oc_datatype){OC_DATATYPE_BIPOLAR, 1});

    oc_typing typing = oc_typing_of(type);
    if (parameter(node, X)) {
        oc_typing stored = oc_typing_measured(type, parameter(node, X));
        typing.lowest = fmax(typing.lowest, fmin(floor(stored.lowest), 0));
        typing.highest = fmin(typing.highest, fmax(ceil(stored.highest), 0));
    }
    return typing;
}

oc_typing oc_typing_bipolar_quant(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    return is_all(parameter(node, 1), 1) ? oc_typing_of((oc_datatype){OC_DATATYPE_BIPOLAR, 1})
                                         : oc_untyped();
}

oc_typing oc_typing_float_quant(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    enum { SCALE = 1, EXPONENT, MANTISSA, BIAS, LARGEST };
    oc_typing typing = oc_typing_of(oc_datatype_minifloat(whole(parameter(node, EXPONENT)),
                                                          whole(parameter(node, MANTISSA)),
                                                          whole(parameter(node, BIAS))));
    if (typing.type.kind != OC_DATATYPE_MINIFLOAT)
        return typing;
    /* Overflow must end on a number of the type. If not, only the width is known. */
    const oc_tensor *largest = parameter(node, LARGEST);
    bool is_exact =
        largest && is_all(parameter(node, SCALE), 1) && oc_node_int(node, "saturation", 1);
    for (int64_t i = 0; is_exact && i < oc_tensor_count(largest); i++)
        is_exact =
            oc_datatype_allows(typing.type, fmin(oc_tensor_real(largest, i), typing.highest));
    if (!is_exact)
        typing.type.kind = OC_DATATYPE_SCALED_MINIFLOAT;
    return oc_typing_of(typing.type);
}

/* It has the type that it states, unless its steps lead out of that. */
oc_typing oc_typing_thresholds(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    double step = oc_node_float(node, "out_scale", 1);
    double first = oc_node_float(node, "out_bias", 0);
    if (step != floor(step) || first != floor(first))
        return oc_untyped();
    oc_datatype stated = oc_datatype_from_name(oc_node_string(node, "out_dtype", NULL));
    int64_t steps = 0;
    bool is_unbounded = stated.kind && isinf(oc_typing_of(stated).highest);
    if (is_unbounded || !oc_dim_is_number(oc_value_dim(oc_node_input(node, 1), -1), &steps))
        return oc_typing_of(stated);
    double last = first + step * (double)steps;
    oc_typing typing = {stated, fmin(first, last), fmax(first, last)};
    if (!stated.kind || !oc_datatype_allows(stated, first) || !oc_datatype_allows(stated, last) ||
        (steps > 1 &&
         !(oc_datatype_allows(stated, first + step) && oc_datatype_allows(stated, last - step))))
        typing.type = oc_datatype_spanning(typing.lowest, typing.highest);
    return typing;
}

oc_typing oc_typing_quant_pool(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    return oc_typing_of(
        oc_datatype_integer(oc_node_int(node, "obits", 0), oc_node_int(node, "signed", 1)));
}

oc_typing oc_typing_quantize(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    const oc_value *result = oc_node_output(node, 0);
    oc_dtype dtype = oc_value_dtype(result);
    return oc_dtype_is_integer(dtype)
               ? oc_typing_of(oc_datatype_integer(oc_dtype_bits(dtype), oc_dtype_is_signed(dtype)))
               : oc_untyped();
}

oc_typing oc_typing_dequantize(const oc_node *node, const oc_typing *inputs) {
    (void)inputs;
    static const struct {
        oc_dtype dtype;
        int32_t exponent_bits, bias;
    } minifloats[] = {
        {OC_FLOAT8E4M3FN, 4, 7},    {OC_FLOAT8E4M3FNUZ, 4, 8}, {OC_FLOAT8E5M2, 5, 15},
        {OC_FLOAT8E5M2FNUZ, 5, 16}, {OC_FLOAT6E2M3, 2, 1},     {OC_FLOAT6E3M2, 3, 3},
        {OC_FLOAT4E2M1, 2, 1},
    };
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (oc_dtype_is_integer(dtype))
        return oc_typing_of((oc_datatype){OC_DATATYPE_SCALED_INT, oc_dtype_bits(dtype)});
    for (size_t i = 0; i < OC_COUNT(minifloats); i++)
        if (minifloats[i].dtype == dtype)
            return oc_typing_of((oc_datatype){OC_DATATYPE_SCALED_MINIFLOAT, oc_dtype_bits(dtype),
                                              .exponent_bits = minifloats[i].exponent_bits,
                                              .bias = minifloats[i].bias});
    return oc_untyped();
}
