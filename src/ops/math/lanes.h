/* A lane is the elements of a tensor that lie along one axis. Kernels that work a lane at a time
 * see it as a contiguous array of double, int64 or uint64, whatever the axis and the type. */
#ifndef OC_OPS_MATH_LANES_H
#define OC_OPS_MATH_LANES_H

#include "ops/family.h"

typedef struct {
    int64_t count, length, stride;
    void *elements; /* room for one lane */
    void *staging;
} oc_lanes;

/* Takes the axes from `first` up to `end` as one. An empty tensor has no lanes. */
bool oc_lanes_new(oc_call *call, const oc_tensor *tensor, int64_t first, int64_t end,
                  oc_lanes *lanes);
/* Where a lane starts in the tensor. */
int64_t oc_lane_start(const oc_lanes *lanes, int64_t lane);
/* Both convert between the tensor and `elements`. */
void oc_lane_read(const oc_lanes *lanes, const oc_tensor *tensor, int64_t lane, oc_dtype dtype);
void oc_lane_write(const oc_lanes *lanes, oc_tensor *tensor, int64_t lane, oc_dtype dtype);
/* Fills `y` with the lanes of `x`, which has the same shape, each as `apply` changes it. */
bool oc_map_lanes(oc_call *call, const oc_tensor *x, int64_t first, int64_t end,
                  void (*apply)(double *elements, int64_t length), oc_tensor *y);

/* What Softmax and LogSoftmax do to a lane. */
void oc_lane_softmax(double *x, int64_t length);
void oc_lane_log_softmax(double *x, int64_t length);

#endif
