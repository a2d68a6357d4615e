/* Comparisons, logic, operations on bits, and Where. */
#include "ops/math/loops.h"
#include "ops/math/symbolic.h"

#define REAL_TESTS(name, expression)                                                               \
    OC_LOOP(name##_floats, float, uint8_t, expression)                                             \
    OC_LOOP(name##_doubles, double, uint8_t, expression)
#define COMPARISONS(name, expression)                                                              \
    REAL_TESTS(name, expression)                                                                   \
    OC_LOOP(name##_ints, int64_t, uint8_t, expression)                                             \
    OC_LOOP(name##_naturals, uint64_t, uint8_t, expression)

COMPARISONS(equal, a == b)
OC_LOOP(equal_strings, oc_string, uint8_t, oc_string_equal(a, b))
COMPARISONS(less, a < b)
COMPARISONS(at_most, a <= b)
COMPARISONS(greater, a > b)
COMPARISONS(at_least, a >= b)
REAL_TESTS(is_nan, isnan(a) != 0)
REAL_TESTS(is_inf, isinf(a) && (a < 0 ? alpha : beta) != 0)

OC_LOOP(logical_not, uint64_t, uint8_t, !a)
OC_LOOP(logical_and, uint64_t, uint8_t, (a & b))
OC_LOOP(logical_or, uint64_t, uint8_t, a | b)
OC_LOOP(logical_xor, uint64_t, uint8_t, a ^ b)

OC_WRAPPING_LOOP(bitwise_not, ~a)
OC_WRAPPING_LOOP(bitwise_and, (a & b))
OC_WRAPPING_LOOP(bitwise_or, a | b)
OC_WRAPPING_LOOP(bitwise_xor, a ^ b)

static const char *const directions[] = {"LEFT", "RIGHT", NULL};

/* `sign` is all ones for a negative number. A negative distance counts as a very long one. */
static uint64_t shifted(uint64_t bits, uint64_t sign, uint64_t distance, bool rightward) {
    if (distance >= 64)
        return rightward ? sign : 0;
    return rightward ? ((bits ^ sign) >> distance) ^ sign : bits << distance;
}

OC_LOOP(shift_ints, uint64_t, uint64_t, shifted(a, 0 - (a >> 63), b, alpha != 0))
OC_LOOP(shift_naturals, uint64_t, uint64_t, shifted(a, 0, b, alpha != 0))

/* Inlined where `size` is a constant, the copy becomes a single move. */
static inline void select_run(const oc_walk *w, const oc_strided *terms, char *y, size_t size) {
    const oc_walk walk = *w;
    const uint8_t *condition = (const uint8_t *)terms[0].data + walk.offset[0];
    const char *yes = (const char *)terms[1].data + (size_t)walk.offset[1] * size;
    const char *no = (const char *)terms[2].data + (size_t)walk.offset[2] * size;
    for (int64_t i = 0; i < walk.length; i++) {
        const char *source = condition[i * walk.step[0]] ? yes + (size_t)(i * walk.step[1]) * size
                                                         : no + (size_t)(i * walk.step[2]) * size;
        memcpy(y + (size_t)i * size, source, size);
    }
}

/* Both sides are loaded, so that there is no branch. */
OC_INLINE void blend(int64_t count, const uint8_t *condition, const float *yes, int64_t yes_step,
                     const float *no, int64_t no_step, float *restrict y) {
    for (int64_t i = 0; i < count; i++) {
        float a = yes[i * yes_step];
        float b = no[i * no_step];
        y[i] = condition[i] ? a : b;
    }
}

/* A mask mostly chooses between an array and a constant. */
OC_VECTORIZED static void blend_run(const oc_walk *w, const oc_strided *terms, float *y) {
    const uint8_t *condition = (const uint8_t *)terms[0].data + w->offset[0];
    const float *yes = (const float *)terms[1].data + w->offset[1];
    const float *no = (const float *)terms[2].data + w->offset[2];
    if (w->step[1] && w->step[2])
        blend(w->length, condition, yes, 1, no, 1, y);
    else if (w->step[1])
        blend(w->length, condition, yes, 1, no, 0, y);
    else if (w->step[2])
        blend(w->length, condition, yes, 0, no, 1, y);
    else
        blend(w->length, condition, yes, 0, no, 0, y);
}

static bool run_where(oc_call *call) {
    oc_tensor *y = oc_output_unfilled(call, 0);
    if (!y)
        return false;
    oc_strided terms[OC_MOST_OPERANDS];
    const int64_t *strides[OC_MOST_OPERANDS];
    for (size_t i = 0; i < OC_MOST_OPERANDS; i++) {
        terms[i] = oc_strided_of(call, oc_input(call, i), y);
        strides[i] = terms[i].strides;
    }
    size_t size = oc_dtype_size(y->dtype);
    oc_walk walk = oc_walk_new(call->arena, y->rank, y->dims, OC_MOST_OPERANDS, strides);
    for (char *next = y->data; oc_walk_next(&walk); next += (size_t)walk.length * size) {
        if (y->dtype == OC_FLOAT && walk.step[0] == 1)
            blend_run(&walk, terms, (float *)next);
        else if (size == sizeof(float))
            select_run(&walk, terms, next, sizeof(float));
        else
            select_run(&walk, terms, next, size);
    }
    return true;
}

#define ORDER(name, loops, symbolic)                                                               \
    OC_BINARY(name, OC_JUMPS | OC_COMPARES | OC_ARITHMETIC,                                        \
              OC_LOOPS(OC_REALS(loops), OC_INTEGERS(loops)), .on_elements = (symbolic),            \
              OC_MONOTONIC(OC_WHOLE), OC_READS(OC_NON_FINITE, OC_NON_FINITE))

const oc_operator oc_logic_ops[] = {
    OC_BINARY("Equal", OC_JUMPS | OC_COMMUTATIVE | OC_COMPARES,
              OC_LOOPS(OC_REALS(equal), OC_INTEGERS(equal), .strings = equal_strings),
              .on_elements = OC_SYMBOLIC_EQUAL, OC_READS(OC_NON_FINITE, OC_NON_FINITE)),
    ORDER("Less", less, OC_SYMBOLIC_LESS),
    ORDER("LessOrEqual", at_most, OC_SYMBOLIC_LESS_OR_EQUAL),
    ORDER("Greater", greater, OC_SYMBOLIC_GREATER),
    ORDER("GreaterOrEqual", at_least, OC_SYMBOLIC_GREATER_OR_EQUAL),
    OC_BINARY("And", OC_COMMUTATIVE, OC_LOOPS(.naturals = logical_and),
              .on_elements = OC_SYMBOLIC_AND, OC_MONOTONIC(OC_WHOLE)),
    OC_BINARY("Or", OC_COMMUTATIVE, OC_LOOPS(.naturals = logical_or), .on_elements = OC_SYMBOLIC_OR,
              OC_MONOTONIC(OC_WHOLE)),
    OC_BINARY("Xor", OC_COMMUTATIVE, OC_LOOPS(.naturals = logical_xor),
              .on_elements = OC_SYMBOLIC_XOR, OC_MONOTONIC(OC_WHOLE)),
    OC_BINARY("BitwiseAnd", OC_COMMUTATIVE, OC_LOOPS(OC_WRAPPING(bitwise_and))),
    OC_BINARY("BitwiseOr", OC_COMMUTATIVE, OC_LOOPS(OC_WRAPPING(bitwise_or))),
    OC_BINARY("BitwiseXor", OC_COMMUTATIVE, OC_LOOPS(OC_WRAPPING(bitwise_xor))),
    OC_BINARY("BitShift", 0,
              OC_LOOPS(OC_INTEGERS(shift), .alpha = "direction", .choices = directions),
              OC_OPEN(oc_open_shift)),
    OC_FUNCTION("Not", 0, OC_LOOPS(.naturals = logical_not), .on_elements = OC_SYMBOLIC_NOT,
                OC_MONOTONIC(OC_WHOLE)),
    OC_FUNCTION("BitwiseNot", 0, OC_LOOPS(OC_WRAPPING(bitwise_not))),
    OC_FUNCTION("IsNaN", 0, OC_LOOPS(OC_REALS(is_nan)), OC_READS(OC_LAST_BITS | OC_NON_FINITE)),
    OC_FUNCTION("IsInf", 0,
                OC_LOOPS(OC_REALS(is_inf), .alpha = "detect_negative", .beta = "detect_positive"),
                OC_READS(OC_LAST_BITS | OC_NON_FINITE)),
    OC_OP("Where", OC_BROADCASTING, oc_infer_broadcast, run_where,
          OC_CHOOSES | OC_NEVER_ROUNDS | OC_FLOAT16_SAFE, .on_elements = OC_SYMBOLIC_WHERE,
          OC_MONOTONIC(OC_SHARED_UNIT)),
    {0},
};
