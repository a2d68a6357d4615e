/* Values that are integers times a scale plus a bias, which is what streamlining works with. */
#ifndef OC_TRANSFORMS_SCALED_H
#define OC_TRANSFORMS_SCALED_H

#include "onnxclean/axes.h"
#include "onnxclean/emit.h"
#include "onnxclean/execute.h"

/* (integer + offset) * scale + bias. The offset is whole, and is kept apart from the bias so that
 * a zero point cancels exactly. */
typedef struct {
    double offset, scale, bias;
} oc_scaling;

typedef struct {
    oc_value *integers;
    int64_t axis, count; /* along which the scaling varies; OC_NO_AXIS and 1 if it does not */
    oc_scaling *channels;
    bool is_exact; /* oc_emit_scaled gives the very bits of the value that this was read from */
} oc_scaled;

static inline oc_scaling oc_scaling_at(const oc_scaled *scaled, int64_t channel) {
    return scaled->channels[scaled->count == 1 ? 0 : channel];
}

/* Whether it is float32, and annotated as integers. */
bool oc_holds_integers(const oc_value *value);
enum { OC_UNKNOWN_WIDTH = 64 };

/* Marks a new value as such, until NarrowDataTypes finds its width. */
oc_value *oc_as_integers(oc_value *value);

/* The one input of a node that is no constant, if the node makes each element from that at the same
 * place, with constants that vary along `axis` at most. An axis of OC_NO_AXIS may become one. */
oc_value *oc_only_variable(oc_rewriter *rewriter, const oc_node *node, int64_t *axis);

/* With a scale of 1 in each of `count` channels. */
oc_scaled oc_new_scaled(oc_rewriter *rewriter, oc_value *integers, int64_t axis, int64_t count);
/* Makes one channel of them if all are alike. */
void oc_compact_scaled(oc_scaled *scaled);
/* Looks up through arithmetic with constants, as far as there are integers. False if there are
 * none.
 */
bool oc_read_scaled(oc_rewriter *rewriter, oc_value *value, oc_scaled *scaled);

/* The Add and the Mul and the Add that give the value, without those that would do nothing. */
oc_value *oc_emit_scaled(oc_rewriter *rewriter, const oc_scaled *scaled);
/* Makes the offsets part of the integers. False if a bias is left that is no whole offset. */
bool oc_add_in_offsets(oc_rewriter *rewriter, oc_scaled *scaled);
/* Makes a whole factor for each channel part of the integers, and takes it out of the scale. */
void oc_multiply_in(oc_rewriter *rewriter, oc_scaled *scaled, const double *factors);

/* The state of rules that run nodes. */
typedef struct {
    oc_executor *executor;
    size_t first_new_node;
} oc_evaluator;

void oc_apply_evaluating_rules(oc_rewriter *rewriter, const oc_rule *rules);
/* A tensor of the rank of the integers, of `rows` numbers for each channel, a row after a row. */
oc_tensor *oc_new_rows(oc_rewriter *rewriter, const oc_scaled *form, int64_t rows,
                       const float *numbers);
/* oc_execute_on, with the executor of the pass. */
bool oc_run_on(oc_rewriter *rewriter, const oc_node *node, const oc_tensor *const *inputs,
               oc_tensor **outputs);

/* The tensors that stand for one or two values, with a row for each case and a column for each
 * channel. */
typedef struct {
    oc_rewriter *rewriter;
    const oc_value *values[2];
    oc_tensor *tensors[2];
} oc_cases;

/* What `value` is in those cases, for the caller to release. NULL if a node on the way fails. */
oc_tensor *oc_evaluate(const oc_cases *c, const oc_value *value);

/* The axes of a Conv, a ConvTranspose or a MatMul by a matrix. */
typedef struct {
    int64_t data_axis, result_axis;  /* of the channels */
    int64_t input_axis, output_axis; /* of the weights */
    int64_t groups;
} oc_layer_axes;

bool oc_read_layer_axes(const oc_node *node, oc_layer_axes *axes);
/* The position along an axis of the element with this index. */
int64_t oc_place_along(const oc_tensor *tensor, int64_t axis, int64_t index);

/* Whether it is a Mul whose second operand is stored, and all 1 or -1. */
bool oc_multiplies_by_signs(const oc_node *node);

/* Whether a layer or a pool adds zeros to its data. */
bool oc_sums_padding(const oc_node *node);
/* Whether every scale is a power of two and there is no bias, so that no sum rounds. */
bool oc_sums_exactly(const oc_scaled *sums);

/* The rules of MoveScales in layers.c and averages.c. */
bool oc_scale_past_layer(oc_rewriter *rewriter, oc_node *node);
bool oc_scale_past_average(oc_rewriter *rewriter, oc_node *node);
bool oc_replace_with_scaled(oc_rewriter *rewriter, oc_value *value, oc_scaled *scaled);

#endif
