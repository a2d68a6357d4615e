/* qonnx's datatypes: their names, and the numbers that each allows. */
#include "base/text.h"
#include "ir/dtype.h"
#include "onnxclean/annotation.h"

#include <math.h>
#include <stdio.h>

enum { MOST_PARAMETERS = 3, LARGEST_PARAMETER = 1000000 };

static const oc_datatype none = {0};

static const struct {
    const char *name;
    oc_datatype type;
} plain_names[] = {
    {"FLOAT32", {OC_DATATYPE_FLOAT, 32}},  {"FLOAT16", {OC_DATATYPE_FLOAT, 16}},
    {"BINARY", {OC_DATATYPE_UINT, 1}},     {"BIPOLAR", {OC_DATATYPE_BIPOLAR, 1}},
    {"TERNARY", {OC_DATATYPE_TERNARY, 2}},
};

static bool is_width(int64_t bits) {
    return bits >= 1 && bits <= OC_DATATYPE_MOST_BITS;
}

static bool is_parameter(int64_t number) {
    return number >= -LARGEST_PARAMETER && number <= LARGEST_PARAMETER;
}

static int mantissa_bits_of(oc_datatype type) {
    return type.bits - 1 - type.exponent_bits;
}

oc_datatype oc_datatype_integer(int64_t bits, bool is_signed) {
    oc_datatype_kind kind = is_signed ? OC_DATATYPE_INT : OC_DATATYPE_UINT;
    return is_width(bits) ? (oc_datatype){kind, (int32_t)bits} : none;
}

oc_datatype oc_datatype_minifloat(int64_t exponent_bits, int64_t mantissa_bits, int64_t bias) {
    enum { MOST_EXPONENT_BITS = 16 };
    if (exponent_bits < 1 || exponent_bits > MOST_EXPONENT_BITS || mantissa_bits < 0 ||
        mantissa_bits >= OC_DATATYPE_MOST_BITS - exponent_bits || !is_parameter(bias))
        return none;
    return (oc_datatype){OC_DATATYPE_MINIFLOAT, (int32_t)(1 + exponent_bits + mantissa_bits),
                         .exponent_bits = (int32_t)exponent_bits, .bias = (int32_t)bias};
}

oc_datatype oc_datatype_spanning(double lowest, double highest) {
    enum { WIDEST = 64 };
    if (lowest == -1 && highest == 1)
        return (oc_datatype){OC_DATATYPE_TERNARY, 2};
    bool is_signed = lowest < 0;
    for (int bits = 1; bits <= WIDEST; bits++) {
        double end = ldexp(1, bits - is_signed);
        if (floor(lowest) >= -end && ceil(highest) < end)
            return oc_datatype_integer(bits, is_signed);
    }
    return (oc_datatype){OC_DATATYPE_FLOAT, 32};
}

/* Reads a small integer and the spaces around it. Returns what follows, or NULL. */
static const char *read_parameter(const char *text, int64_t *number) {
    text += strspn(text, " ");
    bool is_negative = *text == '-';
    text += is_negative;
    size_t digits = strspn(text, "0123456789");
    *number = 0;
    for (size_t i = 0; i < digits && is_parameter(*number); i++)
        *number = *number * 10 + (text[i] - '0');
    *number = is_negative ? -*number : *number;
    return digits && is_parameter(*number) ? text + digits + strspn(text + digits, " ") : NULL;
}

/* How many numbers stand between `opening` and `closing`; 0 if the name has another form. */
static size_t match(const char *name, const char *opening, const char *closing, int64_t *numbers) {
    if (strncmp(name, opening, strlen(opening)) != 0)
        return 0;
    const char *next = name + strlen(opening);
    for (size_t count = 1; count <= MOST_PARAMETERS; count++) {
        next = read_parameter(next, &numbers[count - 1]);
        if (!next || *next != ',')
            return next && oc_same(next, closing) ? count : 0;
        next++;
    }
    return 0;
}

oc_datatype oc_datatype_from_name(const char *name) {
    name = oc_or_empty(name);
    for (size_t i = 0; i < OC_COUNT(plain_names); i++)
        if (oc_same(name, plain_names[i].name))
            return plain_names[i].type;
    int64_t n[MOST_PARAMETERS] = {0};
    if (match(name, "INT", "", n) == 1 || match(name, "UINT", "", n) == 1)
        return oc_datatype_integer(n[0], *name == 'I');
    if (match(name, "SCALEDINT<", ">", n) == 1 && is_width(n[0]))
        return (oc_datatype){OC_DATATYPE_SCALED_INT, (int32_t)n[0]};
    if (match(name, "FIXED<", ">", n) == 2 && is_width(n[0]) && is_width(n[0] - n[1]))
        return (oc_datatype){OC_DATATYPE_FIXED, (int32_t)n[0], (int32_t)n[1]};
    if (match(name, "FLOAT<", ">", n) < 2)
        return none;
    /* qonnx reads a bias of 0 as the usual one. */
    oc_datatype type = oc_datatype_minifloat(n[0], n[1], n[2]);
    if (type.kind && type.bias == 0)
        type.bias = (1 << (type.exponent_bits - 1)) - 1;
    return type;
}

