/* Arithmetic on two or more tensors. Integers wrap, and dividing one by zero is an error. */
#include "ops/math/loops.h"
#include "ops/math/symbolic.h"

#include <tgmath.h>

static int divide_by_zero(oc_span *span) {
    span->divided_by_zero = true;
    return 0;
}

/* In C, the lowest integer cannot be divided by -1. */
static int64_t quotient(int64_t a, int64_t b) {
    return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

static int64_t integer_modulo(int64_t a, int64_t b, bool truncates) {
    int64_t rest = b == -1 ? 0 : a % b;
    return !truncates && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static double real_modulo(double a, double b, bool truncates) {
    double rest = fmod(a, b);
    if (truncates)
        return rest;
    if (rest == 0)
        return copysign(0.0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

static int64_t integer_power(oc_span *span, int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1)
        return base == 0 ? divide_by_zero(span) : 0;
    uint64_t power = 1;
    uint64_t square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
        power *= bits & 1 ? square : 1;
    return (int64_t)power;
}

static double log_sum_exp(double a, double b) {
    if (a == b) /* perhaps infinite, and so not to be subtracted */
        return a + M_LN2;
    return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

OC_REAL_LOOPS(add, a + b)
OC_WRAPPING_LOOP(add, a + b)
OC_REAL_LOOPS(sub, a - b)
OC_WRAPPING_LOOP(sub, a - b)
OC_REAL_LOOPS(mul, (a * b))
OC_WRAPPING_LOOP(mul, (a * b))
OC_REAL_LOOPS(div, a / b)
OC_LOOP(div_ints, int64_t, int64_t, b ? quotient(a, b) : divide_by_zero(span))
OC_LOOP(div_naturals, uint64_t, uint64_t, b ? a / b : (number)divide_by_zero(span))
OC_REAL_LOOPS(mod, real_modulo(a, b, alpha != 0))
OC_LOOP(mod_ints, int64_t, int64_t, b ? integer_modulo(a, b, alpha != 0) : divide_by_zero(span))
OC_LOOP(mod_naturals, uint64_t, uint64_t, b ? a % b : (number)divide_by_zero(span))
OC_LOOP(pow_doubles, double, double, b == 2 ? a * a : pow(a, b))
OC_LOOP(pow_ints, int64_t, int64_t, integer_power(span, a, b))
OC_REAL_LOOPS(max, a > b || isnan(a) ? a : b)
OC_INTEGER_LOOPS(max, a > b ? a : b)
OC_REAL_LOOPS(min, a < b || isnan(a) ? a : b)
OC_INTEGER_LOOPS(min, a < b ? a : b)
OC_LOOP(log_sum_exp_doubles, double, double, log_sum_exp(a, b))

#define SQUARE_OR_CUBE(x, exponent) ((double)(x) * (x) * ((exponent) == 3 ? (x) : 1))
OC_LOOP(low_powers, float, float, SQUARE_OR_CUBE(a, b))
OC_LOOP(any_powers, float, float, b == 2 || b == 3 ? SQUARE_OR_CUBE(a, b) : pow(a, b))

/* Normalizations square and Gelu cubes, and a loop that never calls pow vectorizes. */
OC_VECTORIZED static void pow_floats(oc_span *span) {
    const float *exponents = span->terms[1];
    int has_others = 0;
    for (int64_t i = 0; i < span->count; i++)
        has_others |= exponents[i] != 2 && exponents[i] != 3;
    (has_others ? any_powers : low_powers)(span);
}

#define CLIP(x, low, high)                                                                         \
    ((x) < (low) ? ((low) > (high) ? (high) : (low)) : (x) > (high) ? (high) : (x))
OC_REAL_LOOPS(clip, CLIP(a, b, c))
OC_INTEGER_LOOPS(clip, CLIP(a, b, c))

const oc_loops oc_sum_loops = {OC_REALS(add), OC_WRAPPING(add)};
const oc_loops oc_product_loops = {OC_REALS(mul), OC_WRAPPING(mul)};
const oc_loops oc_max_loops = {OC_REALS(max), OC_INTEGERS(max)};
const oc_loops oc_min_loops = {OC_REALS(min), OC_INTEGERS(min)};
const oc_loops oc_log_sum_exp_loops = {.doubles = log_sum_exp_doubles};
static const oc_loops quotient_loops = {OC_REALS(div), OC_INTEGERS(div)};

static bool infer_variadic(oc_call *call) {
    return call->version < 8 ? oc_infer_equal_shapes(call) : oc_infer_broadcast(call);
}

OC_LOOP(copy_floats, float, float, a)
OC_LOOP(copy_doubles, double, double, a)
OC_WRAPPING_LOOP(copy, a)

/* Returns the output, with the loops folded over all inputs. */
static oc_tensor *fold_inputs(oc_call *call) {
    static const oc_loops copy = {OC_REALS(copy), OC_WRAPPING(copy)};
    oc_tensor *y = oc_output_unfilled(call, 0);
    if (!y)
        return NULL;
    oc_strided terms[2] = {oc_strided_of(call, oc_input(call, 0), y)};
    bool ok = call->input_count > 1 || oc_loops_apply(call, &copy, 1, terms, y);
    for (size_t i = 1; ok && i < call->input_count; i++) {
        terms[1] = oc_strided_of(call, oc_input(call, i), y);
        ok = oc_loops_apply(call, call->op->data, OC_COUNT(terms), terms, y);
        terms[0] = oc_strided_of(call, y, y);
    }
    return ok ? y : NULL;
}

static bool run_variadic(oc_call *call) {
    return fold_inputs(call) != NULL;
}

static bool run_mean(oc_call *call) {
    oc_tensor *y = fold_inputs(call);
    if (!y)
        return false;
    float count = (float)call->input_count;
    oc_strided terms[] = {oc_strided_of(call, y, y),
                          oc_strided_constant(call, OC_FLOAT, &count, y)};
    return oc_loops_apply(call, &quotient_loops, OC_COUNT(terms), terms, y);
}

static bool infer_clip(oc_call *call) {
    if (!oc_expect_scalar(call, 1) || !oc_expect_scalar(call, 2))
        return false;
    return oc_infer_same_shape(call);
}

/* A bound that is not given is the end of the finite range. */
static oc_strided clip_bound(oc_call *call, bool is_upper, const oc_tensor *y) {
    static const int64_t ints[] = {INT64_MIN, INT64_MAX};
    static const uint64_t naturals[] = {0, UINT64_MAX};
    const oc_tensor *given = oc_input(call, is_upper ? 2 : 1);
    if (given)
        return oc_strided_of(call, given, y);
    if (oc_dtype_is_integer(y->dtype))
        return oc_dtype_is_signed(y->dtype)
                   ? oc_strided_constant(call, OC_INT64, &ints[is_upper], y)
                   : oc_strided_constant(call, OC_UINT64, &naturals[is_upper], y);
    const char *name = is_upper ? "max" : "min";
    double limit = is_upper ? oc_dtype_highest(y->dtype) : oc_dtype_lowest(y->dtype);
    double bound = oc_call_attr(call, name) ? oc_call_float(call, name, 0) : limit;
    void *element = OC_NEW(call->arena, double);
    oc_convert(y->dtype, element, OC_DOUBLE, &bound, 1);
    return oc_strided_constant(call, y->dtype, element, y);
}

static bool run_clip(oc_call *call) {
    oc_tensor *y = oc_output_in_place(call, 0);
    if (!y)
        return false;
    oc_strided terms[] = {oc_strided_of(call, oc_input(call, 0), y), clip_bound(call, false, y),
                          clip_bound(call, true, y)};
    return oc_loops_apply(call, call->op->data, OC_COUNT(terms), terms, y);
}

const oc_operator oc_arithmetic_ops[] = {
    OC_BINARY("Add", OC_COMMUTATIVE | OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARITHMETIC,
              .data = &oc_sum_loops, .on_elements = OC_SYMBOLIC_ADD, OC_MONOTONIC(OC_SHARED_UNIT),
              .datatype = oc_typing_add, .weigh_constants = oc_weigh_terms),
    OC_BINARY("Sub", OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARITHMETIC,
              OC_LOOPS(OC_REALS(sub), OC_WRAPPING(sub)), .on_elements = OC_SYMBOLIC_SUB,
              OC_MONOTONIC(OC_SHARED_UNIT), .datatype = oc_typing_sub,
              .weigh_constants = oc_weigh_terms),
    OC_BINARY("Mul", OC_COMMUTATIVE | OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARITHMETIC,
              .data = &oc_product_loops, .on_elements = OC_SYMBOLIC_MUL,
              OC_MONOTONIC(OC_UNIT_PRODUCT), .datatype = oc_typing_mul,
              .weigh_constants = oc_weigh_factors, OC_OPEN(oc_open_underflow)),
    OC_BINARY("Div", OC_ROUNDS_ONCE | OC_FLOAT16_SAFE | OC_NO_COST | OC_ARITHMETIC,
              .data = &quotient_loops, .on_elements = OC_SYMBOLIC_DIV,
              OC_MONOTONIC(OC_UNIT_QUOTIENT), OC_READS(0, OC_AT_POLE),
              .weigh_constants = oc_weigh_divisor, OC_OPEN(oc_open_division, oc_open_underflow)),
    OC_BINARY("Mod", OC_JUMPS | OC_ARITHMETIC,
              OC_LOOPS(OC_REALS(mod), OC_INTEGERS(mod), .alpha = "fmod"),
              .on_elements = OC_SYMBOLIC_MOD, OC_OPEN(oc_open_division)),
    OC_BINARY("Pow", 0, OC_LOOPS(OC_REALS(pow), .ints = pow_ints),
              OC_CURVE(oc_derive_pow, OC_NO_UNIT, OC_LIBRARY_ROUNDINGS),
              .weigh_constants = oc_weigh_exponent, OC_OPEN(oc_open_power, oc_open_underflow)),
    OC_OP("Max", OC_BROADCASTING, infer_variadic, run_variadic,
          OC_COMMUTATIVE | OC_CHOOSES | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_RISES,
          .data = &oc_max_loops, .on_elements = OC_SYMBOLIC_MAX, OC_MONOTONIC(OC_SHARED_UNIT),
          OC_OPEN(oc_open_nan)),
    OC_OP("Min", OC_BROADCASTING, infer_variadic, run_variadic,
          OC_COMMUTATIVE | OC_CHOOSES | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_RISES,
          .data = &oc_min_loops, .on_elements = OC_SYMBOLIC_MIN, OC_MONOTONIC(OC_SHARED_UNIT),
          OC_OPEN(oc_open_nan)),
    OC_OP("Sum", OC_BROADCASTING, infer_variadic, run_variadic,
          OC_WIDENS | OC_COMMUTATIVE | OC_FLOAT16_SAFE, .data = &oc_sum_loops,
          .range = oc_derive_variadic),
    OC_OP("Mean", OC_BROADCASTING, infer_variadic, run_mean, OC_WIDENS | OC_COMMUTATIVE,
          .data = &oc_sum_loops, .range = oc_derive_variadic),
    OC_OP("Clip", OC_UNARY, infer_clip, run_clip,
          OC_ANY_RANK | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE | OC_NO_COST | OC_RISES,
          OC_LOOPS(OC_REALS(clip), OC_INTEGERS(clip)), .range = oc_derive_clip,
          .datatype = oc_typing_clip, OC_OPEN(oc_open_nan)),
    {0},
};
