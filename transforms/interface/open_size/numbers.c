/* Finds a constant in arithmetic that the exporter may have computed from the old size, such as the
 * 1/8 of scores / length. Nothing ties it to an axis, so it can only be doubted, never rewritten.
 */
#include "open_size.h"

#include <math.h>

enum { LONGEST_VECTOR = 8, MOST_AXES = 8, FURTHEST = 16, RELU_LIMIT = 6, BRIGHTEST = 255 };

typedef struct oc_old_count {
    double count;
    bool is_axis; /* and not only a product of several */
    struct oc_old_count *next;
} oc_old_count;

/* 0 if it was open already. */
static double length_before(const oc_opening *opening, const oc_value *value, int64_t axis) {
    int64_t length = 0;
    return oc_dim_is_number(oc_size_before(opening, value, axis), &length) ? (double)length : 0;
}

static void add_count(oc_opening *opening, double count, bool is_axis) {
    oc_old_count **at = &opening->counts;
    while (*at && (*at)->count != count)
        at = &(*at)->next;
    if (!*at)
        *at = oc_scratch(opening->rewriter, 1, sizeof **at);
    (*at)->count = count;
    (*at)->is_axis |= is_axis;
}

void oc_record_counts(oc_opening *opening, const oc_value *value) {
    int64_t rank = oc_value_rank(value) < MOST_AXES ? oc_value_rank(value) : MOST_AXES;
    double lengths[MOST_AXES] = {0};
    unsigned moving = 0;
    for (int64_t axis = 0; axis < rank; axis++) {
        lengths[axis] = length_before(opening, value, axis);
        if (lengths[axis] > 1 && oc_axis_moves(opening, value, axis))
            moving |= 1U << axis;
    }
    for (unsigned axes = 1; moving && axes < 1U << rank; axes++) {
        double count = 1;
        for (int64_t axis = 0; axis < rank; axis++)
            count *= axes >> axis & 1 ? lengths[axis] : 1;
        if (axes & moving && count > 2)
            add_count(opening, count, (axes & (axes - 1)) == 0);
    }
}

double oc_rounding_of(oc_dtype dtype) {
    return dtype == OC_BFLOAT16 ? 4e-3 : dtype == OC_FLOAT16 ? 5e-4 : 3e-7;
}

typedef struct {
    oc_opening *opening;
    const oc_node *node;
    const oc_value *data;
    double number, rounding;
} suspect;

/* Signs and reciprocals count as the same number. */
static bool is_like(const suspect *s, double other) {
    double size = fabs(s->number);
    return fabs(size / other - 1) <= s->rounding || fabs(size * other - 1) <= s->rounding;
}

static bool is_made_of(const suspect *s, const oc_old_count *old) {
    double n = old->count;
    /* Sampling grids are scaled by half of the last position. */
    return is_like(s, n) || is_like(s, n - 1) || is_like(s, sqrt(n)) || is_like(s, log(n)) ||
           (old->is_axis &&
            (is_like(s, sqrt(n - 1)) || is_like(s, log(n - 1)) || is_like(s, (n - 1) / 2)));
}

typedef struct {
    bool explains, moves;
} sums;

/* Whether the node sums, and over what. Attention may scale both factors, by the fourth root. */
static bool read_sum(const suspect *s, const oc_node *node, sums *found) {
    static const char *const over_last[] = {
        "Einsum", "Gemm", "LayerNormalization", "MatMul", "RMSNormalization", NULL};
    const oc_value *data = oc_node_input(node, 0);
    oc_ints axes;
    if (oc_node_is_any(node, over_last)) {
        int64_t last = oc_node_int(node, "transA", 0) ? 0 : oc_value_rank(data) - 1;
        axes = oc_int_range(s->opening->rewriter, 0, 1);
        axes.items[0] = last;
    } else if (!oc_is_reduction(node) || !oc_read_reduced_axes(s->opening->rewriter, node, &axes)) {
        return oc_node_is(node, "Conv") || oc_node_is(node, "Shape");
    }
    double n = 1;
    bool moves = false;
    for (size_t i = 0; i < axes.count; i++) {
        n *= length_before(s->opening, data, axes.items[i]);
        moves |= axes.items[i] >= 0 && oc_axis_moves(s->opening, data, axes.items[i]);
    }
    found->moves |= moves && (is_like(s, n) || is_like(s, sqrt(n)));
    found->explains |=
        !moves && n > 0 && (is_like(s, n) || is_like(s, sqrt(n)) || is_like(s, sqrt(sqrt(n))));
    return true;
}

/* The nearest sums before or after a value. */
static void find_sums(const suspect *s, const oc_value *value, bool after, int depth, sums *found) {
    oc_value_history *history = oc_history_of(s->opening, value);
    if (!history || !history->depends || history->search == s->opening->searches ||
        depth == FURTHEST)
        return;
    history->search = s->opening->searches;
    if (after) {
        OC_FOR_USES(use, value)
            if (oc_use_node(use) && !read_sum(s, oc_use_node(use), found))
                find_sums(s, oc_node_output(oc_use_node(use), 0), after, depth + 1, found);
    } else if (oc_value_producer(value) && !read_sum(s, oc_value_producer(value), found)) {
        OC_FOR_INPUTS(input, oc_value_producer(value))
            find_sums(s, input, after, depth + 1, found);
    }
}

/* As the scale of attention is by the size of a head. */
static bool is_explained_by_fixed_sum(const suspect *s) {
    if (!oc_node_is(s->node, "Mul") && !oc_node_is(s->node, "Div"))
        return false;
    sums before = {0}, after = {0};
    s->opening->searches++;
    find_sums(s, s->data, false, 0, &before);
    find_sums(s, oc_node_output(s->node, 0), true, 0, &after);
    return before.explains || (after.explains && !before.moves);
}

