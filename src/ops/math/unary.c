/* Functions of one number. */
#include "ops/math/elementary.h"
#include "ops/math/formula.h"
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

const oc_formula oc_abs_formula = {OC_REALS(abs), OC_INTEGERS(abs)};
const oc_formula oc_square_formula = {OC_REALS(square), OC_WRAPPING(square)};

#define UNARY(op_type, ...)                                                                        \
    { op_type, oc_infer_unary, oc_run_unary, __VA_ARGS__ }

const oc_op oc_unary_ops[] = {
    UNARY("Abs", 0, &oc_abs_formula, oc_symbolic_abs),
    UNARY("Neg", 0, OC_FORMULA(OC_REALS(neg), OC_WRAPPING(neg)), oc_symbolic_neg),
    UNARY("Sign", OC_OP_STEPS, OC_FORMULA(OC_REALS(sign), OC_INTEGERS(sign))),
    UNARY("Ceil", OC_OP_STEPS, OC_FORMULA(OC_REALS(ceil))),
    UNARY("Floor", OC_OP_STEPS, OC_FORMULA(OC_REALS(floor))),
    UNARY("Round", OC_OP_STEPS, OC_FORMULA(OC_REALS(round))),
    UNARY("Acos", 0, OC_FORMULA(OC_REALS(acos))),
    UNARY("Acosh", 0, OC_FORMULA(OC_REALS(acosh))),
    UNARY("Asin", 0, OC_FORMULA(OC_REALS(asin))),
    UNARY("Asinh", 0, OC_FORMULA(OC_REALS(asinh))),
    UNARY("Atan", 0, OC_FORMULA(OC_REALS(atan))),
    UNARY("Atanh", 0, OC_FORMULA(OC_REALS(atanh))),
    UNARY("Cos", 0, OC_FORMULA(OC_REALS(cos))),
    UNARY("Cosh", 0, OC_FORMULA(OC_REALS(cosh))),
    UNARY("Erf", 0, OC_FORMULA(OC_REALS(erf))),
    UNARY("Exp", 0, OC_FORMULA(OC_REALS(exp))),
    UNARY("Expm1", 0, OC_FORMULA(OC_REALS(expm1))),
    UNARY("Log", 0, OC_FORMULA(OC_REALS(log))),
    UNARY("Log1p", 0, OC_FORMULA(OC_REALS(log1p))),
    UNARY("Reciprocal", 0, OC_FORMULA(OC_REALS(reciprocal))),
    UNARY("Sin", 0, OC_FORMULA(OC_REALS(sin))),
    UNARY("Sinh", 0, OC_FORMULA(OC_REALS(sinh))),
    UNARY("Sqrt", 0, OC_FORMULA(OC_REALS(sqrt))),
    UNARY("Tan", 0, OC_FORMULA(OC_REALS(tan))),
    UNARY("Tanh", 0, OC_FORMULA(OC_REALS(tanh))),
    {0},
};
