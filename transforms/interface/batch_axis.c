#include "batch_axis.h"

#include "onnxclean/execute.h"
#include "onnxclean/match.h"

#include <string.h>

enum { FIRST_SOFTMAX_OF_ONE_AXIS = 13, FIRST_RESIZE_WITH_ROI = 11 };

int64_t oc_batch_axis(const oc_batch *batch, const oc_value *value) {
    return value && oc_value_id(value) < batch->value_count ? batch->axes[oc_value_id(value)]
                                                            : OC_NO_BATCH;
}

oc_dim oc_rebatched(const oc_batch *batch, oc_dim size) {
    return oc_dim_mul(oc_dim_floor_div(size, oc_dim_of(batch->old_size)),
                      oc_dim_of(batch->new_size));
}

/* A node, with the batch axis and the rank of its first input. */
typedef struct {
    oc_batch *batch;
    oc_node *node;
    const oc_value *data, *result;
    int64_t axis, rank;
} step;

static int64_t axis_if(bool holds, int64_t axis) {
    return holds ? axis : OC_NO_BATCH;
}

static int64_t from_front(int64_t axis, int64_t rank) {
    return axis < 0 ? axis + rank : axis;
}

static int64_t stated_axis(const step *s, int64_t fallback) {
    return from_front(oc_node_int(s->node, "axis", fallback), s->rank);
}

static bool read_ints(const step *s, size_t input, const char *attr, oc_ints *ints) {
    return oc_read_ints(s->batch->rewriter, s->node, input, attr, ints);
}

static bool lists(const oc_ints *axes, int64_t axis, int64_t rank) {
    for (size_t i = 0; i < axes->count; i++)
        if (from_front(axes->items[i], rank) == axis)
            return true;
    return false;
}

static bool has_no_batch_from(const step *s, size_t first) {
    for (size_t i = first; i < oc_node_input_count(s->node); i++)
        if (oc_batch_axis(s->batch, oc_node_input(s->node, i)) != OC_NO_BATCH)
            return false;
    return true;
}

static void edit(const step *s, size_t input, oc_ints sizes) {
    oc_new_sizes *added = oc_scratch(s->batch->rewriter, 1, sizeof *added);
    *added = (oc_new_sizes){s->node, input, sizes, s->batch->edits};
    s->batch->edits = added;
}

/* Whether the operand, lined up with the result from the back, suits a batch on `axis`. */
static bool lines_up(const step *s, const oc_value *operand, int64_t axis) {
    int64_t own = axis - oc_value_rank(s->result) + oc_value_rank(operand);
    if (oc_batch_axis(s->batch, operand) == OC_NO_BATCH)
        return oc_value_rank(operand) >= 0 && (own < 0 || oc_dim_is(oc_value_dim(operand, own), 1));
    return oc_batch_axis(s->batch, operand) == own &&
           oc_dim_equal(oc_value_dim(operand, own), oc_value_dim(s->result, axis));
}

static int64_t axis_from_back(const step *s, const oc_value *operand) {
    return oc_batch_axis(s->batch, operand) + oc_value_rank(s->result) - oc_value_rank(operand);
}

static int64_t broadcasting(const step *s) {
    /* Before opset 7 this attribute lines the operands up in another way. */
    if (oc_node_attr(s->node, "axis"))
        return axis_if(has_no_batch_from(s, 1) && s->axis < stated_axis(s, 0), s->axis);
    int64_t axis = OC_NO_BATCH;
    for (size_t i = 0; i < oc_node_input_count(s->node); i++)
        if (oc_batch_axis(s->batch, oc_node_input(s->node, i)) != OC_NO_BATCH)
            axis = axis_from_back(s, oc_node_input(s->node, i));
    for (size_t i = 0; i < oc_node_input_count(s->node); i++)
        if (oc_node_input(s->node, i) && !lines_up(s, oc_node_input(s->node, i), axis))
            return OC_NO_BATCH;
    return axis;
}