static bool is_relu6(const oc_node *node) {
    if (!node || !oc_node_is(node, "Clip") || oc_value_dtype(oc_node_input(node, 0)) == OC_INT64)
        return false;
    const oc_value *limit = oc_node_input(node, 2);
    return oc_node_attr(node, "max") || (limit && oc_is_all(limit, RELU_LIMIT));
}

/* x * Clip(x + 3, 0, 6) / 6, or a part of it. */
static bool is_in_hard_swish(const suspect *s) {
    const oc_node *before = oc_value_producer(s->data);
    bool is_near = is_relu6(s->node) || is_relu6(before);
    if (before && oc_node_is(before, "Mul"))
        OC_FOR_INPUTS(input, before)
            is_near |= is_relu6(oc_value_producer(input));
    if (is_near && is_like(s, RELU_LIMIT))
        return true;
    OC_FOR_USES(use, oc_node_output(s->node, 0))
        if (s->number == RELU_LIMIT / 2.0 && is_relu6(oc_use_node(use)))
            return true;
    return false;
}

static const char *const carriers[] = {"Cast",    "CastLike", "Expand",    "Identity",  "Reshape",
                                       "Squeeze", "Tile",     "Transpose", "Unsqueeze", NULL};

static const oc_value *origin_of(const oc_value *value) {
    while (oc_value_producer(value) && oc_node_is_any(oc_value_producer(value), carriers))
        value = oc_node_input(oc_value_producer(value), 0);
    return value;
}

/* Numbers that models of every size have: in activations, masks, norms and the scale of pixels. */
static bool is_commonplace(const suspect *s) {
    const double mask = -1e4, epsilon = 1.001e-4;
    bool scales = oc_node_is(s->node, "Mul") || oc_node_is(s->node, "Div");
    return is_like(s, 1) || is_like(s, 2) || is_like(s, sqrt(2)) || s->number <= mask ||
           (!scales && fabs(s->number) < epsilon) || is_in_hard_swish(s) ||
           (is_like(s, BRIGHTEST) && oc_value_is_input(origin_of(s->data)));
}

static bool check_tensor(suspect *s, const oc_tensor *tensor, bool is_uniform) {
    int64_t count = oc_tensor_count(tensor);
    oc_dtype dtype = oc_tensor_dtype(tensor);
    if (count == 0 || (!is_uniform && count > LONGEST_VECTOR) || dtype == OC_STRING ||
        dtype == OC_COMPLEX64 || dtype == OC_COMPLEX128)
        return true;
    s->rounding = oc_rounding_of(dtype);
    for (int64_t i = 0; i < (is_uniform ? 1 : count); i++) {
        s->number = oc_tensor_real(tensor, i);
        const oc_old_count *old = s->number == 0 ? NULL : s->opening->counts;
        while (old && !is_made_of(s, old))
            old = old->next;
        if (old && !is_commonplace(s) && !(is_uniform && is_explained_by_fixed_sum(s)))
            return oc_rewriter_fail(s->opening->rewriter, OC_ERROR_MODEL,
                                    "its constant %g, for a count of %.0f," OC_DOUBT, s->number,
                                    old->count);
    }
    return true;
}

/* The exporter may have left the last steps to the graph, as in Sqrt(8). */
static bool check_operand(suspect *s, const oc_value *operand, int steps) {
    static const char *const arithmetic[] = {"Add", "Concat",     "Div",  "Log", "Mul", "Neg",
                                             "Pow", "Reciprocal", "Sqrt", "Sub", NULL};
    operand = origin_of(operand);
    const oc_node *node = oc_value_producer(operand);
    const oc_value_history *history = oc_history_of(s->opening, operand);
    double number = 0;
    if (node && oc_node_is(node, "ConstantOfShape") && oc_node_attr(node, "value"))
        return check_tensor(s, oc_attr_tensor(oc_node_attr(node, "value"), 0), true);
    if (history && history->depends)
        return true;
    if (oc_value_constant(operand))
        return check_tensor(s, oc_value_constant(operand), oc_is_uniform(operand, &number));
    if (history && node && steps > 0 && oc_node_is_any(node, arithmetic))
        OC_FOR_INPUTS(input, node)
            if (!check_operand(s, input, steps - 1))
                return false;
    return true;
}

/* A value that is new was stretched. Arithmetic on measured sizes follows the size by itself. */
static bool is_data(const oc_opening *opening, const oc_value *value) {
    const oc_value_history *history = oc_history_of(opening, value);
    const oc_dim *elements = oc_value_elements(value);
    return (!history || history->depends) && !oc_value_constant(value) &&
           (!elements || oc_axis_size(value, 0) == 0 || oc_dim_is_unknown(elements[0]));
}

bool oc_check_numbers(oc_opening *opening, const oc_node *node) {
    enum { MOST_STEPS = 4 };
    static const char *const readers[] = {
        "Add", "Clip", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max",
        "Min", "Mod",  "Mul", "Sub",   "Sum",     "Where",          NULL};
    if (!oc_node_is_any(node, readers) || !oc_node_output(node, 0) ||
        oc_graph_is_function(oc_graph_root(oc_node_graph(node))))
        return true;
    suspect s = {opening, node};
    OC_FOR_INPUTS(input, node)
        if (!s.data && is_data(opening, input))
            s.data = input;
    OC_FOR_INPUTS(input, node)
        if (s.data && !check_operand(&s, input, MOST_STEPS))
            return false;
    return true;
}
