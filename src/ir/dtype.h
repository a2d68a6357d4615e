/* Element types: their encodings, and conversion between them. */
#ifndef OC_IR_DTYPE_H
#define OC_IR_DTYPE_H

#include "onnxclean/tensor.h"

enum { OC_DTYPE_COUNT = OC_FLOAT6E3M2 + 1 };

/* A float, an integer or bool: what converts to and from a double. */
bool oc_dtype_is_numeric(oc_dtype dtype);
bool oc_dtype_is_packed(oc_dtype dtype);
/* The finite range of a numeric type. The 64-bit integers' upper ends are rounded up. */
double oc_dtype_lowest(oc_dtype dtype);
double oc_dtype_highest(oc_dtype dtype);

/* The address of an element. Like strchr, it leaves constness to the caller. */
static inline void *oc_array_element(const void *elements, oc_dtype dtype, int64_t index) {
    return (char *)elements + index * (int64_t)oc_dtype_size(dtype);
}

/* The floats narrower than 32 bits. Rounding is to nearest, ties to even. Past the largest value
 * lies that value if `saturate` is set, else infinity or NaN where the type has one. */
uint16_t oc_narrow_float_encode(oc_dtype dtype, double value, bool saturate);
float oc_narrow_float_decode(oc_dtype dtype, uint16_t bits);

/* Converts aligned, unpacked elements between numeric types. Integers wrap. Floats are truncated
 * to integers, with NaN as 0, and do not saturate as narrow floats. */
void oc_convert(oc_dtype to, void *target, oc_dtype from, const void *source, int64_t count);

/* Between the bit stream of a packed type and its elements of one byte each. */
void oc_unpack(oc_dtype dtype, uint8_t *elements, const uint8_t *packed, int64_t first,
               int64_t count);
/* `packed` must be zeroed. */
void oc_pack(oc_dtype dtype, uint8_t *packed, const uint8_t *elements, int64_t count);

/* Whether both are floats, or both integers. */
static inline bool oc_dtypes_are_akin(oc_dtype a, oc_dtype b) {
    return (oc_dtype_is_float(a) && oc_dtype_is_float(b)) ||
           (oc_dtype_is_integer(a) && oc_dtype_is_integer(b));
}

#endif
