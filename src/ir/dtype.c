#include "ir/dtype.h"

#include "base/integer.h"
#include "base/text.h"
#include "base/vector.h"

#include <float.h>
#include <math.h>

typedef enum { OTHER, BOOLEAN, SIGNED, UNSIGNED, FLOATING } family;

/* How a narrow float spends the codes that are not ordinary numbers. */
typedef enum {
    IEEE,           /* the top exponent holds the infinities and NaNs */
    ALL_ONES_NAN,   /* no infinity */
    MINUS_ZERO_NAN, /* no infinity and no negative zero */
    ALL_FINITE,
} specials;

typedef struct {
    const char *name;
    int bits;
    family family;
    int mantissa_bits, bias;
    specials specials;
} format;

static const format formats[OC_DTYPE_COUNT] = {
    [OC_UNDEFINED] = {"undefined", 0, OTHER},
    [OC_STRING] = {"string", 8 * sizeof(oc_string), OTHER},
    [OC_COMPLEX64] = {"complex64", 64, OTHER},
    [OC_COMPLEX128] = {"complex128", 128, OTHER},
    [OC_BOOL] = {"bool", 8, BOOLEAN},
    [OC_INT2] = {"int2", 2, SIGNED},
    [OC_INT4] = {"int4", 4, SIGNED},
    [OC_INT8] = {"int8", 8, SIGNED},
    [OC_INT16] = {"int16", 16, SIGNED},
    [OC_INT32] = {"int32", 32, SIGNED},
    [OC_INT64] = {"int64", 64, SIGNED},
    [OC_UINT2] = {"uint2", 2, UNSIGNED},
    [OC_UINT4] = {"uint4", 4, UNSIGNED},
    [OC_UINT8] = {"uint8", 8, UNSIGNED},
    [OC_UINT16] = {"uint16", 16, UNSIGNED},
    [OC_UINT32] = {"uint32", 32, UNSIGNED},
    [OC_UINT64] = {"uint64", 64, UNSIGNED},
    [OC_DOUBLE] = {"double", 64, FLOATING},
    [OC_FLOAT] = {"float", 32, FLOATING},
    [OC_FLOAT16] = {"float16", 16, FLOATING, 10, 15, IEEE},
    [OC_BFLOAT16] = {"bfloat16", 16, FLOATING, 7, 127, IEEE},
    [OC_FLOAT8E4M3FN] = {"float8e4m3fn", 8, FLOATING, 3, 7, ALL_ONES_NAN},
    [OC_FLOAT8E4M3FNUZ] = {"float8e4m3fnuz", 8, FLOATING, 3, 8, MINUS_ZERO_NAN},
    [OC_FLOAT8E5M2] = {"float8e5m2", 8, FLOATING, 2, 15, IEEE},
    [OC_FLOAT8E5M2FNUZ] = {"float8e5m2fnuz", 8, FLOATING, 2, 16, MINUS_ZERO_NAN},
    [OC_FLOAT8E8M0] = {"float8e8m0", 8, FLOATING, 0, 127, ALL_ONES_NAN},
    [OC_FLOAT6E2M3] = {"float6e2m3", 6, FLOATING, 3, 1, ALL_FINITE},
    [OC_FLOAT6E3M2] = {"float6e3m2", 6, FLOATING, 2, 3, ALL_FINITE},
    [OC_FLOAT4E2M1] = {"float4e2m1", 4, FLOATING, 1, 1, ALL_FINITE},
};

static const format *format_of(oc_dtype dtype) {
    return &formats[(unsigned)dtype < OC_DTYPE_COUNT ? dtype : OC_UNDEFINED];
}

const char *oc_dtype_name(oc_dtype dtype) {
    return format_of(dtype)->name;
}

oc_dtype oc_dtype_from_name(const char *name) {
    for (int dtype = 0; dtype < OC_DTYPE_COUNT; dtype++)
        if (oc_same(formats[dtype].name, name))
            return (oc_dtype)dtype;
    return OC_UNDEFINED;
}

int oc_dtype_bits(oc_dtype dtype) {
    return format_of(dtype)->bits;
}

size_t oc_dtype_size(oc_dtype dtype) {
    return (size_t)(oc_dtype_bits(dtype) + 7) / 8;
}

bool oc_dtype_is_float(oc_dtype dtype) {
    return format_of(dtype)->family == FLOATING;
}

