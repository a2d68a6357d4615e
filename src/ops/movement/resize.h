/* A Resize or an Upsample of any version, as its kernel sees it. */
#ifndef OC_OPS_RESIZE_H
#define OC_OPS_RESIZE_H

#include "ops/movement/movement.h"

enum { OC_RESIZE_NEAREST, OC_RESIZE_LINEAR, OC_RESIZE_CUBIC };

enum {
    OC_HALF_PIXEL,
    OC_HALF_PIXEL_SYMMETRIC,
    OC_PYTORCH_HALF_PIXEL,
    OC_ALIGN_CORNERS,
    OC_ASYMMETRIC,
    OC_TF_HALF_PIXEL_FOR_NN,
    OC_TF_CROP_AND_RESIZE,
};

/* The last is how versions before 11 round: up when shrinking, else down. */
enum { OC_HALF_DOWN, OC_HALF_UP, OC_ROUND_DOWN, OC_ROUND_UP, OC_ROUND_BY_SCALE };

/* Coordinates are floats, as in runtimes: the nearest element can depend on their rounding. */
typedef struct {
    float scale, roi_start, roi_end;
} oc_resize_axis;

typedef struct {
    int mode, coordinates, rounding;
    oc_resize_axis *axes; /* one for each axis of the input */
} oc_resize;

/* Fills `y`, which has elements, from input 0. */
bool oc_resample(oc_call *call, const oc_resize *resize, oc_tensor *y);

#endif
