#include "verify/nudge.h"

#include "base/random.h"
#include "base/vector.h"

#include <float.h>

enum { MOST_ULPS = 4 };

/* From -1/2 to 1/2. Unlike oc_random it vectorizes, and it need not be as good. */
OC_INLINE float noise_at(uint32_t position) {
    uint32_t bits = position * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA6BU;
    return (float)(int32_t)((bits ^ bits >> 13) * 0xC2B2AE35U) * 0x1p-32F;
}

/* Whole numbers are mostly sizes and masks, which no order of rounding would change. */
OC_VECTORIZED static void add_noise(float *elements, int64_t count, uint32_t start) {
    for (int64_t i = 0; i < count; i++) {
        float factor = 1 + noise_at(start + (uint32_t)i) * MOST_ULPS * FLT_EPSILON;
        elements[i] *= elements[i] == floorf(elements[i]) ? 1 : factor;
    }
}

void oc_nudge(const oc_value *value, oc_datum **datum) {
    const oc_tensor *exact = oc_datum_tensor(*datum);
    if (!exact || exact->dtype != OC_FLOAT || value->facts.constant)
        return;
    oc_tensor *nudged =
        oc_tensor_allocate(OC_FLOAT, exact->rank, exact->dims, OC_UNFILLED, &(oc_error){0});
    if (!nudged)
        return;
    oc_tensor_read(exact, 0, exact->count, OC_FLOAT, nudged->data);
    add_noise(nudged->data, exact->count, (uint32_t)oc_random_bits(&(oc_random){value->id}));
    oc_datum_release(*datum);
    *datum = oc_wrap(nudged);
}
