/* FuseTransposedReshapes: lets a Reshape and a Transpose change places, where one of them then
 * merges with its neighbour, or has nothing left to do.
 *
 *     Transpose(Reshape(Transpose(x)))                ->   Transpose(Reshape(x))
 *     Reshape(Transpose(x[N,C,1,W]), [N,W,C,1])       ->   Transpose(x)
 *
 * A Reshape turns runs of axes into other runs with as many elements. It can pass a Transpose that
 * keeps each of those runs together. Axes of size 1 belong to no run, and may go anywhere. */
#include "onnxclean/emit.h"

enum { MOST_AXES = 8, USUAL_RANK = 4, FIRST_WITH_TARGET_INPUT = 5 };

typedef struct {
    int64_t count, items[MOST_AXES];
} axis_list;

static void push(axis_list *list, int64_t axis) {
    list->items[list->count++] = axis;
}

static bool has_usable_rank(const oc_value *value) {
    return oc_value_rank(value) >= 1 && oc_value_rank(value) <= MOST_AXES;
}

static axis_list axes_where_unit(const oc_value *value, bool is_unit) {
    axis_list axes = {0};
    for (int64_t axis = 0; axis < oc_value_rank(value); axis++)
        if (oc_dim_is(oc_value_dim(value, axis), 1) == is_unit)
            push(&axes, axis);
    return axes;
}

static oc_dim elements_in(const oc_value *value, const int64_t *axes, int64_t count) {
    oc_dim product = oc_dim_of(1);
    for (int64_t i = 0; i < count; i++)
        product = oc_dim_mul(product, oc_value_dim(value, axes[i]));
    return product;
}

/* What the Reshape makes of each axis on one of its sides. */
typedef struct {
    int64_t follows; /* the axis before it in its run, or -1 for the first, which has: */
    axis_list across;
} run_member;

static bool find_runs(const oc_value *near, const oc_value *far, run_member *members) {
    axis_list a = axes_where_unit(near, false), b = axes_where_unit(far, false);
    int64_t i = 0, j = 0;
    while (i < a.count) {
        int64_t here = 0, there = 0;
        for (int64_t m = 1; !here && i + m <= a.count; m++)
            for (int64_t n = 1; !here && j + n <= b.count; n++)
                if (oc_dim_equal(elements_in(near, a.items + i, m),
                                 elements_in(far, b.items + j, n))) {
                    here = m;
                    there = n;
                }
        if (!here)
            return false;
        for (int64_t m = 0; m < here; m++)
            members[a.items[i + m]] = (run_member){m ? a.items[i + m - 1] : -1};
        for (int64_t n = 0; n < there; n++)
            push(&members[a.items[i]].across, b.items[j++]);
        i += here;
    }
    return j == b.count;
}

/* `near` and `far` are the two sides of a Reshape. Gives the order of the axes of `far` that has
 * the elements in the order that `walk` gives those of `near`. False if that splits a run. */
static bool order_across(const oc_value *near, const oc_value *far, const axis_list *walk,
                         axis_list *order) {
    run_member members[MOST_AXES] = {0};
    if (!find_runs(near, far, members))
        return false;
    axis_list units = axes_where_unit(far, true);
    int64_t used_units = 0, previous = -1;
    *order = (axis_list){0};
    for (int64_t i = 0; i < walk->count; i++) {
        int64_t axis = walk->items[i];
        if (oc_dim_is(oc_value_dim(near, axis), 1)) {
            if (used_units < units.count)
                push(order, units.items[used_units++]);
            continue;
        }
        if (members[axis].follows >= 0 && members[axis].follows != previous)
            return false;
        for (int64_t j = 0; j < members[axis].across.count; j++)
            push(order, members[axis].across.items[j]);
        previous = axis;
    }
    while (used_units < units.count)
        push(order, units.items[used_units++]);
    return true;
}

/* That of a Transpose, or without one the axes of `value` as they are. */
static bool read_order(oc_rewriter *rewriter, const oc_node *transpose, const oc_value *value,
                       axis_list *order) {
    oc_ints perm = oc_int_range(rewriter, 0, oc_value_rank(value));
    if (transpose && !oc_read_perm(rewriter, transpose, &perm))
        return false;
    *order = (axis_list){0};
    for (size_t i = 0; i < perm.count; i++)
        push(order, perm.items[i]);
    return true;
}

static axis_list inverse(const axis_list *order) {
    axis_list places = {order->count};
    for (int64_t i = 0; i < order->count; i++)
        places.items[order->items[i]] = i;
    return places;
}

static oc_value *transposed_twice(oc_rewriter *rewriter, oc_value *value, const axis_list *first,
                                  const axis_list *second) {
    int64_t perm[MOST_AXES];
    for (int64_t i = 0; i < second->count; i++)
        perm[i] = first->items[second->items[i]];
    return oc_emit_transpose(rewriter, value, second->count, perm);
}

