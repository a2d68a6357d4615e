/* The questions that rules keep asking of a graph. Each answer holds for every input. */
#ifndef ONNXCLEAN_MATCH_H
#define ONNXCLEAN_MATCH_H

#include "onnxclean/operator.h"
#include "onnxclean/rewrite.h"

OC_BEGIN_API

/* Before this opset, attributes say how operands line up. */
enum { OC_FIRST_WITH_BROADCASTING = 7 };

/* `root` and then its subgraphs at every depth. */
#define OC_FOR_GRAPHS_WITHIN(graph, root)                                                          \
    for (oc_graph *graph = (root); (graph); (graph) = oc_next_subgraph(graph))

#define OC_FOR_INITIALIZERS(value, graph)                                                          \
    for (oc_value *value = oc_graph_first_initializer(graph); (value);                             \
         (value) = oc_value_next_initializer(value))
/* The inputs or outputs of a node or a graph, but for omitted ones. `break` does not end these. */
#define OC_FOR_INPUTS(value, node) OC_FOR_PORTS(value, oc_node_input, node)
#define OC_FOR_OUTPUTS(value, node) OC_FOR_PORTS(value, oc_node_output, node)
#define OC_FOR_GRAPH_INPUTS(value, graph) OC_FOR_PORTS(value, oc_graph_input, graph)
#define OC_FOR_GRAPH_OUTPUTS(value, graph) OC_FOR_PORTS(value, oc_graph_output, graph)
#define OC_FOR_PORTS(value, port, owner)                                                           \
    for (size_t value##_index = 0; value##_index < port##_count(owner); value##_index++)           \
        for (oc_value *value = port(owner, value##_index); (value); (value) = NULL)

oc_graph *oc_next_subgraph(const oc_graph *graph);
/* A copy of the node's list of inputs, in scratch memory. */
oc_value **oc_inputs_of(oc_rewriter *rewriter, const oc_node *node);
/* The inputs that it has, and then what its subgraphs capture. The list ends in NULL. */
oc_value **oc_reads_of(oc_rewriter *rewriter, const oc_node *node);

/* Whether the node is not kept, and its attributes are its own and not a function's. */
bool oc_is_editable(const oc_node *node);
/* Whether a rule may look through the node: it is standard and editable. */
bool oc_is_open(const oc_node *node);
/* Whether it is ReduceSum or another standard Reduce operator. */
bool oc_is_reduction(const oc_node *node);
/* The open node of this type that makes `value`, else NULL. `value` may be NULL. */
oc_node *oc_made_by(const oc_value *value, const char *op_type);
/* The open node of the same graph that is the only use of `value`, else NULL. */
oc_node *oc_only_reader(const oc_value *value);
/* Like oc_made_by, if the value has only one reader, so that the producer goes when that does. */
oc_node *oc_made_only_for(const oc_value *value, const char *op_type);

/* Whether this string attribute, or else its default, is `text`. */
bool oc_says(const oc_node *node, const char *attr, const char *text);
/* Whether it states this attribute, which is one number or string, and at its default. */
bool oc_states_default(const oc_node *node, const oc_attr *usual);

/* Constant integers that steer an operator. */
typedef struct {
    bool is_given;
    size_t count;
    int64_t *items; /* scratch memory, which may be changed */
} oc_ints;

/* From the attribute if `attr` is not NULL and the node states it, else from the input. That serves
 * the versions before and after an attribute became an input. False if they are not constant. */
bool oc_read_ints(oc_rewriter *rewriter, const oc_node *node, size_t input, const char *attr,
                  oc_ints *ints);
/* An axis that may count from the end, as one from 0 up; -1 if there is no such axis. */
int64_t oc_axis_from_start(int64_t axis, int64_t rank);
/* A bound of a range that may count from the end, as one from 0 up within these limits. */
int64_t oc_clamped_bound(int64_t bound, int64_t size, int64_t lowest, int64_t highest);
/* A Transpose's permutation, with the default spelled out. False if it is not known. */
bool oc_read_perm(oc_rewriter *rewriter, const oc_node *transpose, oc_ints *perm);

/* The one permutation that does the work of the Transpose that makes `value`, and then of `perm`.
 * NULL if there is no such Transpose. */
int64_t *oc_compose_perms(oc_rewriter *rewriter, const oc_value *value, int64_t rank,
                          const int64_t *perm, bool *cancels);
/* What a Pad adds before each axis, and then behind each. NULL if that is not known. */
int64_t *oc_read_pads(oc_rewriter *rewriter, const oc_node *pad);

typedef struct {
    int64_t start, end, step; /* the step is 0 on an axis that is not sliced */
} oc_cut;

/* Gives what a Slice takes of each axis, as it says that, or returns why that is not known. */
const char *oc_read_cuts(oc_rewriter *rewriter, const oc_node *slice, oc_cut **cuts);
/* The axes that a Reduce node reduces, from 0 up and in order. False if they are not known. */
bool oc_read_reduced_axes(oc_rewriter *rewriter, const oc_node *reduce, oc_ints *axes);
/* The bounds of a Relu or a Clip of floats, infinite where there is none. False unless constant. */
bool oc_read_bounds(const oc_node *node, double *low, double *high);
/* Of a node with two inputs of which just one is a constant: its index, else -1. */
int oc_constant_operand(const oc_node *node);

/* The size of an axis, or -1 unless it is fixed. */
int64_t oc_axis_size(const oc_value *value, int64_t axis);
/* These sizes as numbers in scratch memory, or NULL unless they are all known and fixed. */
int64_t *oc_fixed_sizes(oc_rewriter *rewriter, int64_t rank, const oc_dim *dims);
/* Of a numeric tensor. Without a number in it, `low` is +inf and `high` is -inf. */
oc_extremes oc_tensor_extremes(const oc_tensor *tensor);
/* Whether it is a numeric constant, not empty, whose elements are all the same number. */
bool oc_is_uniform(const oc_value *value, double *number);
bool oc_is_all(const oc_value *value, double number);
/* Whether it is float or double, and so wide enough to be rounded once more. */
bool oc_is_wide_float(const oc_value *value);
bool oc_has_one_element(const oc_value *value);
bool oc_same_shape(const oc_value *a, const oc_value *b);
/* Whether broadcasting `operand` with `value` leaves the shape of `value` as it is. */
bool oc_broadcasts_into(const oc_value *operand, const oc_value *value);

/* Whether it is a function of one element. Any further inputs are scalars. */
bool oc_is_unary(const oc_node *node);
/* Whether it has several operands, and broadcasts them as NumPy does. */
bool oc_is_broadcasting(const oc_node *node);
/* Either of those at any opset and with any number of results, or one of qonnx's quantizers. */
bool oc_is_elementwise(const oc_node *node);

/* Whether each element of its results is one of its data: no filler, and no mix of several. */
bool oc_only_copies(const oc_node *node);

bool oc_is_channels_last(const oc_node *node);
/* Whether it is this operator, in either layout. */
bool oc_is_layer(const oc_node *node, const char *op_type);

/* y = x * scale + shift, with an entry for each channel. */
typedef struct {
    int64_t channels;
    double *scale, *shift;
    bool scales, shifts;
} oc_affine;

/* The input that such a node transforms, or NULL if it cannot be one. */
oc_value *oc_affine_input(const oc_node *node);
/* False unless the node is affine along `axis` of that input, which must have a fixed size.
 * With an axis of -1, it must treat all elements alike, and there is one channel. */
bool oc_read_affine(oc_rewriter *rewriter, const oc_node *node, int64_t axis, oc_affine *affine);

/* For a BatchNormalization in either layout: whether it is affine, and then one of its channels. */
bool oc_normalizes_by_constants(const oc_node *node);
void oc_read_normalization(const oc_node *node, int64_t channel, double *scale, double *shift);
/* Whether one channel of the node's result is lost if it comes as a rounded product plus `shift`:
 * a shift far above the size of the result has to cancel most digits of that product. */
bool oc_shift_cancels(const oc_node *node, int64_t channel, double shift);

OC_END_API
#endif
