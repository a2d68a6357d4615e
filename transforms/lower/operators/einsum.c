/* Lowers an Einsum of one or two operands. MatMul takes one summed axis and one free axis of each
 * operand, and broadcasts over all others, so no size needs to be known. */
#include "lowering.h"

#include <string.h>

/* An axis is labelled by its letter. Those of an ellipsis get digits, counting back from '9'. */
enum { MOST_LABELS = 72, MOST_IN_ELLIPSIS = 10 };
/* Axes of size 1 that stand in where MatMul's operands have none to offer. */
enum { NO_ROW = '<', NO_COLUMN = '>', NO_SUM = '+' };

typedef struct {
    oc_value *value;
    char labels[MOST_LABELS];
} term;

static bool has(const term *t, char label) {
    return strchr(t->labels, label) != NULL;
}

static int64_t axis_of(const term *t, char label) {
    return strchr(t->labels, label) - t->labels;
}

static void append(term *t, char label) {
    t->labels[strlen(t->labels)] = label;
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Reads up to the next comma or arrow, and returns what follows. NULL if a label repeats. */
static const char *parse_term(const char *text, term *t) {
    size_t length = strcspn(text, ",-");
    int64_t hidden = oc_value_rank(t->value);
    for (size_t i = 0; i < length; i++)
        hidden -= is_letter(text[i]);
    if (hidden < 0 || hidden > MOST_IN_ELLIPSIS)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        for (; text[i] == '.' && hidden > 0; hidden--)
            append(t, (char)('9' + 1 - hidden));
        if (is_letter(text[i]) && has(t, text[i]))
            return NULL;
        if (is_letter(text[i]))
            append(t, text[i]);
    }
    const char *end = text + length;
    return hidden == 0 ? end + (*end == ',' ? 1 : strspn(end, "->")) : NULL;
}

static bool parse_equation(const oc_node *node, term *a, term *b, term *result) {
    const char *equation = oc_node_string(node, "equation", "");
    const char *rest = parse_term(equation, a);
    if (rest && b->value)
        rest = parse_term(rest, b);
    if (!rest || strchr(equation, '>'))
        return rest && parse_term(rest, result);
    for (int code = '0'; code <= 'z'; code++) {
        char label = (char)code;
        if (is_letter(label) ? has(a, label) != has(b, label) : has(a, label) || has(b, label))
            append(result, label);
    }
    return true;
}

/* Sums over the axes that `goal` lacks, orders the others like it, and adds the missing ones. */
static oc_value *arrange(oc_rewriter *rewriter, const term *from, const term *goal) {
    oc_ints summed = {true, 0, (int64_t[MOST_LABELS]){0}};
    oc_ints dropped = {true, 0, (int64_t[MOST_LABELS]){0}};
    oc_ints added = {true, 0, (int64_t[MOST_LABELS]){0}};
    term kept = {0};
    for (int64_t axis = 0; from->labels[axis]; axis++) {
        if (has(goal, from->labels[axis])) {
            append(&kept, from->labels[axis]);
            continue;
        }
        dropped.items[dropped.count++] = axis;
        if (!oc_dim_is(oc_value_dim(from->value, axis), 1))
            summed.items[summed.count++] = axis;
    }
    int64_t perm[MOST_LABELS];
    int64_t rank = 0;
    bool is_in_order = true;
    for (int64_t axis = 0; goal->labels[axis]; axis++) {
        if (!has(&kept, goal->labels[axis])) {
            added.items[added.count++] = axis;
            continue;
        }
        perm[rank] = axis_of(&kept, goal->labels[axis]);
        is_in_order &= perm[rank] == rank;
        rank++;
    }
    oc_value *y = oc_over_axes(rewriter, "ReduceSum", from->value, &summed);
    y = oc_over_axes(rewriter, "Squeeze", y, &dropped);
    y = is_in_order ? y : oc_emit_transpose(rewriter, y, rank, perm);
    return oc_over_axes(rewriter, "Unsqueeze", y, &added);
}

/* The last label that only `own` gives to the result. */
static char free_label(const term *own, const term *other, const term *result, char none) {
    char found = none;
    for (const char *label = result->labels; *label; label++)
        if (has(own, *label) && !has(other, *label))
            found = *label;
    return found;
}

/* MatMul does not broadcast the axis that it sums over. */
static char summed_label(const term *a, const term *b, const term *result) {
    char found = NO_SUM;
    for (const char *label = a->labels; *label; label++)
        if (has(b, *label) && !has(result, *label) &&
            oc_dim_equal(oc_value_dim(a->value, axis_of(a, *label)),
                         oc_value_dim(b->value, axis_of(b, *label))))
            found = *label;
    return found;
}

static term with_matrix_axes(term batch, char row, char column) {
    append(&batch, row);
    append(&batch, column);
    return batch;
}

static term multiply(oc_rewriter *rewriter, const term *a, const term *b, const term *result) {
    char row = free_label(a, b, result, NO_ROW);
    char column = free_label(b, a, result, NO_COLUMN);
    char summed = summed_label(a, b, result);
    term batch = {0};
    for (const char *label = result->labels; *label; label++)
        if (*label != row && *label != column)
            append(&batch, *label);
    for (const char *label = a->labels; *label; label++)
        if (has(b, *label) && !has(result, *label) && *label != summed)
            append(&batch, *label);
    term left = with_matrix_axes(batch, row, summed);
    term right = with_matrix_axes(batch, summed, column);
    term product = with_matrix_axes(batch, row, column);
    left.value = arrange(rewriter, a, &left);
    product.value = OC_APPLY(rewriter, "MatMul", left.value, arrange(rewriter, b, &right));
    return product;
}

static oc_value *einsum(oc_rewriter *rewriter, oc_node *node) {
    term a = {oc_node_input(node, 0)};
    term b = {oc_node_input(node, 1)};
    term result = {oc_node_output(node, 0)};
    if (oc_node_input_count(node) > 2)
        return oc_cannot_lower(rewriter, "it has more than two operands");
    if (!parse_equation(node, &a, &b, &result))
        return oc_cannot_lower(rewriter, "it takes a diagonal, or a rank is unknown");
    term all = b.value ? multiply(rewriter, &a, &b, &result) : a;
    return arrange(rewriter, &all, &result);
}

const oc_decomposition oc_einsum_lowerings[] = {
    {"Einsum", einsum, .needs = OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {0},
};