static int64_t matmul(const step *s) {
    const oc_value *right = oc_node_input(s->node, 1);
    int64_t rows = oc_value_rank(s->result) - 2;
    if (s->rank < 2 || oc_value_rank(right) < 2)
        return OC_NO_BATCH;
    if (s->axis == s->rank - 2)
        return axis_if(has_no_batch_from(s, 1), rows);
    int64_t axis = broadcasting(s);
    return axis_if(axis < rows, axis);
}

/* From opset 29 its first operand may have any rank. */
static int64_t gemm(const step *s) {
    const oc_value *bias = oc_node_input(s->node, 2);
    int64_t summed = s->rank - (s->rank > 1 && oc_node_int(s->node, "transA", 0) ? 2 : 1);
    int64_t axis = s->axis > summed ? summed : s->axis;
    return axis_if(s->axis != OC_NO_BATCH && s->axis != summed &&
                       oc_batch_axis(s->batch, oc_node_input(s->node, 1)) == OC_NO_BATCH &&
                       (!bias || lines_up(s, bias, axis)),
                   axis);
}

static int64_t concat(const step *s) {
    for (size_t i = 0; i < oc_node_input_count(s->node); i++)
        if (oc_batch_axis(s->batch, oc_node_input(s->node, i)) != s->axis)
            return OC_NO_BATCH;
    return axis_if(stated_axis(s, 1) != s->axis, s->axis);
}

static int64_t gather(const step *s) {
    const oc_value *indices = oc_node_input(s->node, 1);
    int64_t axis = stated_axis(s, 0);
    if (s->axis == OC_NO_BATCH)
        return axis + oc_batch_axis(s->batch, indices);
    return axis_if(has_no_batch_from(s, 1) && axis != s->axis,
                   s->axis < axis ? s->axis : s->axis + oc_value_rank(indices) - 1);
}

/* The remaining rules are for a batch in the first input alone. */

/* The indices of a MaxPool and the statistics of training count over the whole batch. */
static int64_t layer(const step *s) {
    return axis_if(s->axis == 0 && oc_node_output_count(s->node) == 1, 0);
}

static int64_t along_an_axis(const step *s) {
    return axis_if(stated_axis(s, 0) != s->axis, s->axis);
}

static int64_t from_an_axis_on(const step *s) {
    for (size_t i = 1; i < oc_node_input_count(s->node); i++)
        if (oc_node_input(s->node, i) && !lines_up(s, oc_node_input(s->node, i), s->axis))
            return OC_NO_BATCH;
    return axis_if(s->axis < stated_axis(s, -1), s->axis);
}

static int64_t softmax(const step *s) {
    return oc_node_opset(s->node) < FIRST_SOFTMAX_OF_ONE_AXIS ? from_an_axis_on(s)
                                                              : along_an_axis(s);
}

static int64_t linear_quantizer(const step *s) {
    int64_t rank = oc_value_rank(oc_node_input(s->node, 1));
    return axis_if(rank == 0 || (rank == 1 && stated_axis(s, 1) != s->axis), s->axis);
}

static int64_t without_axes(const step *s, const oc_ints *axes, bool keeps_rank) {
    int64_t axis = s->axis;
    for (int64_t before = 0; !keeps_rank && before < s->axis; before++)
        axis -= lists(axes, before, s->rank);
    return axis_if(!lists(axes, s->axis, s->rank), axis);
}

static int64_t reduce(const step *s) {
    oc_ints axes;
    if (!oc_read_reduced_axes(s->batch->rewriter, s->node, &axes))
        return OC_NO_BATCH;
    return without_axes(s, &axes, oc_node_int(s->node, "keepdims", 1));
}

static int64_t arg_reduce(const step *s) {
    return without_axes(s, &(oc_ints){true, 1, (int64_t[]){stated_axis(s, 0)}},
                        oc_node_int(s->node, "keepdims", 1));
}

static int64_t squeeze(const step *s) {
    oc_ints axes;
    return read_ints(s, 1, "axes", &axes) && axes.count > 0 ? without_axes(s, &axes, false)
                                                            : OC_NO_BATCH;
}

static int64_t unsqueeze(const step *s) {
    oc_ints axes;
    if (!read_ints(s, 1, "axes", &axes))
        return OC_NO_BATCH;
    int64_t axis = s->axis;
    for (int64_t i = 0; i <= axis; i++)
        axis += lists(&axes, i, oc_value_rank(s->result));
    return axis;
}

