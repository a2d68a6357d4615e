/* Conditions on a node. */
#include "base/text.h"
#include "importers/condition.h"
#include "onnxclean/window.h"

#include <math.h>

static const char *op(oc_subject subject) {
    return subject.node->op_type;
}

static const char *domain(oc_subject subject) {
    return subject.node->domain;
}

static int64_t version(oc_subject subject) {
    return oc_node_version(subject.node) > 0 ? oc_node_version(subject.node) : -1;
}

static bool name(const oc_condition *condition, oc_subject subject) {
    return oc_pattern_finds(condition->pattern, oc_node_name(subject.node));
}

static bool name_clashes(const oc_condition *condition, oc_subject subject) {
    return oc_name_clashes(subject.census, &condition->respelling, OC_NODE_NAMES,
                           oc_node_name(subject.node));
}

static bool namesake(const oc_condition *condition, oc_subject subject) {
    const oc_value *value = oc_graph_find_value(subject.node->graph, oc_node_name(subject.node));
    return value && oc_parts_hold(condition, (oc_subject){subject.census, .value = value});
}

static int64_t inputs(oc_subject subject) {
    return (int64_t)subject.node->inputs.count;
}

static int64_t outputs(oc_subject subject) {
    return (int64_t)subject.node->outputs.count;
}

/* A single position is looked at even past the end of the list. */
static bool some_place(const oc_condition *condition, oc_subject subject, size_t count,
                       oc_value *(*value_at)(const oc_node *, size_t)) {
    int64_t only = 0;
    if (condition->selector && oc_parse_int(condition->selector, &only) && only >= (int64_t)count)
        return oc_parts_hold(condition, (oc_subject){subject.census, subject.node});
    for (size_t i = 0; i < count; i++) {
        oc_subject place = {subject.census, subject.node, value_at(subject.node, i), true};
        if (oc_selects(condition, (int64_t)i, (int64_t)count) && oc_parts_hold(condition, place))
            return true;
    }
    return false;
}

static bool input(const oc_condition *condition, oc_subject subject) {
    return some_place(condition, subject, subject.node->inputs.count, oc_node_input);
}

static bool output(const oc_condition *condition, oc_subject subject) {
    return some_place(condition, subject, subject.node->outputs.count, oc_node_output);
}

static bool attribute(const oc_condition *condition, oc_subject subject) {
    subject.attr = oc_node_attr_or_default(subject.node, condition->selector);
    return oc_parts_hold(condition, subject);
}

static size_t count_stated(const oc_condition *condition, const oc_node *node) {
    size_t count = 0;
    for (size_t i = 0; i < condition->words.count; i++)
        count += oc_node_attr(node, condition->words.items[i]) != NULL;
    return count;
}

static bool states(const oc_condition *condition, oc_subject subject) {
    return count_stated(condition, subject.node) > 0;
}

static bool lacks(const oc_condition *condition, oc_subject subject) {
    return count_stated(condition, subject.node) < condition->words.count;
}

static bool states_other_than(const oc_condition *condition, oc_subject subject) {
    return count_stated(condition, subject.node) < subject.node->attrs.count;
}

static bool in_subgraph(oc_subject subject) {
    return subject.node->graph->owner;
}

static bool model(const oc_condition *condition, oc_subject subject) {
    return oc_parts_hold_at(condition, subject.census, NULL);
}

/* A Slice whose start lies before the first element even when counted from the end. */
static bool starts_before_axis(oc_subject subject) {
    const oc_node *node = subject.node;
    if (!oc_node_is(node, "Slice") || !oc_node_input(node, 1))
        return false;
    const oc_tensor *starts = oc_value_constant(oc_node_input(node, 1));
    const oc_tensor *axes =
        oc_node_input(node, 3) ? oc_value_constant(oc_node_input(node, 3)) : NULL;
    if (!starts || (oc_node_input(node, 3) && (!axes || axes->count != starts->count)))
        return false;
    for (int64_t i = 0, size = 0; i < starts->count; i++) {
        oc_dim dim = oc_value_dim(oc_node_input(node, 0), axes ? oc_tensor_int(axes, i) : i);
        if (oc_dim_is_number(dim, &size) && oc_tensor_int(starts, i) < -size)
            return true;
    }
    return false;
}

/* A pool for which rounding up may count a last window that starts behind the image. */
static bool window_behind_image(oc_subject subject) {
    const oc_node *node = subject.node;
    int64_t axes = (int64_t)oc_attr_count(oc_node_attr(node, "kernel_shape"));
    for (int64_t i = 0; oc_node_int(node, "ceil_mode", 0) && i < axes; i++) {
        oc_slide slide = oc_node_slide(node, i);
        oc_dim stride = oc_dim_of(slide.stride), extent = oc_slide_extent(slide);
        oc_dim start = oc_dim_sub(oc_slide_span(slide, oc_slide_places(slide, true)), extent);
        if (!oc_dim_at_most(oc_dim_add(oc_dim_of(slide.after), stride), extent) &&
            !oc_dim_less(start, oc_dim_add(slide.image, oc_dim_of(slide.before))))
            return true;
    }
    return false;
}

/* A pool that pads an axis by more than half of its kernel. */
static bool pads_over_half(oc_subject subject) {
    int64_t axes = (int64_t)oc_attr_count(oc_node_attr(subject.node, "kernel_shape"));
    for (int64_t i = 0; i < axes; i++) {
        oc_slide slide = oc_node_slide(subject.node, i);
        if (slide.before > slide.kernel / 2 || slide.after > slide.kernel / 2)
            return true;
    }
    return false;
}