bool oc_dtype_is_integer(oc_dtype dtype) {
    return format_of(dtype)->family == SIGNED || format_of(dtype)->family == UNSIGNED;
}

bool oc_dtype_is_signed(oc_dtype dtype) {
    return format_of(dtype)->family == SIGNED ||
           (oc_dtype_is_float(dtype) && dtype != OC_FLOAT8E8M0);
}

bool oc_dtype_is_numeric(oc_dtype dtype) {
    return format_of(dtype)->family != OTHER;
}

bool oc_dtype_is_packed(oc_dtype dtype) {
    return oc_dtype_bits(dtype) % 8 != 0;
}

static unsigned sign_bit(const format *f) {
    return 1U << (f->bits - 1);
}

/* The code of the largest finite value. Codes ascend with the magnitudes they stand for. */
static unsigned largest_code(const format *f) {
    switch (f->specials) {
    case IEEE: return sign_bit(f) - (1U << f->mantissa_bits) - 1;
    case ALL_ONES_NAN: return sign_bit(f) - 2;
    default: return sign_bit(f) - 1;
    }
}

static unsigned nan_code(const format *f, unsigned sign) {
    switch (f->specials) {
    case IEEE: return sign | (largest_code(f) + 1) | (1U << (f->mantissa_bits - 1));
    case ALL_ONES_NAN: return sign | (sign_bit(f) - 1);
    case MINUS_ZERO_NAN: return sign_bit(f);
    default: return sign ^ sign_bit(f); /* a zero, as the type has no NaN */
    }
}

/* float8e8m0 is an exponent alone, with no sign and no zero. */
static uint16_t encode_power_of_two(double value, bool saturate) {
    enum { LARGEST = 254, NOT_A_NUMBER = 255, BIAS = 127 };
    if (isnan(value) || value < 0)
        return NOT_A_NUMBER;
    if (value == 0)
        return saturate ? 0 : NOT_A_NUMBER;
    int exponent = BIAS + 2;
    double fraction = isinf(value) ? 1 : frexp(value, &exponent);
    int code = BIAS + exponent - (fraction < 0.75);
    return code > LARGEST && !saturate ? NOT_A_NUMBER : (uint16_t)oc_clamp(code, 0, LARGEST);
}

