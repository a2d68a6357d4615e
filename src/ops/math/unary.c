/* Functions of one number. */
#include "ops/math/elementary.h"
#include "ops/math/loops.h"
#include "ops/math/symbolic.h"

#include <tgmath.h>

OC_REAL_LOOPS(acos, acos(a))
OC_REAL_LOOPS(acosh, acosh(a))
OC_REAL_LOOPS(asin, asin(a))
OC_REAL_LOOPS(asinh, asinh(a))
OC_REAL_LOOPS(atan, atan(a))
OC_REAL_LOOPS(atanh, atanh(a))
OC_REAL_LOOPS(ceil, ceil(a))
OC_REAL_LOOPS(cos, cos(a))
OC_REAL_LOOPS(cosh, cosh(a))
OC_REAL_LOOPS(erf, OC_ERF(a))
OC_REAL_LOOPS(exp, OC_EXP(a))
OC_REAL_LOOPS(expm1, OC_EXPM1(a))
OC_REAL_LOOPS(floor, floor(a))
OC_REAL_LOOPS(log, log(a))
OC_REAL_LOOPS(log1p, log1p(a))
OC_REAL_LOOPS(sin, sin(a))
OC_REAL_LOOPS(sinh, sinh(a))
OC_REAL_LOOPS(sqrt, sqrt(a))
OC_REAL_LOOPS(tan, tan(a))
OC_REAL_LOOPS(tanh, OC_TANH(a))
OC_REAL_LOOPS(round, rint(a))
OC_REAL_LOOPS(reciprocal, 1 / a)

OC_REAL_LOOPS(abs, fabs(a))
OC_LOOP(abs_ints, int64_t, int64_t, a < 0 ? 0 - (uint64_t)a : (uint64_t)a)
OC_LOOP(abs_naturals, uint64_t, uint64_t, a)
OC_REAL_LOOPS(neg, -a)
OC_WRAPPING_LOOP(neg, 0 - a)
OC_REAL_LOOPS(sign, isnan(a) ? a : (number)((a > 0) - (a < 0)))
OC_INTEGER_LOOPS(sign, a > 0 ? 1 : 0 - (a != 0))
OC_REAL_LOOPS(square, (a * a))
OC_WRAPPING_LOOP(square, (a * a))

const oc_loops oc_abs_loops = {OC_REALS(abs), OC_INTEGERS(abs)};
const oc_loops oc_square_loops = {OC_REALS(square), OC_WRAPPING(square)};

const oc_operator oc_unary_ops[] = {
    OC_FUNCTION("Abs", OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_ARITHMETIC, .data = &oc_abs_loops,
                .on_elements = OC_SYMBOLIC_ABS, OC_MONOTONIC(OC_SHARED_UNIT),
                OC_FORGETS(OC_SIGN_OF_ZERO)),
    OC_FUNCTION("Neg", OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_ARITHMETIC,
                OC_LOOPS(OC_REALS(neg), OC_WRAPPING(neg)), .on_elements = OC_SYMBOLIC_NEG,
                OC_MONOTONIC(OC_SHARED_UNIT)),
    OC_FUNCTION("Sign", OC_JUMPS | OC_RISES, OC_LOOPS(OC_REALS(sign), OC_INTEGERS(sign)),
                OC_MONOTONIC(OC_WHOLE), .datatype = oc_typing_sign, OC_OPEN(oc_open_nan)),
    OC_FUNCTION("Ceil", OC_JUMPS | OC_RISES, OC_LOOPS(OC_REALS(ceil)), OC_MONOTONIC(OC_WHOLE)),
    OC_FUNCTION("Floor", OC_JUMPS | OC_RISES, OC_LOOPS(OC_REALS(floor)), OC_MONOTONIC(OC_WHOLE)),
    OC_FUNCTION("Round", OC_JUMPS | OC_RISES, OC_LOOPS(OC_REALS(round)), OC_MONOTONIC(OC_WHOLE)),
    OC_FUNCTION("Acos", 0, OC_LOOPS(OC_REALS(acos)), OC_SMOOTH(.turn = 1), OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Acosh", 0, OC_LOOPS(OC_REALS(acosh)), OC_SMOOTH(.turn = 1),
                OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Asin", 0, OC_LOOPS(OC_REALS(asin)), OC_SMOOTH(.turn = 1), OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Asinh", OC_RISES, OC_LOOPS(OC_REALS(asinh)), OC_SMOOTH()),
    OC_FUNCTION("Atan", OC_RISES, OC_LOOPS(OC_REALS(atan)), OC_SMOOTH()),
    OC_FUNCTION("Atanh", 0, OC_LOOPS(OC_REALS(atanh)), OC_SMOOTH(.turn = 1),
                OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Cos", 0, OC_LOOPS(OC_REALS(cos)), OC_CURVE(oc_derive_limits, .low = -1, .high = 1),
                OC_FORGETS(OC_NEAR_ZERO), OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Cosh", 0, OC_LOOPS(OC_REALS(cosh)), OC_SMOOTH(.low = 1, .high = INFINITY)),
    OC_FUNCTION("Erf", OC_BLURS | OC_FLOAT16_SAFE | OC_RISES, OC_LOOPS(OC_REALS(erf)),
                OC_SMOOTH(.low = -1, .high = 1)),
    OC_FUNCTION("Exp", OC_RISES, OC_LOOPS(OC_REALS(exp)), OC_SMOOTH(), OC_FORGETS(OC_NEAR_ZERO),
                OC_OPEN(oc_open_underflow)),
    OC_FUNCTION("Expm1", 0, OC_LOOPS(OC_REALS(expm1)), OC_SMOOTH(.low = -1, .high = INFINITY)),
    OC_FUNCTION("Log", 0, OC_LOOPS(OC_REALS(log)), OC_SMOOTH(), OC_FORGETS(OC_SIGN_OF_ZERO),
                OC_READS(OC_AT_JUMP)),
    OC_FUNCTION("Log1p", 0, OC_LOOPS(OC_REALS(log1p)), OC_SMOOTH(.turn = 1)),
    OC_FUNCTION("Reciprocal", OC_ROUNDS_ONCE, OC_LOOPS(OC_REALS(reciprocal)),
                OC_MONOTONIC(OC_NO_UNIT), OC_READS(OC_AT_POLE), OC_OPEN(oc_open_underflow)),
    OC_FUNCTION("Sin", 0, OC_LOOPS(OC_REALS(sin)), OC_CURVE(oc_derive_limits, .low = -1, .high = 1),
                OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Sinh", OC_RISES, OC_LOOPS(OC_REALS(sinh)), OC_SMOOTH()),
    OC_FUNCTION("Sqrt", OC_ROUNDS_ONCE, OC_LOOPS(OC_REALS(sqrt)), OC_MONOTONIC(OC_NO_UNIT),
                OC_READS(OC_AT_JUMP)),
    OC_FUNCTION("Tan", 0, OC_LOOPS(OC_REALS(tan)), OC_READS(OC_LAST_BITS)),
    OC_FUNCTION("Tanh", OC_BLURS | OC_FLOAT16_SAFE | OC_RISES, OC_LOOPS(OC_REALS(tanh)),
                OC_SMOOTH(.low = -1, .high = 1)),
    {0},
};