/* A Resize in which some size times its scale may be no whole number. */
static bool scales_unevenly(oc_subject subject) {
    const oc_node *node = subject.node;
    const oc_value *given = oc_node_input(node, oc_node_version(node) < 11 ? 1 : 2);
    if (!oc_node_is(node, "Resize") || !given || oc_node_input(node, 3))
        return false;
    const oc_tensor *scales = oc_value_constant(given);
    for (int64_t i = 0, size = 0; scales && i < scales->count; i++) {
        int64_t axis = oc_list_item(node, "axes", i, i);
        bool is_fixed = oc_dim_is_number(oc_value_dim(oc_node_input(node, 0), axis), &size);
        float length = (float)oc_tensor_real(scales, i) * (is_fixed ? (float)size : 1);
        if (length != floorf(length))
            return true;
    }
    return !scales;
}

/* A Clip whose lower bound may lie above the upper one. */
static bool bounds_cross(oc_subject subject) {
    const oc_node *node = subject.node;
    if (!oc_node_is(node, "Clip") || !oc_node_input(node, 1) || !oc_node_input(node, 2))
        return false;
    const oc_tensor *low = oc_value_constant(oc_node_input(node, 1));
    const oc_tensor *high = oc_value_constant(oc_node_input(node, 2));
    return !low || !high || low->count != 1 || high->count != 1 ||
           oc_tensor_real(low, 0) > oc_tensor_real(high, 0);
}

static bool changes_batch(oc_subject subject) {
    const oc_value *input = oc_node_input(subject.node, 0),
                   *output = oc_node_output(subject.node, 0);
    return input && output && oc_dim_differs(oc_value_dim(input, 0), oc_value_dim(output, 0));
}

/* A reduction whose axes, counted from the start, do not rise. */
static bool unsorted_axes(oc_subject subject) {
    const oc_node *node = subject.node;
    const oc_value *given = oc_node_input(node, 1);
    const oc_tensor *list = given ? oc_value_constant(given) : NULL;
    const oc_attr *attr = oc_node_attr(node, "axes");
    int64_t count = list ? list->count : (int64_t)oc_attr_count(attr), previous = -1;
    for (int64_t i = 0; oc_is_reduction(node) && i < count; i++) {
        int64_t axis = oc_axis_from_start(list ? oc_tensor_int(list, i) : oc_attr_ints(attr)[i],
                                          oc_value_rank(oc_node_input(node, 0)));
        if (i > 0 && axis <= previous)
            return true;
        previous = axis;
    }
    return false;
}

/* Whether its result differs in size from its first input on an axis that is not its `axis`. */
static bool resizes_other_axes(oc_subject subject) {
    const oc_value *data = oc_node_input(subject.node, 0),
                   *result = oc_node_output(subject.node, 0);
    int64_t rank = data && result ? oc_value_rank(data) : 0;
    int64_t own = oc_axis_from_start(oc_node_int(subject.node, "axis", 0), rank);
    for (int64_t axis = 0; axis < rank; axis++)
        if (axis != own && oc_dim_differs(oc_value_dim(data, axis), oc_value_dim(result, axis)))
            return true;
    return false;
}

/* Whether it is not the first node of its operator. */
static bool repeated(oc_subject subject) {
    OC_FOR_ALL_NODES(node, subject.census->model)
        if (oc_node_is_in(node, subject.node->domain, subject.node->op_type))
            return node != subject.node;
    return false;
}

const oc_condition_type oc_node_conditions[] = {
    {"op", .word = op, .takes = OC_TAKES_WORDS, .names_operators = true},
    {"domain", .word = domain, .takes = OC_TAKES_WORDS},
    {"version", .number = version, .takes = OC_TAKES_NUMBERS},
    {"name", name, OC_TAKES_PATTERN},
    {"name_clashes", name_clashes, OC_TAKES_RESPELLING},
    {"namesake", namesake, OC_TAKES_CONDITIONS, .inner = oc_value_conditions},
    {"inputs", .number = inputs, .takes = OC_TAKES_NUMBERS},
    {"outputs", .number = outputs, .takes = OC_TAKES_NUMBERS},
    {"input", input, OC_TAKES_CONDITIONS, OC_SELECTS_POSITIONS, oc_value_conditions},
    {"output", output, OC_TAKES_CONDITIONS, OC_SELECTS_POSITIONS, oc_value_conditions},
    {"attribute", attribute, OC_TAKES_CONDITIONS, OC_SELECTS_NAME, oc_attribute_conditions},
    {"states", states, OC_TAKES_WORDS, .names_attributes = true},
    {"lacks", lacks, OC_TAKES_WORDS, .names_attributes = true},
    {"states_other_than", states_other_than, OC_TAKES_WORDS, .names_attributes = true},
    {"in_subgraph", .is = in_subgraph},
    {"model", model, OC_TAKES_CONDITIONS, .inner = oc_model_conditions},
    {"starts_before_axis", .is = starts_before_axis},
    {"window_behind_image", .is = window_behind_image},
    {"pads_over_half", .is = pads_over_half},
    {"scales_unevenly", .is = scales_unevenly},
    {"bounds_cross", .is = bounds_cross},
    {"unsorted_axes", .is = unsorted_axes},
    {"resizes_other_axes", .is = resizes_other_axes},
    {"rounds_ties", .is = oc_rounds_ties},
    {"changes_batch", .is = changes_batch},
    {"repeated", .is = repeated},
    {0},
};
