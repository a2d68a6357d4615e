/* exp and its kin without calls or branches, so that loops over floats vectorize.
 * They compute in double to about ten digits: rounded to a float, a result is nearly always the
 * nearest. The coefficients are minimax fits for the relative error, from the constant term up. */
#ifndef OC_OPS_MATH_ELEMENTARY_H
#define OC_OPS_MATH_ELEMENTARY_H

#include "base/vector.h"

#include <math.h>
#include <string.h>

/* These take the functions below for a float, and those of the C library for a double. */
#define OC_ELEMENTARY(name, x) _Generic((x), float : oc_rough_##name, double : name)
#define OC_EXP(x) OC_ELEMENTARY(exp, x)(x)
#define OC_EXPM1(x) OC_ELEMENTARY(expm1, x)(x)
#define OC_TANH(x) OC_ELEMENTARY(tanh, x)(x)
#define OC_ERF(x) OC_ELEMENTARY(erf, x)(x)

/* NaN passes. Given two constant bounds, gcc would work out each one's result, and blend all three.
 */
OC_INLINE double oc_capped(double x, double size) {
    return fabs(x) > size ? copysign(size, x) : x;
}

/* By Estrin's scheme, whose products need not wait for one another. */
OC_INLINE double oc_polynomial(const double c[8], double x) {
    double square = x * x;
    double low = (c[0] + c[1] * x) + (c[2] + c[3] * x) * square;
    double high = (c[4] + c[5] * x) + (c[6] + c[7] * x) * square;
    return low + high * (square * square);
}

/* exp(x) as power * (1 + excess), where power is 2^k. */
typedef struct {
    double power, excess;
} oc_exponential;

/* For k from -1023, where the power is 0, to 1024, where it is infinite. */
OC_INLINE oc_exponential oc_split_exp(double x) {
    /* expm1(r) / r, for r within ln(2) / 2 of 0 */
    static const double ratio[8] = {0.9999999999956,    0.5000000000121,   0.1666666678536,
                                    0.04166666595138,   0.008333283750235, 0.001388897833792,
                                    0.0001990745197435, 2.48015673785e-05};
    /* Adding it rounds to an integer, and leaves that in the lowest bits as a biased exponent. */
    const double shifter = 0x1.8p52 + 1023;
    double shifted = x * M_LOG2E + shifter;
    double r = x - (shifted - shifter) * M_LN2;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return (oc_exponential){power, r * oc_polynomial(ratio, r)};
}

/* 0 or infinite once x is past 700 either way. */
OC_INLINE double oc_rough_exp(double x) {
    double end = (0.5 + copysign(1023.5, x)) * M_LN2;
    oc_exponential e = oc_split_exp(fabs(x) > 700 ? end : x);
    return e.power * (1 + e.excess);
}

/* It levels off at 1e304, far past any float. */
OC_INLINE double oc_rough_expm1(double x) {
    oc_exponential e = oc_split_exp(oc_capped(x, 700));
    return copysign(e.power * e.excess + (e.power - 1), x);
}

OC_INLINE double oc_rough_tanh(double x) {
    double grown = oc_rough_expm1(2 * x);
    return grown / (grown + 2);
}

/* Past 4 it rounds to 1. */
OC_INLINE double oc_rough_erf(double x) {
    /* erf(x) / x, as a ratio in the square of x */
    static const double above[8] = {1.128379167086,     0.2003452811374,    0.05811865464461,
                                    0.004962236237929,  0.0005130467237595, 2.178768365425e-05,
                                    7.527883654492e-07, 3.004736768836e-09};
    static const double below[8] = {1,
                                    0.5108847154295,
                                    0.1218012255084,
                                    0.0177191154261,
                                    0.001715239954501,
                                    0.0001115170045704,
                                    4.519167658314e-06,
                                    7.32985763543e-08};
    double near = oc_capped(x, 4);
    return near * oc_polynomial(above, near * near) / oc_polynomial(below, near * near);
}

OC_INLINE double oc_rough_erfc(double x) {
    /* erfc(x) exp(x^2), as a ratio for x from 0 to 11, where floats have run out */
    static const double above[8] = {0.9999999999029, 1.441214873474,   1.009462783334,
                                    0.4076931248306, 0.09452550919746, 0.01026815379411};
    static const double below[8] = {1,
                                    2.569594027516,
                                    2.908939433514,
                                    1.872736156116,
                                    0.7317374285287,
                                    0.1675411717769,
                                    0.01819984769143};
    double size = fabs(oc_capped(x, 30));
    double tail =
        oc_rough_exp(-size * size) * (oc_polynomial(above, size) / oc_polynomial(below, size));
    return x < 0 ? 2 - tail : tail;
}

#endif