OC_INLINE int64_t bits_of(double number) {
    int64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

enum { DOUBLE_MANTISSA_BITS = 52, DOUBLE_BIAS = 1023 };

OC_INLINE double power_of_two(int64_t exponent) {
    int64_t bits = (exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* This and its inverse call nothing, so that a loop over one format vectorizes. */
OC_INLINE uint16_t encode(const format *f, double value, bool saturate) {
    unsigned sign = bits_of(value) < 0 ? sign_bit(f) : 0;
    double size = fabs(value) < 0x1p200 ? fabs(value) : 0x1p200;
    int64_t exponent = oc_max((bits_of(size) >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS, 1 - f->bias);
    /* Beside this power, doubles lie as far apart as the format's numbers, so the sum rounds. A
     * mantissa that rounds up to the next power of two carries into the exponent by itself. */
    double shifter = power_of_two(exponent + DOUBLE_MANTISSA_BITS - f->mantissa_bits);
    int64_t code =
        bits_of(shifter + size) - bits_of(shifter) + ((exponent + f->bias - 1) << f->mantissa_bits);
    if (isnan(value))
        return (uint16_t)nan_code(f, sign);
    if (code <= largest_code(f))
        return code == 0 && f->specials == MINUS_ZERO_NAN ? 0 : (uint16_t)(sign | code);
    if (saturate || f->specials == ALL_FINITE)
        return (uint16_t)(sign | largest_code(f));
    return (uint16_t)(f->specials == IEEE ? sign | (largest_code(f) + 1) : nan_code(f, sign));
}

OC_INLINE double decode(const format *f, uint16_t bits) {
    if (f->specials == MINUS_ZERO_NAN && bits == sign_bit(f))
        return NAN;
    int code = (int)(bits & (sign_bit(f) - 1)), largest = (int)largest_code(f);
    int exponent = code >> f->mantissa_bits > 1 ? code >> f->mantissa_bits : 1;
    double size = (code - ((exponent - 1) << f->mantissa_bits)) *
                  power_of_two(exponent - f->bias - f->mantissa_bits);
    size = code <= largest ? size : f->specials == IEEE && code == largest + 1 ? INFINITY : NAN;
    return bits & sign_bit(f) ? -size : size;
}

uint16_t oc_narrow_float_encode(oc_dtype dtype, double value, bool saturate) {
    return dtype == OC_FLOAT8E8M0 ? encode_power_of_two(value, saturate)
                                  : encode(&formats[dtype], value, saturate);
}

float oc_narrow_float_decode(oc_dtype dtype, uint16_t bits) {
    if (dtype == OC_FLOAT8E8M0)
        return bits == UINT8_MAX ? NAN : ldexpf(1, bits - formats[dtype].bias);
    return (float)decode(&formats[dtype], bits);
}

double oc_dtype_highest(oc_dtype dtype) {
    const format *f = format_of(dtype);
    switch (dtype) {
    case OC_BOOL: return 1;
    case OC_FLOAT: return FLT_MAX;
    case OC_DOUBLE: return DBL_MAX;
    case OC_FLOAT8E8M0: return ldexp(1, f->bias);
    default:
        return f->family == FLOATING ? oc_narrow_float_decode(dtype, (uint16_t)largest_code(f))
                                     : ldexp(1, f->bits - (f->family == SIGNED)) - 1;
    }
}

double oc_dtype_lowest(oc_dtype dtype) {
    if (!oc_dtype_is_signed(dtype))
        return 0;
    return oc_dtype_is_float(dtype) ? -oc_dtype_highest(dtype)
                                    : -ldexp(1, oc_dtype_bits(dtype) - 1);
}

/* Keeps the low bits of an integer that is narrower than its byte, and extends its sign. */
static uint8_t wrap(const format *f, uint64_t value) {
    unsigned low = (unsigned)value & ((1U << f->bits) - 1);
    return (uint8_t)(f->family == SIGNED ? (low ^ sign_bit(f)) - sign_bit(f) : low);
}

static int64_t truncated(double value) {
    if (fabs(value) < 0x1p63)
        return (int64_t)value;
    if (value > 0 && value < 0x1p64)
        return (int64_t)(uint64_t)value;
    return isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
}

/* Every conversion goes through a block of int64_t, uint64_t or double, whichever holds the source
 * exactly, so that there is a loop per type and not per pair of types. */
enum { BLOCK = 256 };

typedef union {
    int64_t ints[BLOCK];
    uint64_t naturals[BLOCK];
    double reals[BLOCK];
} block;

#define READ(type, member, expression)                                                             \
    for (int64_t i = 0; i < count; i++) {                                                          \
        type x = ((const type *)source)[i];                                                        \
        wide->member[i] = (expression);                                                            \
    }                                                                                              \
    return

OC_VECTORIZED static void widen(block *wide, oc_dtype from, const void *source, int64_t count) {
    switch (from) {
    case OC_BOOL: READ(uint8_t, ints, x != 0);
    case OC_INT2:
    case OC_INT4:
    case OC_INT8: READ(int8_t, ints, (int64_t)x);
    case OC_UINT2:
    case OC_UINT4:
    case OC_UINT8: READ(uint8_t, ints, x);
    case OC_INT16: READ(int16_t, ints, x);
    case OC_UINT16: READ(uint16_t, ints, x);
    case OC_INT32: READ(int32_t, ints, x);
    case OC_UINT32: READ(uint32_t, ints, x);
    case OC_INT64:
    case OC_UINT64: READ(int64_t, ints, x);
    case OC_FLOAT: READ(float, reals, x);
    case OC_DOUBLE: READ(double, reals, x);
    case OC_FLOAT16: READ(uint16_t, reals, decode(&formats[OC_FLOAT16], x));
    case OC_BFLOAT16: READ(uint16_t, reals, decode(&formats[OC_BFLOAT16], x));
    case OC_STRING: /* an invalid model can have these where a pass expects a number */
    case OC_COMPLEX64:
    case OC_COMPLEX128: memset(wide, 0, sizeof *wide); return;
    default: READ(uint8_t, reals, oc_narrow_float_decode(from, x));
    }
}

#define WRITE(type, expression)                                                                    \
    for (int64_t i = 0; i < count; i++)                                                            \
        ((type *)target)[i] = (type)(expression);                                                  \
    return

static void write_ints(oc_dtype to, void *target, const int64_t *ints, int64_t count) {
    switch (oc_dtype_bits(to)) {
    case 64: WRITE(int64_t, ints[i]);
    case 32: WRITE(uint32_t, ints[i]);
    case 16: WRITE(uint16_t, ints[i]);
    case 8: WRITE(uint8_t, to == OC_BOOL ? ints[i] != 0 : ints[i]);
    default: WRITE(uint8_t, wrap(&formats[to], (uint64_t)ints[i]));
    }
}

OC_VECTORIZED static void write_reals(oc_dtype to, void *target, const double *reals,
                                      int64_t count) {
    switch (to) {
    case OC_BOOL: WRITE(uint8_t, reals[i] != 0);
    case OC_FLOAT: WRITE(float, reals[i]);
    case OC_DOUBLE: WRITE(double, reals[i]);
    case OC_FLOAT16: WRITE(uint16_t, encode(&formats[OC_FLOAT16], reals[i], false));
    case OC_BFLOAT16: WRITE(uint16_t, encode(&formats[OC_BFLOAT16], reals[i], false));
    default: WRITE(uint8_t, oc_narrow_float_encode(to, reals[i], false));
    }
}

static void narrow(oc_dtype to, void *target, oc_dtype from, block *wide, int64_t count) {
    bool is_real = oc_dtype_is_float(from);
    if (!is_real && to == OC_FLOAT) { /* a double on the way would round twice */
        WRITE(float, from == OC_UINT64 ? (float)wide->naturals[i] : (float)wide->ints[i]);
    }
    if (is_real && oc_dtype_is_integer(to)) {
        for (int64_t i = 0; i < count; i++)
            wide->ints[i] = truncated(wide->reals[i]);
        is_real = false;
    } else if (!is_real && oc_dtype_is_float(to)) {
        for (int64_t i = 0; i < count; i++)
            wide->reals[i] = from == OC_UINT64 ? (double)wide->naturals[i] : (double)wide->ints[i];
        is_real = true;
    }
    if (is_real)
        write_reals(to, target, wide->reals, count);
    else
        write_ints(to, target, wide->ints, count);
}

OC_VECTORIZED static void floats_to_doubles(void *target, const float *floats, int64_t count) {
    WRITE(double, floats[i]);
}

OC_VECTORIZED static void doubles_to_floats(void *target, const double *doubles, int64_t count) {
    WRITE(float, doubles[i]);
}

static void convert_by_blocks(oc_dtype to, void *target, oc_dtype from, const void *source,
                              int64_t count) {
    block wide;
    for (int64_t done = 0; done < count; done += BLOCK) {
        int64_t size = oc_min(BLOCK, count - done);
        widen(&wide, from, oc_array_element(source, from, done), size);
        narrow(to, oc_array_element(target, to, done), from, &wide, size);
    }
}

void oc_convert(oc_dtype to, void *target, oc_dtype from, const void *source, int64_t count) {
    if (to == from && count > 0)
        memcpy(target, source, (size_t)count * oc_dtype_size(to));
    else if (from == OC_FLOAT && to == OC_DOUBLE)
        floats_to_doubles(target, source, count);
    else if (from == OC_DOUBLE && to == OC_FLOAT)
        doubles_to_floats(target, source, count);
    else
        convert_by_blocks(to, target, from, source, count);
}

void oc_unpack(oc_dtype dtype, uint8_t *elements, const uint8_t *packed, int64_t first,
               int64_t count) {
    const format *f = &formats[dtype];
    for (int64_t i = 0; i < count; i++) {
        int64_t bit = (first + i) * f->bits;
        unsigned window = packed[bit / 8];
        if (bit % 8 + f->bits > 8)
            window |= (unsigned)packed[bit / 8 + 1] << 8;
        elements[i] = wrap(f, window >> bit % 8);
    }
}

void oc_pack(oc_dtype dtype, uint8_t *packed, const uint8_t *elements, int64_t count) {
    int bits = oc_dtype_bits(dtype);
    for (int64_t i = 0; i < count; i++) {
        int64_t bit = i * bits;
        unsigned window = (elements[i] & ((1U << bits) - 1)) << bit % 8;
        packed[bit / 8] |= (uint8_t)window;
        if (window >> 8)
            packed[bit / 8 + 1] |= (uint8_t)(window >> 8);
    }
}
