/* Follows a size of the inputs that has just been opened through the main graph.
 *
 * Inference gives each size as an expression of the new name. An axis "moves" if that is no longer
 * what it was. Node by node, whatever still states the old size is rewritten, so that inference is
 * right for the next node. A number is never taken for the size because it equals it: the axes have
 * to tie it to one that moves. */
#ifndef OC_TRANSFORMS_OPEN_SIZE_H
#define OC_TRANSFORMS_OPEN_SIZE_H

#include "onnxclean/axes.h"
#include "onnxclean/emit.h"

/* Before this opset, a computed size of 0 in a target copies another, which blurs inference. */
enum { OC_FIRST_WITH_ALLOWZERO = 14 };

/* How a message about a doubtful number ends. Simplifying folds sizes that a graph measured. */
#define OC_DOUBT                                                                                   \
    " may or may not come from the old size; if it is meant for every size, --keep the node; "     \
    "if the model was simplified, open the size before simplifying"

typedef struct {
    oc_dim was, is;
} oc_factor;

/* The axes that a Reshape has merged into one, the outermost first. */
typedef struct {
    size_t count;
    oc_factor *items;
} oc_factors;

typedef struct {
    int64_t rank;
    oc_dim *dims;        /* before the size was opened */
    oc_factors *factors; /* for each axis; none unless it is merged */
    bool depends;        /* on an input that was opened */
    bool is_followed;
    size_t search; /* the last that came by */
    struct oc_stretched *stretched;
} oc_value_history;

/* An open size, and the first axis that has it. */
typedef struct oc_size_source {
    oc_factor size;
    oc_value *value;
    int64_t axis;
    oc_value *measured;
    struct oc_size_source *next;
} oc_size_source;

typedef struct {
    oc_rewriter *rewriter;
    oc_value_history *values; /* by id */
    size_t value_count, searches, depth;
    oc_size_source *sources;
    struct oc_old_count *counts; /* the sizes that move, and their products with others */
    bool cuts_tables;
    bool is_bounded;         /* a table may end the sizes that the result takes */
    const oc_value *culprit; /* that could not be stretched */
    bool culprit_is_ramp;    /* that is laid out for the old size, and so no table to cut */
} oc_opening;

/* sizes.c: what sizes were and are, and nodes that compute them. */

/* To be called while the inputs still have the old size. */
oc_opening oc_begin_opening(oc_rewriter *rewriter);
/* NULL for a value that is new. */
oc_value_history *oc_history_of(const oc_opening *opening, const oc_value *value);
oc_dim oc_size_now(const oc_value *value, int64_t axis);
oc_dim *oc_sizes_now(oc_rewriter *rewriter, const oc_value *value);
oc_dim oc_size_before(const oc_opening *opening, const oc_value *value, int64_t axis);
bool oc_axis_moves(const oc_opening *opening, const oc_value *value, int64_t axis);
bool oc_shape_moves(const oc_opening *opening, const oc_value *value);
/* Makes its open sizes available to the nodes that follow. */
void oc_record_sizes(oc_opening *opening, oc_value *value);
/* How many of the moving sizes so far had this old one. The earliest goes to `size`. */
size_t oc_count_sizes_that_were(const oc_opening *opening, oc_dim was, oc_dim *size);
/* Whether `whole` is `part` times something, which goes to `rest`. */
bool oc_divides(oc_dim part, oc_dim whole, oc_dim *rest);
/* An int64 vector of these sizes. NULL if one cannot be computed from the values so far. */
oc_value *oc_emit_sizes(oc_opening *opening, int64_t count, const oc_dim *sizes);
/* The operand that makes this Reshape, Expand or Resize give these sizes from `data`, or NULL. */
oc_value *oc_emit_target(oc_opening *opening, oc_node *node, const oc_value *data, int64_t rank,
                         const oc_dim *sizes);
size_t oc_target_index(const oc_node *node);

/* regroup.c: the sizes of the result of a Reshape or a Flatten, whose factors it records. NULL if
 * the elements could be divided among the axes in more than one way. */
oc_dim *oc_regroup(oc_opening *opening, const oc_node *node);

/* stretch.c: a value like this one, with other sizes on axes that do not move. A constant that
 * `broadcasts` may get size 1 instead. NULL, with a culprit, if nothing says how it goes on. */
oc_value *oc_stretch(oc_opening *opening, oc_value *value, const oc_dim *sizes, bool broadcasts);

/* numbers.c: constants that may have been computed from the old size. */

void oc_record_counts(oc_opening *opening, const oc_value *value);
/* Ends the pass if the node computes with one. All counts must have been recorded. */
bool oc_check_numbers(oc_opening *opening, const oc_node *node);
/* The relative error of a number that was computed and then stored in this type. */
double oc_rounding_of(oc_dtype dtype);

/* follow.c: rewrites the nodes once the inputs have the new size, or ends the pass. */
bool oc_follow_size(oc_opening *opening);

#endif