static int64_t transpose(const step *s) {
    oc_ints perm;
    bool is_known = oc_read_perm(s->batch->rewriter, s->node, &perm);
    for (size_t i = 0; is_known && i < perm.count; i++)
        if (perm.items[i] == s->axis)
            return (int64_t)i;
    return OC_NO_BATCH;
}

static int64_t slice(const step *s) {
    oc_ints starts;
    oc_ints axes;
    if (!read_ints(s, 3, "axes", &axes) || (!axes.is_given && !read_ints(s, 1, "starts", &starts)))
        return OC_NO_BATCH;
    return axis_if(axes.is_given ? !lists(&axes, s->axis, s->rank)
                                 : s->axis >= (int64_t)starts.count,
                   s->axis);
}

static int64_t pad(const step *s) {
    oc_ints pads;
    return axis_if(!oc_node_input(s->node, 3) && read_ints(s, 1, "pads", &pads) &&
                       (int64_t)pads.count == 2 * s->rank && pads.items[s->axis] == 0 &&
                       pads.items[s->rank + s->axis] == 0,
                   s->axis);
}

static int64_t tile(const step *s) {
    oc_ints repeats;
    return axis_if(read_ints(s, 1, NULL, &repeats) && (int64_t)repeats.count == s->rank &&
                       repeats.items[s->axis] == 1,
                   s->axis);
}

static int64_t expand(const step *s) {
    int64_t axis = axis_from_back(s, s->data);
    oc_ints sizes;
    if (!read_ints(s, 1, NULL, &sizes) || !lines_up(s, s->data, axis))
        return OC_NO_BATCH;
    int64_t place = axis - oc_value_rank(s->result) + (int64_t)sizes.count;
    if (place >= 0 && sizes.items[place] != 1) {
        sizes.items[place] = 1;
        edit(s, 1, sizes);
    }
    return axis;
}

static bool has_unit_scale(const step *s) {
    const oc_attr *stated = oc_node_attr(s->node, "scales");
    if (stated)
        return (int64_t)oc_attr_count(stated) == s->rank && oc_attr_floats(stated)[s->axis] == 1;
    const oc_value *given =
        oc_node_input(s->node, oc_node_opset(s->node) < FIRST_RESIZE_WITH_ROI ? 1 : 2);
    const oc_tensor *scales = given ? oc_value_constant(given) : NULL;
    return scales && oc_tensor_count(scales) == s->rank && oc_tensor_real(scales, s->axis) == 1;
}

/* TensorFlow's two ways to map coordinates shift even an axis that keeps its size. */
static int64_t resize(const step *s) {
    const char *mapping = oc_node_string(s->node, "coordinate_transformation_mode", "");
    const char *policy = oc_node_string(s->node, "keep_aspect_ratio_policy", "stretch");
    oc_ints axes;
    oc_ints sizes;
    if (strstr(mapping, "tf_") || !read_ints(s, SIZE_MAX, "axes", &axes))
        return OC_NO_BATCH;
    if (axes.is_given)
        return without_axes(s, &axes, true);
    if (has_unit_scale(s))
        return s->axis;
    if (strcmp(policy, "stretch") != 0 || !read_ints(s, 3, NULL, &sizes) ||
        (int64_t)sizes.count != s->rank)
        return OC_NO_BATCH;
    oc_dim size = oc_value_dim(s->data, s->axis);
    if (!oc_dim_is(size, sizes.items[s->axis]) ||
        !oc_dim_is_number(oc_rebatched(s->batch, size), &sizes.items[s->axis]))
        return OC_NO_BATCH;
    edit(s, 3, sizes);
    return s->axis;
}

static oc_dim count_before(const oc_value *value, int64_t axis) {
    return oc_dim_product(oc_type_dims(oc_value_type(value)), axis);
}

