/* What it takes to bring a node from one version of its operator to the next. */
#ifndef OC_TRANSFORMS_OPSET_UPGRADE_H
#define OC_TRANSFORMS_OPSET_UPGRADE_H

#include "onnxclean/emit.h"

/* The node is already read under the newer opset, and so are the nodes emitted for it. Returns
 * whether it had to change anything. Where nothing exact can be done, it fails the pass. */
typedef bool oc_converter(oc_rewriter *rewriter, oc_node *node);

typedef struct {
    int64_t opset;
    const char *op_types; /* separated by spaces */
    oc_converter *convert;
    const char *reads[3];       /* attributes whose values `convert` must know */
    const char *inputs[2];      /* attributes that become the inputs from 1 up */
    const char *optional_input; /* one more, after those */
    const char *drops[2];
} oc_upgrade_conversion;

/* Whether it is among these words, which are separated by spaces. */
bool oc_is_among_words(const char *words, const char *word);
/* NULL if the version that `opset` brings has none. */
const oc_upgrade_conversion *oc_find_upgrade(const char *op_type, int64_t opset);
/* Whether that version leaves the meaning of every valid node as it is. */
bool oc_version_is_compatible(const char *op_type, int64_t opset);

/* From opset 13, ONNX's checker expands MeanVarianceNormalization to a body that has no default for
 * `axes`. This states them on the way to such an opset, and returns whether it did. */
bool oc_state_normalized_axes(oc_node *node, int64_t goal);

/* The rewriter's state during the pass. */
typedef struct {
    int64_t opset;   /* that the model is raised to, or 0 if its imports stay */
    oc_table *given; /* which attributes of functions every call gives */
} oc_upgrade;

/* loadable.c keeps a model that onnxruntime loaded loadable, once its opset has changed. */

#define OC_KEEP_LOADABLE_OPTION                                                                    \
    {                                                                                              \
        "keep_loadable", OC_OPTION_BOOL, "true",                                                   \
            "if onnxruntime loads the model, convert around nodes that lose their kernel, or fail" \
    }

bool oc_model_loads_in_onnxruntime(const oc_model *model);
/* Puts nodes that have a kernel in place of each that has none, or fails the pass. */
void oc_restore_kernels(oc_rewriter *rewriter);

/* The edits that converters share. */

/* The opset at which the node will end up. */
int64_t oc_upgrade_goal(const oc_rewriter *rewriter, const oc_node *node);
/* Fails the pass, and returns false. */
bool oc_upgrade_refuse(oc_rewriter *rewriter, const oc_node *node, const char *reason);
/* Whether the node states the attribute. It fails the pass if that may depend on the caller. */
bool oc_upgrade_states(oc_rewriter *rewriter, const oc_node *node, const char *name);
/* Removes the attribute, and returns whether the node stated it. */
bool oc_drop_attr(oc_node *node, const char *name);
/* Gives the attribute a new name, if the node states it. */
bool oc_upgrade_rename(oc_node *node, const char *from, const char *to);
/* Moves an attribute, if the node states it, to an input: a list as rank 1, an item as a scalar. */
bool oc_upgrade_move(oc_rewriter *rewriter, oc_node *node, const char *name, size_t input);
/* Likewise for a float that takes the element type of the node's first input. */
bool oc_upgrade_move_real(oc_rewriter *rewriter, oc_node *node, const char *name, size_t input);

/* The element type that the node's first input and output share, if either is known. */
oc_dtype oc_upgrade_dtype(const oc_node *node);
/* Without allowzero, a 0 in Reshape's `shape` copies the operand's size on that axis. So `value`,
 * of rank 1 or 2, gains a leading axis for each of those: of size 0 for a 0, and else of size 1. */
oc_value *oc_with_zeros_to_copy(oc_rewriter *rewriter, oc_value *value, size_t rank,
                                oc_value *shape);
/* `value` with the shape of `original`, of which it is the flattened form, whatever is empty. */
oc_value *oc_upgrade_unflatten(oc_rewriter *rewriter, const oc_node *node, oc_value *value,
                               oc_value *original);
/* Removes the node. Its outputs give way to `results`, and any past those must have no use. */
bool oc_upgrade_replace(oc_rewriter *rewriter, oc_node *node, size_t count,
                        oc_value *const *results);

/* The converters, each named after the opset that it arrives at. */

oc_converter oc_lp_pool_2, oc_pad_2, oc_split_2, oc_concat_4, oc_cast_6, oc_selu_6, oc_tile_6,
    oc_broadcast_7, oc_prelu_7;
oc_converter oc_batch_norm_7, oc_batch_norm_9, oc_batch_norm_14, oc_group_norm_21, oc_softmax_13;
oc_converter oc_upsample_7, oc_upsample_10, oc_resize_11, oc_resize_13, oc_roi_align_16,
    oc_grid_sample_20;
oc_converter oc_dropout_7, oc_dropout_10, oc_top_k_10, oc_clip_11, oc_pad_11, oc_scatter_11,
    oc_split_18, oc_quantize_19, oc_dft_20, oc_cast_24, oc_hamming_29, oc_compute_in_double;
oc_converter oc_scan_9;

#endif
