/* Elementwise arithmetic. It is written once, as an expression, and becomes a plain loop
 * for each type that is computed in: float, double, int64 and uint64. Broadcasting and narrower
 * types are dealt with outside the loops, a block at a time, so that they vectorize. */
#ifndef OC_OPS_MATH_LOOPS_H
#define OC_OPS_MATH_LOOPS_H

#include "base/vector.h"
#include "ops/family.h"

enum { OC_MOST_OPERANDS = 3, OC_BLOCK = 512 };

/* Contiguous elements for a loop to work on. The result may be one of the terms. */
typedef struct {
    int64_t count;
    void *result;
    const void *terms[OC_MOST_OPERANDS];
    float alpha, beta;
    bool divided_by_zero;
} oc_span;

typedef void oc_loop(oc_span *span);

typedef struct {
    /* Integers with no loop of their own are computed as doubles. */
    oc_loop *floats, *doubles, *ints, *naturals, *strings;
    /* The attributes that the expression knows by these names. */
    const char *alpha, *beta;
    /* If the first attribute is a string: its values, of which `alpha` is the position. */
    const char *const *choices;
} oc_loops;

/* The expression sees the elements `a`, `b` and `c`, their type `number`, `alpha` and `beta`. */
#define OC_LOOP(name, type, result_type, expression)                                               \
    OC_VECTORIZED static void name(oc_span *span) {                                                \
        typedef type number;                                                                       \
        const oc_span s = *span;                                                                   \
        __attribute__((unused)) const float alpha = s.alpha;                                       \
        __attribute__((unused)) const float beta = s.beta;                                         \
        for (int64_t i = 0; i < s.count; i++) {                                                    \
            const number a = ((const number *)s.terms[0])[i];                                      \
            __attribute__((unused)) const number b = ((const number *)s.terms[1])[i];              \
            __attribute__((unused)) const number c = ((const number *)s.terms[2])[i];              \
            ((result_type *)s.result)[i] = (result_type)(expression);                              \
        }                                                                                          \
    }

#define OC_REAL_LOOPS(name, expression)                                                            \
    OC_LOOP(name##_floats, float, float, expression)                                               \
    OC_LOOP(name##_doubles, double, double, expression)
#define OC_INTEGER_LOOPS(name, expression)                                                         \
    OC_LOOP(name##_ints, int64_t, int64_t, expression)                                             \
    OC_LOOP(name##_naturals, uint64_t, uint64_t, expression)
/* One loop for both kinds of integer, where two's complement makes them alike. */
#define OC_WRAPPING_LOOP(name, expression) OC_LOOP(name##_bits, uint64_t, uint64_t, expression)

/* These name the loops above in the initializer of an oc_loops. */
#define OC_REALS(name) .floats = name##_floats, .doubles = name##_doubles
#define OC_INTEGERS(name) .ints = name##_ints, .naturals = name##_naturals
#define OC_WRAPPING(name) .ints = name##_bits, .naturals = name##_bits

/* The rows of operators that are a function of one element, and of two. */
#define OC_LOOPS(...) .data = (&(const oc_loops){__VA_ARGS__})
#define OC_FUNCTION(name, ...) OC_OP(name, OC_UNARY, oc_infer_unary, oc_run_unary, __VA_ARGS__)
#define OC_BINARY(name, ...)                                                                       \
    OC_OP(name, OC_BROADCASTING, oc_infer_binary, oc_run_binary, __VA_ARGS__)

/* The loops that reductions are made of. */
extern const oc_loops oc_sum_loops, oc_product_loops, oc_max_loops, oc_min_loops,
    oc_log_sum_exp_loops, oc_abs_loops, oc_square_loops;

typedef union {
    double real;
    int64_t integer;
    uint64_t natural;
} oc_wide;

/* double, int64 or uint64: whichever holds every value of a numeric type. */
oc_dtype oc_widest_dtype(oc_dtype dtype);
/* NULL if there is none for that type. */
oc_loop *oc_loop_for(const oc_loops *loops, oc_dtype dtype);
/* Applies a loop of one or two terms that has no parameters. */
void oc_loop_apply(oc_loop *loop, int64_t count, void *result, const void *a, const void *b);

/* An array that is read in the shape of the result. */
typedef struct {
    oc_dtype dtype;
    const void *data;
    const int64_t *strides;
} oc_strided;

/* Aligns the tensor's last axis with that of the result. */
oc_strided oc_strided_of(oc_call *call, const oc_tensor *tensor, const oc_tensor *result);
/* Aligns its first axis with `axis`, which must leave it room unless it has a single element. */
oc_strided oc_strided_at(oc_call *call, const oc_tensor *tensor, const oc_tensor *result,
                         int64_t axis);
/* Takes one element for all. */
oc_strided oc_strided_constant(oc_call *call, oc_dtype dtype, const void *element,
                               const oc_tensor *result);

/* Fills `result`. If that is boolean, the loops must write bytes. */
bool oc_loops_apply(oc_call *call, const oc_loops *loops, size_t count, const oc_strided *terms,
                    oc_tensor *result);

/* Rules and kernels for the operators whose `data` is an oc_loops. */

bool oc_infer_unary(oc_call *call);
/* Demands that all inputs have one shape. */
bool oc_infer_equal_shapes(oc_call *call);
/* Broadcasts two inputs, before opset 7 as `broadcast` and `axis` say. */
bool oc_infer_binary(oc_call *call);
/* Checks that input 1, placed at `axis` of input 0, can be broadcast to that. */
bool oc_expect_fit_at(oc_call *call, int64_t axis);
/* Input 1 is placed at `axis`. */
bool oc_run_binary_at(oc_call *call, int64_t axis);
bool oc_run_binary(oc_call *call);
bool oc_run_unary(oc_call *call);

#endif
