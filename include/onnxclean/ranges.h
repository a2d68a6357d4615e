/* Range analysis: bounds that the values of the main graph never leave, if no input is NaN. */
#ifndef ONNXCLEAN_RANGES_H
#define ONNXCLEAN_RANGES_H

#include "onnxclean/error.h"

OC_BEGIN_API

typedef struct oc_range_analysis oc_range_analysis;

/* For the input with this name, or if that is NULL for all that are not named. The last counts. */
typedef struct {
    const char *name;
    double low, high;
} oc_input_bounds;

typedef struct {
    double low, high;   /* of the numbers that are not NaN */
    double scale, bias; /* each is an integer * scale + bias, but for rounding; or both 0 */
    bool is_whole, may_be_nan;
    int64_t channel_axis; /* -1 if the value has no channels that can be listed */
} oc_value_range;

enum { OC_ALL_CHANNELS = -1 };

/* It works on a snapshot of the model, in which inputs that have a stored value are constants. */
oc_range_analysis *oc_range_analysis_new(const oc_model *model, size_t count,
                                         const oc_input_bounds *given, oc_error *error);
void oc_range_analysis_free(oc_range_analysis *analysis);
/* The names of the numeric tensors: inputs, initializers and results; NULL past the last. */
const char *oc_range_analysis_value(const oc_range_analysis *analysis, size_t index);
/* False for any other name, and past the last channel. */
bool oc_range_analysis_read(const oc_range_analysis *analysis, const char *name, int64_t channel,
                            oc_value_range *range);
/* The bounds of the integers that `scale` multiplies, which may be infinite. False without one. */
bool oc_range_integers(const oc_value_range *range, double *low, double *high);

OC_END_API
#endif
