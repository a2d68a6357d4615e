/* Lowers an Einsum, two operands at a time. MatMul takes one summed axis and one free axis of each
 * operand, and broadcasts over all others, so only the size of a diagonal needs to be known. */
#include "../movement/movement.h"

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

/* Reads up to the next comma or arrow, and returns what follows. NULL if the rank does not fit. */
static const char *parse_term(const char *text, term *t) {
    size_t length = strcspn(text, ",-");
    int64_t hidden = oc_value_rank(t->value);
    for (size_t i = 0; i < length; i++)
        hidden -= is_letter(text[i]);
    if (hidden < 0 || hidden > MOST_IN_ELLIPSIS || oc_value_rank(t->value) >= MOST_LABELS)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        for (; text[i] == '.' && hidden > 0; hidden--)
            append(t, (char)('9' + 1 - hidden));
        if (is_letter(text[i]))
            append(t, text[i]);
    }
    const char *end = text + length;
    return hidden == 0 ? end + (*end == ',' ? 1 : strspn(end, "->")) : NULL;
}

static size_t occurrences(const term *terms, size_t count, char label) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        for (const char *own = terms[i].labels; *own; own++)
            found += *own == label;
    return found;
}

static bool parse_equation(const oc_node *node, term *terms, term *result) {
    const char *equation = oc_node_string(node, "equation", ""), *rest = equation;
    size_t count = oc_node_input_count(node);
    for (size_t i = 0; rest && i < count; i++) {
        terms[i].value = oc_node_input(node, i);
        rest = parse_term(rest, &terms[i]);
    }
    if (!rest || strchr(equation, '>'))
        return rest && parse_term(rest, result);
    for (int code = '0'; code <= 'z'; code++) {
        size_t found = occurrences(terms, count, (char)code);
        if (is_letter((char)code) ? found == 1 : found > 0)
            append(result, (char)code);
    }
    return true;
}

/* Two axes of one label go to the end, and there become one, of which a Gather takes the diagonal.
 */
static bool take_diagonals(oc_rewriter *rewriter, term *t) {
    int64_t rank = (int64_t)strlen(t->labels), second = 0;
    while (second < rank && axis_of(t, t->labels[second]) == second)
        second++;
    if (second == rank)
        return true;
    int64_t first = axis_of(t, t->labels[second]), perm[MOST_LABELS], count = 0;
    int64_t size = oc_table_size(t->value, first, first + 1);
    if (size < 0 || oc_axis_size(t->value, second) != size)
        return oc_decline(rewriter, "the size of its diagonal is not fixed");
    term rest = {0};
    for (int64_t axis = 0; axis < rank; axis++) {
        if (axis != first && axis != second) {
            perm[count++] = axis;
            append(&rest, t->labels[axis]);
        }
    }
    append(&rest, t->labels[first]);
    perm[count] = first;
    perm[count + 1] = second;
    oc_value *x = first == count ? t->value : oc_emit_transpose(rewriter, t->value, rank, perm);
    x = oc_with_one_axis_for(rewriter, x, count, rank);
    rest.value =
        x ? oc_gathered(rewriter, x, count, oc_progression(rewriter, 0, size + 1, size)) : NULL;
    *t = rest;
    return x && take_diagonals(rewriter, t);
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

/* The product of the operands up to `next`, with the labels that the result or later ones have. */
static term partial_product(oc_rewriter *rewriter, const term *so_far, const term *next,
                            size_t later, const term *result) {
    term needed = {0};
    for (int code = '0'; code <= 'z'; code++) {
        char label = (char)code;
        if ((has(so_far, label) || has(next, label)) &&
            (has(result, label) || occurrences(next + 1, later, label) > 0))
            append(&needed, label);
    }
    term product = multiply(rewriter, so_far, next, &needed);
    needed.value = arrange(rewriter, &product, &needed);
    return needed;
}

static oc_value *einsum(oc_rewriter *rewriter, oc_node *node) {
    size_t count = oc_node_input_count(node);
    term *terms = oc_scratch(rewriter, count, sizeof *terms);
    term result = {oc_node_output(node, 0)};
    if (!parse_equation(node, terms, &result))
        return oc_cannot_lower(rewriter, "a rank is unknown");
    /* A product on the way may overflow or vanish where the whole does not. */
    if (count > 2 && !oc_may_round(rewriter, result.value, OC_NON_FINITE | OC_TINY_VALUES))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!take_diagonals(rewriter, &terms[i]))
            return NULL;
        terms[i].value = count > 2 ? oc_widened(rewriter, terms[i].value) : terms[i].value;
    }
    term all = terms[0];
    for (size_t i = 1; i < count; i++)
        all = i + 1 < count ? partial_product(rewriter, &all, &terms[i], count - i - 1, &result)
                            : multiply(rewriter, &all, &terms[i], &result);
    return oc_cast_to(rewriter, arrange(rewriter, &all, &result),
                      oc_value_dtype(oc_node_input(node, 0)));
}

const oc_decomposition oc_einsum_lowerings[] = {
    {"Einsum", einsum, .needs = OC_NEEDS_FLOATS, .changes = OC_LAST_BITS},
    {0},
};
