/* The convolution of floats in which each channel has a single filter of its own. */
#ifndef OC_OPS_NN_DEPTHWISE_H
#define OC_OPS_NN_DEPTHWISE_H

#include "ops/nn/tile.h"

/* A plane is one channel of one image. */
typedef struct {
    const float *x, *w;
    float *y;
    int64_t planes, channels;
} oc_depthwise;

/* Adds to `y`, going through a tile that has just been begun. */
bool oc_convolve_depthwise(oc_call *call, const oc_depthwise *conv, oc_tile *tile);

#endif
