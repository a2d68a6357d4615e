/* The discrete Fourier transform, in O(n log n) for any length. */
#ifndef OC_OPS_MATH_FFT_H
#define OC_OPS_MATH_FFT_H

#include "ops/family.h"

#include <complex.h>

typedef struct {
    int64_t length;
    double complex *signal; /* `length` elements to fill in, and to find the spectrum in */
    int64_t padded;         /* the power of two that is actually transformed; 0 for a plain sum */
    double complex *roots, *chirp, *filter;
} oc_fft;

/* `length` is at least 1. The memory is the call's. */
bool oc_fft_new(oc_call *call, int64_t length, oc_fft *fft);
void oc_fft_forward(const oc_fft *fft);
void oc_fft_inverse(const oc_fft *fft);

#endif