/* In a new shape the samples stay apart on an axis that has as many elements before it. */
static bool can_hold_batch(const step *s, int64_t axis) {
    oc_dim rest = oc_dim_mod(oc_value_dim(s->result, axis), oc_dim_of(s->batch->old_size));
    return oc_dim_equal(count_before(s->result, axis), count_before(s->data, s->axis)) &&
           oc_dim_is(rest, 0);
}

static int64_t flatten(const step *s) {
    int64_t axis = s->axis >= stated_axis(s, 1);
    return axis_if(can_hold_batch(s, axis), axis);
}

/* Every size that is known is spelled out, as a 0 or a -1 may have stood for the old batch. */
static int64_t reshape(const step *s) {
    int64_t rank = oc_value_rank(s->result);
    int64_t axis = 0;
    while (axis < rank && !can_hold_batch(s, axis))
        axis++;
    oc_ints target;
    if (axis == rank || !read_ints(s, 1, NULL, &target) || !target.is_given)
        return OC_NO_BATCH;
    for (int64_t i = 0; i < rank; i++) {
        oc_dim size = oc_value_dim(s->result, i);
        if (!oc_dim_is_number(i == axis ? oc_rebatched(s->batch, size) : size, &target.items[i]) &&
            target.items[i] == 0 && (i == axis) != (i == s->axis))
            return OC_NO_BATCH;
    }
    edit(s, 1, target);
    return axis;
}

typedef struct {
    const char *op_types; /* each between spaces */
    int64_t (*follow)(const step *s);
    bool takes_any_input;
} rule;

static const rule rules[] = {
    {" MatMul XnorPopcountMatMul ", matmul, true},
    {" DebugMarker ", broadcasting, true},
    {" Gemm ", gemm, true},
    {" Concat ", concat, true},
    {" Gather ", gather, true},
    {" Conv ConvTranspose ConvInteger QLinearConv Im2Col MultiThreshold DepthToSpace SpaceToDepth"
     " MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool MaxPoolNHWC"
     " QuantAvgPool2d BatchNormalization InstanceNormalization GroupNormalization LRN ",
     layer},
    {" Split TopK LpNormalization ", along_an_axis},
    {" LayerNormalization RMSNormalization ", from_an_axis_on},
    {" Softmax LogSoftmax Hardmax ", softmax},
    {" QuantizeLinear DequantizeLinear ", linear_quantizer},
    {" ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum"
     " ReduceLogSumExp ReduceSumSquare ",
     reduce},
    {" ArgMax ArgMin ", arg_reduce},
    {" Squeeze ", squeeze},
    {" Unsqueeze ", unsqueeze},
    {" Transpose ", transpose},
    {" Slice ", slice},
    {" Pad ", pad},
    {" Tile ", tile},
    {" Expand ", expand},
    {" Resize Upsample ", resize},
    {" Flatten ", flatten},
    {" Reshape ", reshape},
};

static const rule *rule_for(oc_rewriter *rewriter, const oc_node *node) {
    static const rule elementwise = {"", broadcasting, true};
    const char *op_type = oc_node_op_type(node);
    if (oc_is_elementwise(node))
        return &elementwise;
    if (!oc_node_is(node, op_type) && !oc_node_is_in(node, OC_QONNX, op_type) &&
        !oc_node_is_in(node, OC_CHANNELS_LAST, op_type))
        return NULL;
    const char *word = oc_scratch_format(rewriter, " %s ", op_type);
    for (size_t i = 0; i < OC_COUNT(rules); i++)
        if (strstr(rules[i].op_types, word))
            return &rules[i];
    return NULL;
}

int64_t oc_follow_batch(oc_batch *batch, oc_node *node) {
    const rule *found = rule_for(batch->rewriter, node);
    const oc_value *data = oc_node_input(node, 0);
    const oc_value *result = oc_node_output(node, 0);
    if (!found || !data || !result || oc_value_rank(data) < 0 || oc_value_rank(result) < 0 ||
        oc_node_function(node) || !oc_node_is_deterministic(node))
        return OC_NO_BATCH;
    step s = {batch, node, data, result, oc_batch_axis(batch, data), oc_value_rank(data)};
    return found->takes_any_input || has_no_batch_from(&s, 1) ? found->follow(&s) : OC_NO_BATCH;
}
