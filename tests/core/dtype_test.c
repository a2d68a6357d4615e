#include "ir/dtype.h"
#include "support.h"

#include <math.h>

START_TEST(every_narrow_float_survives_a_round_trip) {
    for (int dtype = 0; dtype < OC_DTYPE_COUNT; dtype++) {
        int bits = oc_dtype_bits(dtype);
        for (int code = 0; oc_dtype_is_float(dtype) && bits < 32 && code < 1 << bits; code++) {
            float value = oc_narrow_float_decode(dtype, (uint16_t)code);
            if (!isnan(value) && oc_narrow_float_encode(dtype, value, false) != code)
                ck_abort_msg("%s code %d", oc_dtype_name(dtype), code);
        }
    }
    ck_assert(oc_dtype_highest(OC_FLOAT16) == 65504 && oc_dtype_highest(OC_FLOAT8E4M3FN) == 448);
    ck_assert(oc_dtype_highest(OC_FLOAT4E2M1) == 6 && oc_dtype_highest(OC_FLOAT6E3M2) == 28);
}
END_TEST

static float rounded(oc_dtype dtype, double value, bool saturate) {
    return oc_narrow_float_decode(dtype, oc_narrow_float_encode(dtype, value, saturate));
}

START_TEST(ties_go_to_even_and_overflow_as_the_type_allows) {
    ck_assert(rounded(OC_FLOAT16, 2049, false) == 2048 && rounded(OC_FLOAT16, 2051, false) == 2052);
    ck_assert(rounded(OC_FLOAT16, 0x1p-25, false) == 0);
    ck_assert(isinf(rounded(OC_FLOAT16, 65520, false)));
    ck_assert(isnan(rounded(OC_FLOAT8E4M3FN, 500, false)));
    ck_assert(rounded(OC_FLOAT8E4M3FN, -500, true) == -448);
}
END_TEST

START_TEST(packed_elements_cross_bytes_and_keep_their_sign) {
    uint8_t packed[3] = {0};
    uint8_t elements[4] = {0};
    oc_pack(OC_FLOAT6E2M3, packed, (const uint8_t[]){1, 2, 3, 63}, 4);
    ck_assert_mem_eq(packed, "\x81\x30\xfc", 3);
    oc_unpack(OC_INT4, elements, packed, 1, 4);
    ck_assert_mem_eq(elements, "\xf8\x00\x03\xfc", 4);
}
END_TEST

START_TEST(a_string_reads_as_zero) {
    double number = 1;
    oc_convert(OC_DOUBLE, &number, OC_STRING, &(oc_string){"7", 1}, 1);
    ck_assert(number == 0);
}
END_TEST

SUITE(a_string_reads_as_zero, every_narrow_float_survives_a_round_trip,
      ties_go_to_even_and_overflow_as_the_type_allows,
      packed_elements_cross_bytes_and_keep_their_sign)
