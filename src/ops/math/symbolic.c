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

oc_dim oc_symbolic_add(const oc_call *call, const oc_dim *x) {
    (void)call;
    return oc_dim_add(x[0], x[1]);
}

oc_dim oc_symbolic_sub(const oc_call *call, const oc_dim *x) {
    (void)call;
    return oc_dim_sub(x[0], x[1]);
}

oc_dim oc_symbolic_mul(const oc_call *call, const oc_dim *x) {
    (void)call;
    return oc_dim_mul(x[0], x[1]);
}

oc_dim oc_symbolic_div(const oc_call *call, const oc_dim *x) {
    (void)call;
    if (oc_dim_is(oc_dim_mod(x[0], x[1]), 0)) /* nothing is rounded, so signs do not matter */
        return oc_dim_floor_div(x[0], x[1]);
    oc_dim sign = oc_dim_mul(sign_of(x[0]), sign_of(x[1]));
    return toward_zero(oc_dim_floor_div, sign, x);
}

oc_dim oc_symbolic_mod(const oc_call *call, const oc_dim *x) {
    if (oc_call_int(call, "fmod", 0))
        return toward_zero(oc_dim_mod, sign_of(x[0]), x);
    return oc_dim_mod(x[0], x[1]);
}

oc_dim oc_symbolic_neg(const oc_call *call, const oc_dim *x) {
    (void)call;
    return negated(x[0]);
}

oc_dim oc_symbolic_abs(const oc_call *call, const oc_dim *x) {
    (void)call;
    return oc_dim_max(x[0], negated(x[0]));
}

static oc_dim fold(const oc_call *call, oc_dim (*operation)(oc_dim, oc_dim), const oc_dim *x) {
    oc_dim result = x[0];
    for (size_t i = 1; i < call->input_count; i++)
        result = operation(result, x[i]);
    return result;
}

oc_dim oc_symbolic_min(const oc_call *call, const oc_dim *x) {
    return fold(call, oc_dim_min, x);
}

oc_dim oc_symbolic_max(const oc_call *call, const oc_dim *x) {
    return fold(call, oc_dim_max, x);
}

static oc_dim truth(bool always, bool never) {
    return always || never ? oc_dim_of(always) : oc_dim_unknown();
}

oc_dim oc_symbolic_equal(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(oc_dim_equal(x[0], x[1]), oc_dim_differs(x[0], x[1]));
}

oc_dim oc_symbolic_less(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(oc_dim_less(x[0], x[1]), oc_dim_at_most(x[1], x[0]));
}

oc_dim oc_symbolic_less_or_equal(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(oc_dim_at_most(x[0], x[1]), oc_dim_less(x[1], x[0]));
}

oc_dim oc_symbolic_greater(const oc_call *call, const oc_dim *x) {
    return oc_symbolic_less(call, (oc_dim[]){x[1], x[0]});
}

oc_dim oc_symbolic_greater_or_equal(const oc_call *call, const oc_dim *x) {
    return oc_symbolic_less_or_equal(call, (oc_dim[]){x[1], x[0]});
}

static bool is_true(oc_dim x) {
    return oc_dim_differs(x, oc_dim_of(0));
}

static bool is_false(oc_dim x) {
    return oc_dim_is(x, 0);
}

oc_dim oc_symbolic_not(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(is_false(x[0]), is_true(x[0]));
}

oc_dim oc_symbolic_and(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(is_true(x[0]) && is_true(x[1]), is_false(x[0]) || is_false(x[1]));
}

oc_dim oc_symbolic_or(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(is_true(x[0]) || is_true(x[1]), is_false(x[0]) && is_false(x[1]));
}

oc_dim oc_symbolic_xor(const oc_call *call, const oc_dim *x) {
    (void)call;
    return truth(oc_dim_differs(x[0], x[1]), oc_dim_equal(x[0], x[1]));
}

oc_dim oc_symbolic_where(const oc_call *call, const oc_dim *x) {
    (void)call;
    if (is_true(x[0]) || oc_dim_equal(x[1], x[2]))
        return x[1];
    return is_false(x[0]) ? x[2] : oc_dim_unknown();
}

oc_dim oc_symbolic_cast(const oc_call *call, const oc_dim *x) {
    if (call->outputs[0].type->dtype == OC_BOOL)
        return truth(is_true(x[0]), is_false(x[0]));
    return x[0];
}
