/* What the files of ConvertToChannelsLast share. The twin of a value of rank 3 or 4 holds the same
 * elements with axis 1 moved to the end. */
#ifndef OC_TRANSFORMS_CHANNELS_LAST_H
#define OC_TRANSFORMS_CHANNELS_LAST_H

#include "onnxclean/annotation.h"
#include "onnxclean/emit.h"

enum { OC_IMAGE_RANK = 4, OC_MOST_SPATIAL_AXES = 2, OC_MOST_LISTED_CHANNELS = 1 << 20 };

typedef struct {
    oc_rewriter *rewriter;
    oc_table *twins;   /* by value, graph and rank */
    oc_table *bridges; /* the results of the Transposes that lead back from twins */
    size_t first_new_value;
    bool keeps_pools, widens_pools;
} oc_layout;

/* How the nodes of one operator work on twins. */
typedef struct {
    const char *op_type;
    /* How many of the first inputs are data, and so give way to their twins. */
    size_t data_inputs;
    /* Why the node cannot move, or NULL if it can. Without this function it always can. */
    const char *(*obstacle)(const oc_layout *layout, const oc_node *node);
    /* Emits the node that makes the twins of the outputs. `inputs` has the twins of the data, and
     * may be changed. */
    oc_node *(*emit)(oc_layout *layout, const oc_node *node, oc_value **inputs);
} oc_mover;

/* Each table ends in {0}. Layers are what the pass is for, and the others follow them. */
extern const oc_mover oc_layer_movers[], oc_global_pool_movers[], oc_axis_movers[],
    oc_reshaping_movers[], oc_qonnx_movers[];
extern const oc_mover oc_elementwise_mover;

/* twins.c */

bool oc_has_moved_layer(const oc_model *model);
bool oc_has_image_rank(const oc_value *value);
/* New nodes go before the quantizer of `value` if it has one, so that the quantizers stay in their
 * order and get the same numbers as before. The caller moves back. */
void oc_move_to_quantizer(oc_rewriter *rewriter, const oc_value *value);
/* The permutations that make a twin, and undo that. */
const int64_t *oc_to_last(int64_t rank);
const int64_t *oc_to_first(int64_t rank);
/* Where an axis, which may count from the end, lies in the twin. */
int64_t oc_twin_axis(int64_t axis, int64_t rank);
bool oc_is_transpose_by(oc_rewriter *rewriter, const oc_node *node, const int64_t *perm);
/* Whether a value and its twin have their elements in the same order. */
bool oc_twin_keeps_order(const oc_value *value);
/* `value` in the shape `dims`, or NULL if no constant target says that. */
oc_value *oc_reshape_to(oc_rewriter *rewriter, oc_value *value, int64_t rank, const oc_dim *dims);
/* `value` transposed, in one step with the Transpose that makes it if there is one. */
oc_value *oc_transpose_once(oc_rewriter *rewriter, oc_value *value, const int64_t *perm);
/* The twin of `value` as it broadcasts to `rank`, for use by `reader`. */
oc_value *oc_twin(oc_layout *layout, oc_node *reader, oc_value *value, int64_t rank);
void oc_add_bridge(oc_layout *layout, oc_value *value);
bool oc_is_bridge(const oc_layout *layout, const oc_value *value);
/* A node with the operator, attributes and number of outputs of `node`. */
oc_node *oc_emit_on(oc_layout *layout, const oc_node *node, oc_value **inputs);
/* Replaces each output of `node` with a Transpose of that of `moved`, which takes the names. */
void oc_replace_with_twins(oc_layout *layout, oc_node *node, oc_node *moved);

/* followers.c: whether a reduction is one, and its axes in `axes`. */
bool oc_read_reduction(oc_rewriter *rewriter, const oc_node *node, oc_ints *axes);
oc_node *oc_emit_reduction(oc_layout *layout, const oc_node *node, oc_value **inputs);

/* exits.c: lets a node that reads a bridge read the twin instead, where it can. */
bool oc_absorb_bridge(oc_layout *layout, oc_node *node);

/* dense.c: prepares all that reads the result of `flatten` for features in the order of the twin.
 * False, with nothing changed, if that cannot be done. */
bool oc_reorder_features(oc_rewriter *rewriter, oc_node *flatten, oc_dim channels, oc_dim features);

/* shuffles.c: a rule for Reshape. */
bool oc_gather_shuffled_channels(oc_rewriter *rewriter, oc_node *reshape);

/* interface.c: changes the ends of the main graph. An input gets a bridge, to be absorbed. */
void oc_make_inputs_channels_last(oc_layout *layout);
void oc_make_outputs_channels_last(oc_layout *layout);

#endif
