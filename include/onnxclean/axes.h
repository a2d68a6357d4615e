/* The axis map of a node: which axis of each input becomes which of the result, and which
 * attributes and inputs speak of axes. Passes read it to change the batch, the layout or the rank.
 *
 * An operator's `map_axes` fills it in; an elementwise one needs none. For one that multiplies by a
 * vector along its attribute `axis`:
 *
 *     oc_map_data(map, 0);
 *     oc_map_link(map, 1, 0, oc_map_axis(map, "axis", 1));
 *     return oc_map_allow(map, OC_ANY_ORDER); */
#ifndef ONNXCLEAN_AXES_H
#define ONNXCLEAN_AXES_H

#include "onnxclean/match.h"

OC_BEGIN_API

enum { OC_NO_AXIS = -1 };

/* Unless an axis is mixed, each position of the result comes from that position of the input alone,
 * and all are computed in the same way. */
typedef struct {
    int64_t to; /* the result's axis, or OC_NO_AXIS */
    bool is_mixed;
} oc_axis_link;

typedef struct {
    oc_axis_link *links; /* one for each axis */
    bool is_data;        /* it has the axes of input 0, and is rearranged along with that */
    bool broadcasts;     /* an axis may have size 1, or be missing at the front */
} oc_input_axes;

typedef enum {
    OC_ARG_AXIS,       /* one axis of the data, */
    OC_ARG_AXES,       /* or several */
    OC_ARG_FIRST_AXIS, /* the first of the last axes, which the operator takes as one */
    OC_ARG_REDUCED,    /* axes of the data that go, or shrink to size 1 */
    OC_ARG_INSERTED,   /* axes of the result that are new */
    OC_ARG_PERM,       /* the data's axis for each of the result */
    OC_ARG_LAYOUT,     /* a string such as "NCHW", for the one axis in `axes` */
    OC_ARG_ENTRIES,    /* a number for each of the last axes, */
    OC_ARG_PAIRS,      /* or two runs of them, as pads have */
    OC_ARG_SIZES,      /* the last sizes of the result */
} oc_axis_arg_kind;

/* An argument is an attribute, an input, or either according to the opset. */
typedef struct oc_axis_arg {
    oc_axis_arg_kind kind;
    const char *attr; /* NULL, and 0, where it is never the one or the other */
    size_t input;
    /* The entry that leaves an axis as it is, so any other mixes it. NaN if there is none. Sizes
     * need none, and mix no axis by themselves. */
    double neutral;
    oc_ints axes; /* its default. In a map, those that it names, from 0 up */
    /* The library fills in the rest. */
    int64_t count;         /* of the entries; negative if that is not known */
    const double *entries; /* NULL unless they are constant */
    const struct oc_axis_arg *next;
} oc_axis_arg;

/* How the node may be rearranged, if its arguments are rewritten to suit. */
typedef enum {
    OC_FIXED_AXES,
    OC_RESHAPES,      /* it only changes a shape, so either side may gain a last axis of size 1 */
    OC_SAME_ORDER,    /* it may gain an axis of size 1, */
    OC_CHANNELS_MOVE, /* and have its channels on axis 1 or on the last, */
    OC_ANY_ORDER,     /* or have its axes in any order */
} oc_axis_freedom;

/* The result is output 0. Other outputs of its rank have the same axes, and the rest have none. */
struct oc_axis_map {
    oc_rewriter *rewriter;
    const oc_node *node;
    int64_t data_rank, result_rank;
    oc_input_axes *inputs;
    const oc_axis_arg *args;
    oc_axis_freedom freedom;
    /* Above 0 if it takes an image, which has the batch on axis 0. Only OC_CHANNELS_MOVE lets the
     * channels leave their place. */
    int64_t channel_axis;
    bool is_unknown;
};

/* False if the operator has no map, or this node's ranks or axes are not known. The map is scratch
 * memory, and describes the node as it is now. */
bool oc_map_axes(oc_rewriter *rewriter, const oc_node *node, oc_axis_map *map);
/* The axis of an input that becomes this one of the result, or OC_NO_AXIS. */
int64_t oc_source_axis(const oc_axis_map *map, size_t input, int64_t result_axis);

/* For `map_axes`, which must link every axis that runs along one of the result. These skip an
 * omitted input, and make the map unknown if given an axis that does not exist. */

void oc_map_link(oc_axis_map *map, size_t input, int64_t axis, int64_t result_axis);
/* Data whose axes are those of the result, and data that broadcasts to them. */
void oc_map_data(oc_axis_map *map, size_t input);
void oc_map_broadcast(oc_axis_map *map, size_t input);
/* Marks as mixed the links so far to the result's axes from `first` to before `end`. */
void oc_map_mix(oc_axis_map *map, int64_t first, int64_t end);
/* Adds an argument, and returns the axes that it names. If those are not constant it returns none
 * with `is_given` false, mixes all axes, and fixes them. */
oc_ints oc_map_argument(oc_axis_map *map, oc_axis_arg arg);
/* The same for an attribute that is one axis. */
int64_t oc_map_axis(oc_axis_map *map, const char *attr, int64_t fallback);
/* Returns true, for `map_axes` to return. Without it the axes are fixed. */
bool oc_map_allow(oc_axis_map *map, oc_axis_freedom freedom);

/* Axis i is to be the former axis `axes[i]`, or where that is OC_NO_AXIS a new one of size 1, of
 * which there is one at most. NULL `axes` change nothing. */
typedef struct {
    int64_t rank;
    const int64_t *axes;
} oc_axis_order;

typedef struct {
    oc_axis_order data, results;
} oc_rearrangement;

/* Why the node cannot make results in that order from data in that order, or NULL if it can. */
const char *oc_why_not_rearranged(const oc_axis_map *map, oc_rearrangement change);
/* A node that does. `inputs` are the node's with the data rearranged. */
oc_node *oc_emit_rearranged(const oc_axis_map *map, oc_rearrangement change,
                            oc_value *const *inputs);
/* The same as an edit of the map's own node, which leaves its data to the caller. */
void oc_rearrange_arguments(const oc_axis_map *map, oc_rearrangement change, oc_node *node);

OC_END_API
#endif
