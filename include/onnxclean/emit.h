/* Shorthands for building nodes, in the form that the opset at hand asks for. Axes count from 0. */
#ifndef ONNXCLEAN_EMIT_H
#define ONNXCLEAN_EMIT_H

#include "onnxclean/annotation.h"
#include "onnxclean/importer.h"
#include "onnxclean/quantizer.h"

OC_BEGIN_API

void oc_copy_attrs(oc_node *node, const oc_node *model);
/* A node with one output, and the domain, operator, inputs and attributes of `model`, to be
 * changed. */
oc_node *oc_emit_copy(oc_rewriter *rewriter, const oc_node *model);
/* The same with one other input, and with all others and any number of outputs. */
oc_node *oc_emit_with_input(oc_rewriter *rewriter, const oc_node *model, size_t index,
                            oc_value *input);
oc_node *oc_emit_like(oc_rewriter *rewriter, const oc_node *model, oc_value *const *inputs,
                      size_t output_count);
/* Sets the attribute if the node's version has one, and else the input. */
void oc_give_ints(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                  const oc_ints *ints);
/* The same for the axes of a Squeeze, an Unsqueeze or a Reduce node. */
void oc_give_axes(oc_rewriter *rewriter, oc_node *node, const oc_ints *axes);
/* The same for a scalar with the element type of the node's first input. */
void oc_give_number(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                    double number);
/* Makes a Slice take these cuts, one for each axis of its data, and returns whether that changed
 * it. */
bool oc_give_cuts(oc_rewriter *rewriter, oc_node *slice, const oc_cut *cuts, bool states_steps);
/* Replaces the first output of `node` with `result`, unless that is NULL, or with that of a node.
 */
bool oc_replace_result(oc_rewriter *rewriter, const oc_node *node, oc_value *result);
bool oc_replace_node(oc_rewriter *rewriter, const oc_node *node, oc_node *replacement);

/* Gives `value` the datatype annotation of `source`, if that has one, and returns it. */
oc_value *oc_with_datatype_of(oc_value *value, const oc_value *source);
/* A constant with the element type and the datatype of `source`. NULL `elements` stand for a lack
 * of memory: that ends the pass, and the rule gets `source` to end with. */
oc_value *oc_constant_like(oc_rewriter *rewriter, oc_value *source, int64_t rank,
                           const int64_t *dims, const void *elements);
/* Plain nodes, at any opset, whose result has the datatype of `value`. `dims` are Reshape's. */
oc_value *oc_emit_transpose(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                            const int64_t *perm);
oc_value *oc_emit_reshape(oc_rewriter *rewriter, oc_value *value, int64_t rank,
                          const int64_t *dims);

oc_value *oc_scalar(oc_rewriter *rewriter, const char *role, oc_dtype dtype, double number);
/* An int64 tensor of shape [1]. */
oc_value *oc_one_int(oc_rewriter *rewriter, const char *role, int64_t number);
/* A scalar with the element type of `like`. */
oc_value *oc_number_like(oc_rewriter *rewriter, const oc_value *like, double number);
/* op(value, number), and number - value. Both need opset 7. */
oc_value *oc_apply_number(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                          double number);
oc_value *oc_subtracted_from(oc_rewriter *rewriter, double number, oc_value *value);
/* What an omitted bound of a Clip stands for: an end of the type's finite range. NULL if the type
 * is not known. */
oc_value *oc_clip_bound(oc_rewriter *rewriter, const oc_node *node, size_t input);
oc_value *oc_clipped(oc_rewriter *rewriter, oc_value *value, double low, double high);
/* The numbers from `first` to before `end`. */
oc_ints oc_int_range(oc_rewriter *rewriter, int64_t first, int64_t end);
int64_t *oc_repeated_int(oc_rewriter *rewriter, int64_t count, int64_t number);
/* One of qonnx's Quant nodes, with its bit width as a float constant. */
oc_value *oc_emit_quant(oc_rewriter *rewriter, oc_value *data, oc_value *scale, oc_value *zero,
                        oc_code_format format, const char *rounding);
/* A Gather, whose result has the datatype of `value`. */
oc_value *oc_gathered(oc_rewriter *rewriter, oc_value *value, int64_t axis, oc_value *indices);

/* These add no node where it would change nothing. */
oc_value *oc_over_axes(oc_rewriter *rewriter, const char *op_type, oc_value *value,
                       const oc_ints *axes); /* Squeeze, Unsqueeze, or a Reduce with keepdims */
oc_value *oc_unsqueezed_to(oc_rewriter *rewriter, oc_value *value, int64_t rank);
oc_value *oc_cast_to(oc_rewriter *rewriter, oc_value *value, oc_dtype dtype);
oc_value *oc_sliced(oc_rewriter *rewriter, oc_value *value, int64_t axis, int64_t start,
                    int64_t end);
oc_value *oc_concatenated(oc_rewriter *rewriter, int64_t axis, size_t count,
                          oc_value *const *parts);

