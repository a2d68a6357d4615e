/* What the records of the built-in operators are written with. Each is a row of its family's table.
 * Its functions serve every version, and symbolic and concrete sizes alike. */
#ifndef OC_OPS_ROW_H
#define OC_OPS_ROW_H

#include "onnxclean/rewrite.h"
#include "ops/axes/maps.h"
#include "ops/op.h"

/* Further fields follow by name. Beyond those that operator.h explains:
 *   data         tells apart operators that share their functions.
 *   on_elements  is the oc_symbolic that it does to the elements of integers and booleans.
 *   roles        are the oc_role of each input.
 * An output's element type is set before `rule` is called, where the schema implies it.
 *
 * A `kernel` that takes a tensor is an oc_filler. It is handed output 0, zeroed and in the shape
 * that the rule gave, and is not called if that is empty. */
/* clang-format off */
#define OC_OP(name, its_class, rule, kernel, its_traits, ...)                                      \
    {                                                                                              \
        .op_type = (name), .op_class = (its_class), .infer = (rule),                               \
        .run = _Generic((kernel), oc_filler *: oc_run_filler, default: (kernel)),                  \
        .fill = _Generic((kernel), oc_filler *: (kernel), default: NULL),                          \
        .traits = (its_traits), __VA_ARGS__                                                        \
    }
/* clang-format on */

typedef bool oc_filler(oc_call *call, oc_tensor *result);
bool oc_run_filler(oc_call *call);

/* Work and multiply-adds: work.c. */

double oc_work_of_product(const oc_call *call), oc_work_of_conv(const oc_call *call),
    oc_work_of_sort(const oc_call *call), oc_work_of_scoring(const oc_call *call),
    oc_no_work(const oc_call *call);
oc_dim oc_terms_of_conv(const oc_node *node), oc_terms_of_product(const oc_node *node);

/* Details: details.c. */

enum {
    OC_AT_JUMP = OC_LAST_BITS | OC_TINY_VALUES,
    OC_AT_POLE = OC_AT_JUMP | OC_SIGN_OF_ZERO,
    OC_EVERY_DETAIL = OC_AT_POLE | OC_NON_FINITE,
    OC_NEAR_ZERO = OC_TINY_VALUES | OC_SIGN_OF_ZERO,
};

typedef void oc_weighing(const oc_node *node, oc_details *details);
oc_weighing oc_weigh_terms, oc_weigh_factors, oc_weigh_divisor, oc_weigh_exponent;

/* Results that runtimes differ on: open_outcomes.c. */

typedef const char *oc_outcome_test(const oc_call *call);
oc_outcome_test oc_open_cast, oc_open_nan, oc_open_empty, oc_open_target, oc_open_scale,
    oc_open_division, oc_open_shift, oc_open_power, oc_open_sum, oc_open_scalar, oc_open_delimiter,
    oc_open_unsorted, oc_open_underflow;

/* Datatypes: datatypes/. */

typedef oc_typing oc_datatype_rule(const oc_node *node, const oc_typing *inputs);
oc_datatype_rule oc_typing_kept, oc_typing_float, oc_typing_add, oc_typing_sub, oc_typing_mul,
    oc_typing_layer, oc_typing_popcount, oc_typing_clip, oc_typing_sign, oc_typing_concat,
    oc_typing_scatter, oc_typing_pad, oc_typing_im2col, oc_typing_resize, oc_typing_max_pool,
    oc_typing_global_max_pool, oc_typing_int_quant, oc_typing_bipolar_quant, oc_typing_float_quant,
    oc_typing_thresholds, oc_typing_quant_pool, oc_typing_quantize, oc_typing_dequantize;

/* Ranges: ranges/. */

typedef bool oc_range_rule(oc_site *site);
oc_range_rule oc_derive_jump, oc_derive_pow, oc_derive_clip, oc_derive_variadic, oc_derive_cast,
    oc_derive_limits, oc_derive_conv, oc_derive_matmul, oc_derive_popcount, oc_derive_batch_norm,
    oc_derive_quant, oc_derive_float_quant, oc_derive_linear_quant, oc_derive_thresholds,
    oc_derive_quant_pool, oc_derive_max, oc_derive_min, oc_derive_sum, oc_derive_mean,
    oc_derive_position, oc_derive_any_element, oc_derive_blocks, oc_derive_gather, oc_derive_pad,
    oc_derive_resize, oc_derive_slice, oc_derive_split, oc_derive_tile, oc_derive_concat,
    oc_derive_copy, oc_derive_dropout, oc_derive_reshape, oc_derive_im2col, oc_derive_transpose;

/* An elementwise function, as far as running its kernel does not show it to a range rule. */
typedef struct oc_curve {
    /* What its results are multiples of. */
    enum { OC_NO_UNIT, OC_WHOLE, OC_SHARED_UNIT, OC_UNIT_PRODUCT, OC_UNIT_QUOTIENT } units;
    int roundings;    /* by which the kernel may stray from being monotonic */
    double turn;      /* besides 0; both signs are tried */
    double low, high; /* that no result passes, if they differ */
} oc_curve;

/* Products of a rising and a falling factor stray most, and their turns are only known to single
 * precision. */
enum { OC_LIBRARY_ROUNDINGS = 8, OC_GATED_ROUNDINGS = 512 };

#define OC_CURVE(rule, ...) .range = (rule), .curve = (&(const oc_curve){__VA_ARGS__})
#define OC_MONOTONIC(units) OC_CURVE(oc_derive_monotonic, units)
#define OC_SMOOTH(...) OC_CURVE(oc_derive_monotonic, OC_NO_UNIT, OC_LIBRARY_ROUNDINGS, __VA_ARGS__)
#define OC_GATED(turn) OC_CURVE(oc_derive_monotonic, OC_NO_UNIT, OC_GATED_ROUNDINGS, turn)

/* What several rows have in common. */

#define OC_FORGETS(what) .details.forgets = (what)
#define OC_READS(...) .details.reads = {__VA_ARGS__}
#define OC_OPEN(...) .open_outcomes = {__VA_ARGS__}
/* A float layer that `terms` products make each element of. */
#define OC_PRODUCTS(terms)                                                                         \
    .weights = 1, .multiply_adds = (terms), .datatype = oc_typing_layer,                           \
    .weigh_constants = oc_weigh_factors, OC_FORGETS(OC_SIGN_OF_ZERO)

#endif
