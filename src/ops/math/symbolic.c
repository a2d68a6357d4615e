/* Arithmetic, comparison and logic on the symbolic elements of small integer tensors. */
#include "ops/math/symbolic.h"

static oc_dim negated(oc_dim x) {
    return oc_dim_sub(oc_dim_of(0), x);
}

/* 1 if it is never negative, else -1 if it is never positive, else unknown. */
static oc_dim sign_of(oc_dim x) {
    if (oc_dim_at_most(oc_dim_of(0), x))
        return oc_dim_of(1);
    return oc_dim_at_most(x, oc_dim_of(0)) ? oc_dim_of(-1) : oc_dim_unknown();
}

static oc_dim magnitude(oc_dim x) {
    return oc_dim_mul(sign_of(x), x);
}

/* Applies an operation to the magnitudes, where rounding down and toward zero agree. */
static oc_dim toward_zero(oc_dim (*operation)(oc_dim, oc_dim), oc_dim sign, const oc_dim *x) {
    if (oc_dim_is_unknown(sign) || oc_dim_is_unknown(sign_of(x[1])))
        return oc_dim_unknown();
    return oc_dim_mul(sign, operation(magnitude(x[0]), magnitude(x[1])));
}

static oc_dim quotient(const oc_dim *x) {
    if (oc_dim_is(oc_dim_mod(x[0], x[1]), 0)) /* nothing is rounded, so signs do not matter */
        return oc_dim_floor_div(x[0], x[1]);
    oc_dim sign = oc_dim_mul(sign_of(x[0]), sign_of(x[1]));
    return toward_zero(oc_dim_floor_div, sign, x);
}

static oc_dim fold(const oc_call *call, oc_dim (*operation)(oc_dim, oc_dim), const oc_dim *x) {
    oc_dim result = x[0];
    for (size_t i = 1; i < call->input_count; i++)
        result = operation(result, x[i]);
    return result;
}

static oc_dim truth(bool always, bool never) {
    return always || never ? oc_dim_of(always) : oc_dim_unknown();
}

static bool is_true(oc_dim x) {
    return oc_dim_differs(x, oc_dim_of(0));
}

static bool is_false(oc_dim x) {
    return oc_dim_is(x, 0);
}

oc_dim oc_symbolic_result(const oc_call *call, const oc_dim *x) {
    oc_dim a = x[0], b = x[call->input_count > 1];
    switch ((oc_symbolic)call->op->on_elements) {
    case OC_SYMBOLIC_ADD: return oc_dim_add(a, b);
    case OC_SYMBOLIC_SUB: return oc_dim_sub(a, b);
    case OC_SYMBOLIC_MUL: return oc_dim_mul(a, b);
    case OC_SYMBOLIC_DIV: return quotient(x);
    case OC_SYMBOLIC_MOD:
        return oc_call_int(call, "fmod", 0) ? toward_zero(oc_dim_mod, sign_of(a), x)
                                            : oc_dim_mod(a, b);
    case OC_SYMBOLIC_NEG: return negated(a);
    case OC_SYMBOLIC_ABS: return oc_dim_max(a, negated(a));
    case OC_SYMBOLIC_MIN: return fold(call, oc_dim_min, x);
    case OC_SYMBOLIC_MAX: return fold(call, oc_dim_max, x);
    case OC_SYMBOLIC_EQUAL: return truth(oc_dim_equal(a, b), oc_dim_differs(a, b));
    case OC_SYMBOLIC_LESS: return truth(oc_dim_less(a, b), oc_dim_at_most(b, a));
    case OC_SYMBOLIC_LESS_OR_EQUAL: return truth(oc_dim_at_most(a, b), oc_dim_less(b, a));
    case OC_SYMBOLIC_GREATER: return truth(oc_dim_less(b, a), oc_dim_at_most(a, b));
    case OC_SYMBOLIC_GREATER_OR_EQUAL: return truth(oc_dim_at_most(b, a), oc_dim_less(a, b));
    case OC_SYMBOLIC_NOT: return truth(is_false(a), is_true(a));
    case OC_SYMBOLIC_AND: return truth(is_true(a) && is_true(b), is_false(a) || is_false(b));
    case OC_SYMBOLIC_OR: return truth(is_true(a) || is_true(b), is_false(a) && is_false(b));
    case OC_SYMBOLIC_XOR: return truth(oc_dim_differs(a, b), oc_dim_equal(a, b));
    case OC_SYMBOLIC_WHERE:
        return is_true(a) || oc_dim_equal(b, x[2]) ? b : is_false(a) ? x[2] : oc_dim_unknown();
    case OC_SYMBOLIC_CAST:
        return call->outputs[0].type->dtype == OC_BOOL ? truth(is_true(a), is_false(a)) : a;
    }
    return oc_dim_unknown();
}