/* `source` with the sizes of `like` in that order. NULL if no constant target gives those. */
static oc_value *reshaped_as(oc_rewriter *rewriter, oc_value *source, const oc_value *like,
                             const axis_list *order) {
    int64_t target[MOST_AXES], open = 0, copied = 0;
    bool is_same = oc_value_rank(source) == order->count;
    for (int64_t i = 0; i < order->count; i++) {
        oc_dim size = oc_value_dim(like, order->items[i]);
        bool stays = oc_dim_equal(size, oc_value_dim(source, i));
        is_same &= stays;
        if (oc_dim_is_number(size, &target[i]) && target[i] > 0)
            continue;
        target[i] = stays ? 0 : -1;
        *(stays ? &copied : &open) += 1;
    }
    if (is_same)
        return source;
    /* Beside a size of 0, a -1 cannot be worked out. */
    return open == 0 || open + copied == 1 ? oc_emit_reshape(rewriter, source, order->count, target)
                                           : NULL;
}

/* The nodes in a row, where `view` is the one that is to pass a Transpose. Others may be NULL. */
typedef struct {
    const oc_node *view_before, *before, *view, *after, *view_after;
    oc_value *result;
} row;

/* Runtimes are slow to transpose many axes, and some cannot. */
static bool raises_rank(const row *r, int64_t rank) {
    return rank > USUAL_RANK &&
           !(r->before && rank <= oc_value_rank(oc_node_input(r->before, 0))) &&
           !(r->after && rank <= oc_value_rank(oc_node_input(r->after, 0)));
}

static oc_value *reshape_first(oc_rewriter *rewriter, const row *r) {
    const oc_value *in = oc_node_input(r->view, 0), *out = oc_node_output(r->view, 0);
    axis_list first, second, order;
    if (raises_rank(r, oc_value_rank(out)) || !read_order(rewriter, r->before, in, &first) ||
        !read_order(rewriter, r->after, out, &second))
        return NULL;
    axis_list walk = inverse(&first);
    if (!order_across(in, out, &walk, &order))
        return NULL;
    oc_value *source = oc_node_input(r->view_before ? r->view_before : r->before, 0);
    oc_value *reshaped = reshaped_as(rewriter, source, out, &order);
    if (!reshaped || (reshaped != source && !r->view_before && !r->after))
        return NULL;
    axis_list places = inverse(&order);
    return transposed_twice(rewriter, reshaped, &places, &second);
}

static oc_value *reshape_last(oc_rewriter *rewriter, const row *r) {
    oc_value *in = oc_node_input(r->view, 0);
    const oc_value *out = oc_node_output(r->view, 0);
    axis_list first, second, order, as_it_is;
    if (raises_rank(r, oc_value_rank(in)) || !read_order(rewriter, r->before, in, &first) ||
        !read_order(rewriter, r->after, out, &second) || !order_across(out, in, &second, &order))
        return NULL;
    oc_value *turned =
        transposed_twice(rewriter, r->before ? oc_node_input(r->before, 0) : in, &first, &order);
    read_order(rewriter, NULL, r->result, &as_it_is);
    oc_value *reshaped = reshaped_as(rewriter, turned, r->result, &as_it_is);
    return reshaped == turned || r->before || r->view_after ? reshaped : NULL;
}

static bool is_view(const oc_node *node) {
    static const char *const views[] = {"Flatten", "Reshape", "Squeeze", "Unsqueeze", NULL};
    return oc_is_open(node) && oc_node_is_any(node, views) &&
           oc_node_opset(node) >= FIRST_WITH_TARGET_INPUT &&
           has_usable_rank(oc_node_input(node, 0)) && has_usable_rank(oc_node_output(node, 0));
}

static const oc_node *view_into(const oc_node *node) {
    const oc_value *input = oc_node_input(node, 0);
    return oc_only_reader(input) && is_view(oc_value_producer(input)) ? oc_value_producer(input)
                                                                      : NULL;
}

static const oc_node *transpose_into(const oc_node *node) {
    return oc_made_only_for(oc_node_input(node, 0), "Transpose");
}

static bool view_to_front(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *view = oc_node_is(node, "Transpose") ? view_into(node) : node;
    if (!is_view(view) || !transpose_into(view))
        return false;
    row r = {view_into(transpose_into(view)), transpose_into(view), view,
             view == node ? NULL : node};
    return oc_replace_result(rewriter, node, reshape_first(rewriter, &r));
}

static bool view_to_back(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *after = is_view(node) ? transpose_into(node) : node;
    const oc_node *view = oc_node_is(after, "Transpose") ? view_into(after) : NULL;
    if (!view)
        return false;
    row r = {NULL,  transpose_into(view),        view,
             after, after == node ? NULL : node, oc_node_output(node, 0)};
    return oc_replace_result(rewriter, node, reshape_last(rewriter, &r));
}

const oc_pass oc_fuse_transposed_reshapes = {
    OC_PASS_ABI,
    "FuseTransposedReshapes",
    "Shorten a run of Transposes and Reshapes by letting one pass the other",
    .rules = (const oc_rule[]){OC_RULE("*", view_to_front), OC_RULE("*", view_to_back), {0}},
};
