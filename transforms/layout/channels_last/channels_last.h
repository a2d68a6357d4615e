/* What the files of ConvertToChannelsLast share. NHWC stands for a value of rank 3 or 4 with its
 * axis 1 moved to the end. */
#ifndef OC_TRANSFORMS_CHANNELS_LAST_H
#define OC_TRANSFORMS_CHANNELS_LAST_H

#include "onnxclean/axes.h"
#include "onnxclean/emit.h"

enum { OC_IMAGE_RANK = 4, OC_MOST_SPATIAL_AXES = 2, OC_MOST_LISTED_CHANNELS = 1 << 20 };

typedef struct {
    oc_rewriter *rewriter;
    oc_table *nhwc_values;     /* by value, graph and rank */
    oc_table *transposed_back; /* the results of the new Transposes from NHWC */
    size_t first_new_value;
    bool keeps_pools, widens_pools;
} oc_conversion;

/* For an operator that takes other nodes in NHWC, and not just other arguments. */
typedef struct {
    const char *op_type;
    /* Why the node cannot be converted, or NULL if it can. Without this function it always can. */
    const char *(*obstacle)(const oc_conversion *conversion, const oc_node *node);
    /* Emits the node that makes the outputs. `inputs` has the data in NHWC, and may be changed. */
    oc_node *(*emit)(oc_conversion *conversion, const oc_node *node, oc_value **inputs);
} oc_converter;

/* Each table ends in {0}. The layers are what the pass is for. */
extern const oc_converter oc_layer_converters[], oc_global_pool_converters[],
    oc_reshaping_converters[];

/* values.c */

bool oc_has_moved_layer(const oc_model *model);
bool oc_has_image_rank(const oc_value *value);
/* New nodes go before the quantizer of `value` if it has one, so that the quantizers stay in their
 * order and get the same numbers as before. The caller moves back. */
void oc_move_to_quantizer(oc_rewriter *rewriter, const oc_value *value);
/* The permutations to NHWC, and back. */
const int64_t *oc_to_last(int64_t rank);
const int64_t *oc_to_first(int64_t rank);
bool oc_is_transpose_by(oc_rewriter *rewriter, const oc_node *node, const int64_t *perm);
/* Whether a value has its elements in the same order in NHWC. */
bool oc_nhwc_keeps_order(const oc_value *value);
/* `value` in the shape `dims`, or NULL if no constant target says that. */
oc_value *oc_reshape_to(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims);
/* `value` transposed, in one step with the Transpose that makes it if there is one. */
oc_value *oc_transpose_once(oc_rewriter *rewriter, oc_value *value, const int64_t *perm);
/* `value` as it broadcasts to `rank`, in NHWC, for use by `reader`. */
oc_value *oc_as_nhwc(oc_conversion *conversion, oc_node *reader, oc_value *value, int64_t rank);
void oc_mark_transposed_back(oc_conversion *conversion, oc_value *value);
bool oc_is_transposed_back(const oc_conversion *conversion, const oc_value *value);
/* Replaces each output of `node` with a Transpose of that of `moved`, which takes the names. */
void oc_replace_with_nhwc(oc_conversion *conversion, oc_node *node, oc_node *moved);

/* absorb.c: a rule that lets a node do without the Transpose back that it reads. */
bool oc_absorb_transpose(oc_rewriter *rewriter, oc_node *node);

/* dense.c: prepares all that reads the result of `flatten` for features in the order of NHWC.
 * False, with nothing changed, if that cannot be done. */
bool oc_reorder_features(oc_rewriter *rewriter, oc_node *flatten, oc_dim channels, oc_dim features);

/* shuffles.c: a rule for Reshape. */
bool oc_gather_shuffled_channels(oc_rewriter *rewriter, oc_node *reshape);

/* interface.c: changes the ends of the main graph. An input gets a Transpose back, to be absorbed.
 */
void oc_make_inputs_channels_last(oc_conversion *conversion);
void oc_make_outputs_channels_last(oc_conversion *conversion);

#endif