/* These two rearrange a weight without hiding its quantizer, which hardware flows look for right in
 * front of the layer. A stored value gives a new initializer, that of a weight quantizer a new
 * quantizer of new initializers, and any other a plain node. The datatype annotation follows, and
 * the old value stays for its other readers. `perm` is valid for the value's rank. `dims` are sizes
 * whose product is the value's count, so neither 0 nor -1 has a special meaning. */
oc_value *oc_transposed(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *perm);
oc_value *oc_reshaped(oc_rewriter *rewriter, oc_value *value, int64_t rank, const int64_t *dims);
/* oc_unsqueezed_to, which reshapes a weight in that way. */
oc_value *oc_at_rank(oc_rewriter *rewriter, oc_value *value, int64_t rank);

/* Numbers, 0 and -1 that give `source` the shape of `result` for every size, or NULL. `result` has
 * the elements of `source`, and comes from a Reshape or another node that only changes a shape. */
int64_t *oc_constant_target(oc_rewriter *rewriter, const oc_value *source, const oc_value *result);

/* Declares the result types of the nodes from this id on. Without them qonnx runs nothing. */
void oc_declare_new_results(oc_model *model, size_t first_new);

/* Makes a vector broadcast along this axis of a tensor of this rank. */
oc_value *oc_along_axis(oc_rewriter *rewriter, oc_value *vector, int64_t axis, int64_t rank);
/* Arithmetic with an operand that matches the last axes of `data`, at any opset. */
oc_value *oc_apply_broadcast(oc_rewriter *rewriter, const char *op_type, oc_value *data,
                             oc_value *operand);
/* Arithmetic with a vector along the channels of `data`, which has this rank and is laid out as
 * for `layer`. */
oc_value *oc_apply_per_channel(oc_rewriter *rewriter, const char *op_type, const oc_node *layer,
                               int64_t rank, oc_value *data, oc_value *vector);

/* Corrects the datatype annotation of a value into which zeros were put, and returns it. */
oc_value *oc_admit_zero(oc_value *value);

/* Builds a formula that is written as an operator's body is, with the attributes of `node`, and
 * gives its first result. NULL after declining. */
oc_value *oc_emit_formula(oc_rewriter *rewriter, const oc_node *node, const char *text,
                          size_t input_count, oc_value *const *inputs);
/* The same over the node's own inputs. */
oc_value *oc_formula_of_inputs(oc_rewriter *rewriter, const oc_node *node, const char *text);
bool oc_operator_has_body(const char *op_type);
bool oc_node_has_body(const oc_node *node);
/* For a node that has one. It declines where the opset or the types do not allow it. */
bool oc_replace_with_body(oc_rewriter *rewriter, oc_node *node);
/* Why the body does not cover this node, at any opset; else NULL. */
const char *oc_body_obstacle(oc_rewriter *rewriter, const oc_node *node);
/* The first opset at which the body can be built, or 0 if there is none or it has an obstacle. */
int64_t oc_opset_for_body(const oc_node *node);
/* What nodes are to be lowered to. */
typedef struct {
    /* Where the operator is there in another form, it may say what is wrong with this one. */
    oc_fitness (*fit)(oc_rewriter *rewriter, const oc_node *node, const void *context,
                      const char **fault);
    const void *context;
    const oc_rule *rules; /* further lowerings, which come first; may be NULL */
    bool prefers_direct;  /* short chains that lose no values come first, whatever their place */
    bool folds;           /* constants are computed on the way */
    bool assumes_finite;  /* no input of the model is a NaN or an infinity */
} oc_lowering_goal;

/* A rule for any pass: replaces a node that does not fit with nodes that all do, or declines. */
bool oc_lower_towards(oc_rewriter *rewriter, oc_node *node, const oc_lowering_goal *goal);
/* Why that has left the node. NULL if no lowering is for such a node. */
const char *oc_lowering_obstacle(oc_rewriter *rewriter, oc_node *node,
                                 const oc_lowering_goal *goal);
/* The same rule, where any other operator will do. */
bool oc_lower_node(oc_rewriter *rewriter, oc_node *node);
/* The rule of SplitToSlices, and what GemmToMatMul builds once it has checked the node. */
bool oc_slice_parts(oc_rewriter *rewriter, oc_node *split);
oc_value *oc_gemm_by_matmul(oc_rewriter *rewriter, const oc_node *gemm);
/* Rules that make a Pad or a Resize list every axis, and so need no `axes`. */
bool oc_pad_every_axis(oc_rewriter *rewriter, oc_node *node);
bool oc_resize_every_axis(oc_rewriter *rewriter, oc_node *node);
/* Rules that rid a Reshape of `allowzero`, and a Shape of `start` and `end`. */
bool oc_reshape_without_allowzero(oc_rewriter *rewriter, oc_node *node);
bool oc_slice_whole_shape(oc_rewriter *rewriter, oc_node *node);
/* What UpgradeOpset does with `at_least`, for a pass that is about to emit newer operators. */
void oc_raise_opset(oc_rewriter *rewriter, int64_t at_least);
/* What RemoveStaticGraphInputs does, for a pass that is about to rearrange weights. */
void oc_remove_static_inputs(oc_rewriter *rewriter, bool keeps_defaults);

OC_END_API
#endif
