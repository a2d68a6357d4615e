/* The lowerings that a body cannot say: a table for each family, and the tools they share. */
#ifndef OC_TRANSFORMS_DECOMPOSE_H
#define OC_TRANSFORMS_DECOMPOSE_H

#include "onnxclean/emit.h"

/* What must be known of a node's first input. */
typedef enum {
    OC_NEEDS_FLOATS = 1 << 0,
    OC_NEEDS_SHAPE = 1 << 1, /* its rank, and that no size is fixed at 0 */
} oc_needs;

typedef struct {
    const char *op_type;
    /* Checks, then builds what replaces the first output. It returns NULL to leave the node. */
    oc_value *(*lower)(oc_rewriter *rewriter, oc_node *node);
    int64_t since; /* the first opset that has what it builds */
    unsigned needs;
    /* For an operator of which only some forms are lowered: whether this is one. */
    bool (*applies)(const oc_node *node);
    const char *domain; /* NULL for the default one */
    /* The oc_float_detail flags that it always changes. Others it asks for itself. */
    unsigned changes;
    const char *formula; /* of its inputs, in place of `lower` */
} oc_decomposition;

/* Each ends in {0}. */
extern const oc_decomposition oc_arithmetic_lowerings[], oc_cast_lowerings[],
    oc_channel_lowerings[], oc_einsum_lowerings[], oc_ml_lowerings[], oc_movement_lowerings[],
    oc_region_lowerings[], oc_window_lowerings[];

/* Declines, and returns NULL for a lowering to return. */
oc_value *oc_cannot_lower(oc_rewriter *rewriter, const char *reason);
/* Casts floats narrower than float up to it, for a formula whose steps would overflow them. */
oc_value *oc_widened(oc_rewriter *rewriter, oc_value *value);

/* Of a Resize: an input that is a constant with an element for each axis, else NULL; whether each
 * axis is resized by itself, and stays unless it is scaled; and whether this one is. */
const oc_tensor *oc_resize_list(const oc_node *node, size_t input);
bool oc_resizes_axes_apart(const oc_node *node);
bool oc_resize_scales(const oc_node *node, int64_t axis);

/* The size of some value's axis, times one number and over another. */
typedef struct {
    int64_t axis, times, over;
} oc_size;

static inline oc_size oc_size_from_axis(int64_t axis) {
    return (oc_size){axis, 1, 1};
}

static inline oc_size oc_size_from_number(int64_t number) {
    return (oc_size){-1, number, 1};
}

/* Reshapes `value` to sizes taken from `source`, at run time if no constant can say them.
 * NULL after declining, or if `value` is. */
oc_value *oc_reshaped_by(oc_rewriter *rewriter, oc_value *value, oc_value *source, size_t rank,
                         const oc_size *sizes);

#endif
