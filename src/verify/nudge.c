#include "verify/nudge.h"

#include "base/random.h"

#include <float.h>

void oc_nudge(const oc_value *value, oc_datum **datum) {
    enum { MOST_ULPS = 4 };
    const oc_tensor *exact = oc_datum_tensor(*datum);
    if (!exact || exact->dtype != OC_FLOAT || value->facts.constant)
        return;
    oc_tensor *nudged = oc_tensor_new(OC_FLOAT, exact->rank, exact->dims, NULL, &(oc_error){0});
    if (!nudged)
        return;
    float *elements = nudged->data;
    oc_tensor_read(exact, 0, exact->count, OC_FLOAT, elements);
    oc_random random = {value->id};
    /* Whole numbers are mostly sizes and masks, which no order of rounding would change. */
    for (int64_t i = 0; i < exact->count; i++)
        if (elements[i] != floorf(elements[i]))
            elements[i] *=
                (float)(1 + (oc_random_uniform(&random) - 0.5) * MOST_ULPS * FLT_EPSILON);
    oc_datum_release(*datum);
    *datum = oc_wrap(nudged);
}
