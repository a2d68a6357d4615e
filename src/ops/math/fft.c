/* A radix-2 transform. Other lengths become a convolution with a chirp (Bluestein's algorithm),
 * or a plain sum if they are short. That keeps the exact zeros which a chirp would blur. */
#include "ops/math/fft.h"

enum { LONGEST_SUM = 32 };

static double complex turn(double half_turns) {
    static const double complex quarters[] = {1, -I, -1, I};
    if (2 * half_turns == floor(2 * half_turns))
        return quarters[(int)(2 * half_turns) % 4];
    return cos(M_PI * half_turns) - sin(M_PI * half_turns) * I;
}

static void reverse_index_bits(double complex *x, int64_t count) {
    for (int64_t i = 0, reversed = 0; i < count; i++) {
        if (i < reversed) {
            double complex held = x[i];
            x[i] = x[reversed];
            x[reversed] = held;
        }
        int64_t bit = count / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
    }
}

static void transform_padded(const oc_fft *fft, double complex *x) {
    reverse_index_bits(x, fft->padded);
    for (int64_t half = 1; half < fft->padded; half *= 2) {
        int64_t root_step = fft->padded / (2 * half);
        for (double complex *pair = x; pair < x + fft->padded; pair += 2 * half) {
            for (int64_t i = 0; i < half; i++) {
                double complex odd = pair[half + i] * fft->roots[i * root_step];
                pair[half + i] = pair[i] - odd;
                pair[i] += odd;
            }
        }
    }
}

static bool prepare_chirp(oc_call *call, oc_fft *fft) {
    fft->chirp = oc_call_scratch(call, fft->length, sizeof *fft->chirp);
    fft->filter = oc_call_scratch(call, fft->padded, sizeof *fft->filter);
    if (!fft->chirp || !fft->filter)
        return false;
    /* The square of i is kept modulo the period, so that the angle stays exact. */
    for (int64_t i = 0, square = 0; i < fft->length; i++) {
        fft->chirp[i] = turn((double)square / (double)fft->length);
        fft->filter[i] = conj(fft->chirp[i]) / (double)fft->padded;
        fft->filter[(fft->padded - i) % fft->padded] = fft->filter[i];
        square = (square + 2 * i + 1) % (2 * fft->length);
    }
    transform_padded(fft, fft->filter);
    return true;
}

static bool prepare_sum(oc_call *call, int64_t length, oc_fft *fft) {
    *fft = (oc_fft){length, oc_call_scratch(call, length, sizeof *fft->signal),
                    .roots = oc_call_scratch(call, length, sizeof *fft->roots)};
    for (int64_t i = 0; fft->roots && i < length; i++)
        fft->roots[i] = turn(2 * (double)i / (double)length);
    return fft->signal && fft->roots;
}

static void transform_by_sum(const oc_fft *fft) {
    double complex sums[LONGEST_SUM] = {0};
    for (int64_t bin = 0; bin < fft->length; bin++)
        for (int64_t i = 0; i < fft->length; i++)
            sums[bin] += fft->signal[i] * fft->roots[bin * i % fft->length];
    memcpy(fft->signal, sums, (size_t)fft->length * sizeof *sums);
}

bool oc_fft_new(oc_call *call, int64_t length, oc_fft *fft) {
    bool is_power_of_two = (length & (length - 1)) == 0;
    if (!is_power_of_two && length <= LONGEST_SUM)
        return prepare_sum(call, length, fft);
    *fft = (oc_fft){.length = length, .padded = 1};
    while (fft->padded < (is_power_of_two ? length : 2 * length - 1))
        fft->padded *= 2;
    fft->signal = oc_call_scratch(call, fft->padded, sizeof *fft->signal);
    fft->roots = oc_call_scratch(call, fft->padded / 2, sizeof *fft->roots);
    if (!fft->signal || !fft->roots)
        return false;
    for (int64_t i = 0; i < fft->padded / 2; i++)
        fft->roots[i] = turn(2 * (double)i / (double)fft->padded);
    return is_power_of_two || prepare_chirp(call, fft);
}

void oc_fft_forward(const oc_fft *fft) {
    double complex *x = fft->signal;
    if (!fft->padded) {
        transform_by_sum(fft);
        return;
    }
    if (!fft->chirp) {
        transform_padded(fft, x);
        return;
    }
    for (int64_t i = 0; i < fft->padded; i++)
        x[i] = i < fft->length ? x[i] * fft->chirp[i] : 0;
    transform_padded(fft, x);
    /* Between two conjugations, the transform is its own inverse. */
    for (int64_t i = 0; i < fft->padded; i++)
        x[i] = conj(x[i] * fft->filter[i]);
    transform_padded(fft, x);
    for (int64_t i = 0; i < fft->length; i++)
        x[i] = conj(x[i]) * fft->chirp[i];
}

void oc_fft_inverse(const oc_fft *fft) {
    for (int64_t i = 0; i < fft->length; i++)
        fft->signal[i] = conj(fft->signal[i]);
    oc_fft_forward(fft);
    for (int64_t i = 0; i < fft->length; i++)
        fft->signal[i] = conj(fft->signal[i]) / (double)fft->length;
}