const char *oc_datatype_name(oc_datatype type, char buffer[OC_DATATYPE_NAME_SIZE]) {
    const size_t size = OC_DATATYPE_NAME_SIZE;
    *buffer = '\0';
    if (type.kind == OC_DATATYPE_INT || type.kind == OC_DATATYPE_UINT)
        (void)snprintf(buffer, size, type.kind == OC_DATATYPE_INT ? "INT%d" : "UINT%d", type.bits);
    else if (type.kind == OC_DATATYPE_SCALED_INT)
        (void)snprintf(buffer, size, "SCALEDINT<%d>", type.bits);
    else if (type.kind == OC_DATATYPE_FIXED)
        (void)snprintf(buffer, size, "FIXED<%d,%d>", type.bits, type.integer_bits);
    else if (type.exponent_bits)
        (void)snprintf(buffer, size, "FLOAT<%d,%d,%d>", type.exponent_bits, mantissa_bits_of(type),
                       type.bias);
    for (size_t i = 0; i < OC_COUNT(plain_names); i++)
        if (oc_datatype_equal(type, plain_names[i].type))
            (void)snprintf(buffer, size, "%s", plain_names[i].name);
    return buffer;
}

bool oc_datatype_equal(oc_datatype a, oc_datatype b) {
    return a.kind == b.kind && a.bits == b.bits && a.integer_bits == b.integer_bits &&
           a.exponent_bits == b.exponent_bits && a.bias == b.bias;
}

bool oc_datatype_is_integer(oc_datatype type) {
    return type.kind == OC_DATATYPE_UINT || type.kind == OC_DATATYPE_INT ||
           type.kind == OC_DATATYPE_BIPOLAR || type.kind == OC_DATATYPE_TERNARY;
}

bool oc_datatype_is_signed(oc_datatype type) {
    return type.kind != OC_DATATYPE_UINT;
}

/* The distance between neighbouring values of a bounded type, around `number`. */
static double spacing(oc_datatype type, double number) {
    if (type.kind == OC_DATATYPE_FIXED)
        return ldexp(1, type.integer_bits - type.bits);
    if (type.kind != OC_DATATYPE_MINIFLOAT)
        return 1;
    int exponent = ilogb(number);
    return ldexp(1, (exponent > 1 - type.bias ? exponent : 1 - type.bias) - mantissa_bits_of(type));
}

bool oc_datatype_bounds(oc_datatype type, double *lowest, double *highest) {
    switch (type.kind) {
    case OC_DATATYPE_UINT:
        *lowest = 0;
        *highest = ldexp(1, type.bits) - 1;
        return true;
    case OC_DATATYPE_INT:
    case OC_DATATYPE_FIXED:
        *lowest = -ldexp(spacing(type, 1), type.bits - 1);
        *highest = -*lowest - spacing(type, 1);
        return true;
    case OC_DATATYPE_BIPOLAR:
    case OC_DATATYPE_TERNARY: *highest = 1; break;
    case OC_DATATYPE_MINIFLOAT:
        *highest =
            ldexp(2 - ldexp(1, -mantissa_bits_of(type)), (1 << type.exponent_bits) - 1 - type.bias);
        break;
    default: *highest = INFINITY;
    }
    *lowest = -*highest;
    return isfinite(*highest);
}

static bool is_member(oc_datatype type, double lowest, double highest, double number) {
    if (number == 0)
        return type.kind != OC_DATATYPE_BIPOLAR;
    if (!(number >= lowest && number <= highest))
        return false;
    double step = spacing(type, number);
    return step == 0 || fmod(number, step) == 0;
}

bool oc_datatype_allows(oc_datatype type, double number) {
    double lowest = 0;
    double highest = 0;
    return !oc_datatype_bounds(type, &lowest, &highest) || is_member(type, lowest, highest, number);
}

bool oc_datatype_allows_tensor(oc_datatype type, const oc_tensor *tensor) {
    double lowest = 0;
    double highest = 0;
    if (!oc_datatype_bounds(type, &lowest, &highest))
        return true;
    if (!oc_dtype_is_numeric(oc_tensor_dtype(tensor)))
        return false;
    for (int64_t i = 0, count = oc_tensor_count(tensor); i < count; i++)
        if (!is_member(type, lowest, highest, oc_tensor_real(tensor, i)))
            return false;
    return true;
}
