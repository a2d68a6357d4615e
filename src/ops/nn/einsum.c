/* Einsum: the operands are contracted from left to right, each pair as a batch of matrices. */
#include "ops/family.h"
#include "ops/nn/linear.h"

/* A label is a letter's place in this list, or LETTERS plus an axis that the ellipsis covers. */
static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
enum { LETTERS = sizeof letters - 1 };

typedef OC_VECTOR(int64_t) term;

typedef struct {
    term *inputs, output;
    int64_t label_count;
    oc_dim *sizes; /* by label */
    int64_t *uses; /* by label, how many axes of the inputs have it */
} equation;

static char *without_spaces(oc_arena *arena, const char *text) {
    char *copy = oc_arena_string(arena, text);
    char *end = copy;
    for (; *text; text++)
        if (*text != ' ')
            *end++ = *text;
    *end = '\0';
    return copy;
}

/* An ellipsis takes the last `covered` of the `widest` axes that any covers. */
static bool parse_term(oc_call *call, const char *text, int64_t covered, int64_t widest, term *t) {
    const char *ellipsis = strstr(text, "...");
    for (const char *c = text; *c; c++) {
        const char *letter = strchr(letters, *c);
        if (c == ellipsis) {
            for (int64_t axis = widest - covered; axis < widest; axis++)
                OC_PUSH(call->arena, *t, LETTERS + axis);
            c += 2;
        } else if (letter) {
            OC_PUSH(call->arena, *t, letter - letters);
        } else {
            return oc_call_fail(call, "the term '%s' is not letters with at most one ellipsis",
                                text);
        }
    }
    return true;
}

static int64_t covered_axes(const char *text, int64_t rank) {
    return strstr(text, "...") ? oc_max(rank - ((int64_t)strlen(text) - 3), 0) : 0;
}

static bool parse_inputs(oc_call *call, char *text, equation *e) {
    const char **terms = OC_NEW_ARRAY(call->arena, const char *, call->input_count);
    int64_t widest = 0;
    for (size_t i = 0; i < call->input_count; i++) {
        terms[i] = strsep(&text, ",");
        if (!terms[i] || !oc_has_input(call, i) || (text && i + 1 == call->input_count))
            return oc_call_fail(call, "the equation must have a term for each input");
        widest = oc_max(widest, covered_axes(terms[i], oc_input_rank(call, i)));
    }
    e->label_count = LETTERS + widest;

    for (size_t i = 0; i < call->input_count; i++) {
        int64_t rank = oc_input_rank(call, i);
        if (!parse_term(call, terms[i], covered_axes(terms[i], rank), widest, &e->inputs[i]))
            return false;
        if ((int64_t)e->inputs[i].count != rank)
            return oc_call_fail(call, "the term '%s' does not suit an input of rank %" PRId64,
                                terms[i], rank);
    }
    return true;
}

static bool size_label(oc_call *call, equation *e, int64_t label, oc_dim size) {
    oc_shape shape = {0};
    oc_dim before = e->uses[label]++ > 0 ? e->sizes[label] : size;
    if (!oc_broadcast(call, &shape, 1, &before) || !oc_broadcast(call, &shape, 1, &size))
        return false;
    /* ONNX's checker gives a letter the size it first meets, even if that is then broadcast. */
    bool is_disputed = !call->is_running && label < LETTERS &&
                       !oc_dim_equal(before, shape.dims[0]) &&
                       (oc_dim_is(before, 1) || oc_dim_is_unknown(before));
    e->sizes[label] = is_disputed ? oc_dim_unknown() : shape.dims[0];
    return true;
}

static bool size_labels(oc_call *call, equation *e) {
    e->sizes = OC_NEW_ARRAY(call->arena, oc_dim, e->label_count);
    e->uses = OC_NEW_ARRAY(call->arena, int64_t, e->label_count);
    for (size_t i = 0; i < call->input_count; i++)
        for (size_t axis = 0; axis < e->inputs[i].count; axis++)
            if (!size_label(call, e, e->inputs[i].items[axis], oc_input_dims(call, i)[axis]))
                return false;
    return true;
}

/* Without `text`, the output has the ellipsis, then the letters that occur once. */
static bool parse_output(oc_call *call, const char *text, equation *e) {
    int64_t covered = e->label_count - LETTERS;
    if (!parse_term(call, text ? text : "...", covered, covered, &e->output))
        return false;
    for (int64_t label = 0; !text && label < LETTERS; label++)
        if (e->uses[label] == 1)
            OC_PUSH(call->arena, e->output, label);
    bool *is_taken = OC_NEW_ARRAY(call->arena, bool, e->label_count);
    for (size_t i = 0; i < e->output.count; i++) {
        int64_t label = e->output.items[i];
        if (is_taken[label] || e->uses[label] == 0)
            return oc_call_fail(call,
                                "the output's letters must be distinct and occur in an input");
        is_taken[label] = true;
    }
    return true;
}

static bool parse_equation(oc_call *call, equation *e) {
    char *text = without_spaces(call->arena, oc_call_string(call, "equation", ""));
    char *arrow = strstr(text, "->");
    if (arrow)
        *arrow = '\0';
    *e = (equation){OC_NEW_ARRAY(call->arena, term, call->input_count)};
    return parse_inputs(call, text, e) && size_labels(call, e) &&
           parse_output(call, arrow ? arrow + 2 : NULL, e);
}

static bool infer_einsum(oc_call *call) {
    equation e;
    if (!parse_equation(call, &e))
        return false;
    oc_dim *dims = oc_set_output_shape(call, 0, (int64_t)e.output.count, NULL);
    for (size_t i = 0; i < e.output.count; i++)
        dims[i] = e.sizes[e.output.items[i]];
    return true;
}

/* Elements and their strides by label: 0 where it lacks the label, or has it at size 1. */
typedef struct {
    void *elements;
    int64_t *strides;
} view;

typedef struct {
    oc_call *call;
    oc_dtype dtype;
    int64_t label_count;
    int64_t *sizes;
    size_t *needed_until; /* by label, the last input that has it, or one more for the output */
} contraction;

/* A label that repeats walks the diagonal. */
static view view_of(const contraction *c, const oc_tensor *tensor, const term *labels) {
    view v = {tensor->data, OC_NEW_ARRAY(c->call->arena, int64_t, c->label_count)};
    const int64_t *strides = oc_strides(c->call->arena, tensor->rank, tensor->dims);
    for (size_t i = 0; i < labels->count; i++)
        v.strides[labels->items[i]] += tensor->dims[i] > 1 ? strides[i] : 0;
    return v;
}

/* Sums over the labels that the target lacks. */
static void add_view(const contraction *c, view target, view source) {
    oc_arena *arena = c->call->arena;
    int64_t *dims = OC_NEW_ARRAY(arena, int64_t, c->label_count);
    for (int64_t label = 0; label < c->label_count; label++)
        dims[label] = source.strides[label] ? c->sizes[label] : 1;
    const int64_t *strides[] = {target.strides, source.strides};
    for (oc_walk w = oc_walk_new(arena, c->label_count, dims, 2, strides); oc_walk_next(&w);)
        oc_add_vector(c->dtype, w.length, oc_array_element(target.elements, c->dtype, w.offset[0]),
                      w.step[0], oc_array_element(source.elements, c->dtype, w.offset[1]),
                      w.step[1]);
}

/* What a label is to the product of two operands. */
typedef enum { SUMMED, BATCH, ROW, COLUMN, INNER, ROLES } role;

/* Zeroed matrices in the layout [batch, rows, columns]. Also counts the elements of these three. */
static bool new_matrices(const contraction *c, const role *roles, role rows, role columns,
                         int64_t counts[ROLES], view *v) {
    const role inside_out[] = {columns, rows, BATCH};
    v->strides = OC_NEW_ARRAY(c->call->arena, int64_t, c->label_count);
    int64_t size = 1;
    for (size_t i = 0; i < OC_COUNT(inside_out); i++) {
        int64_t before = size;
        for (int64_t label = c->label_count - 1; label >= 0; label--) {
            if (roles[label] != inside_out[i])
                continue;
            v->strides[label] = size;
            if (!oc_checked_mul(size, c->sizes[label], &size))
                return oc_call_fail(c->call, "a partial product has too many elements");
        }
        counts[inside_out[i]] = size / before;
    }
    v->elements = oc_scratch_matrix(c->call, c->dtype, 1, size);
    return v->elements != NULL;
}

/* Multiplies `product` by the input at `index`, summing over the labels that nothing later has. */
static bool contract(const contraction *c, view *product, view factor, size_t index) {
    static const role by_use[2][2][2] = {{{SUMMED, SUMMED}, {SUMMED, INNER}},
                                         {{SUMMED, COLUMN}, {ROW, BATCH}}};
    role *roles = OC_NEW_ARRAY(c->call->arena, role, c->label_count);
    for (int64_t label = 0; label < c->label_count; label++)
        roles[label] = by_use[c->needed_until[label] > index][product->strides[label] != 0]
                             [factor.strides[label] != 0];
    int64_t counts[ROLES] = {0};
    view a = {0};
    view b = {0};
    view y = {0};
    if (!new_matrices(c, roles, ROW, INNER, counts, &a) ||
        !new_matrices(c, roles, INNER, COLUMN, counts, &b) ||
        !new_matrices(c, roles, ROW, COLUMN, counts, &y))
        return false;
    int64_t m = counts[ROW];
    int64_t n = counts[COLUMN];
    int64_t k = counts[INNER];
    double work = oc_dtype_is_float(c->dtype) ? OC_MULTIPLY_ADD_WORK : 1;
    if (!oc_call_spend(c->call, work * (double)(counts[BATCH] * m * n) * (double)k))
        return false;
    add_view(c, a, *product);
    add_view(c, b, factor);
    for (int64_t i = 0; i < counts[BATCH]; i++)
        oc_add_product(c->dtype, m, n, k,
                       (oc_matrix){oc_array_element(a.elements, c->dtype, i * m * k), k},
                       (oc_matrix){oc_array_element(b.elements, c->dtype, i * k * n), n},
                       oc_array_element(y.elements, c->dtype, i * m * n), n);
    *product = y;
    return true;
}

static bool run_einsum(oc_call *call, oc_tensor *y) {
    equation e;
    if (!parse_equation(call, &e))
        return false;
    contraction c = {call, y->dtype, e.label_count,
                     OC_NEW_ARRAY(call->arena, int64_t, e.label_count),
                     OC_NEW_ARRAY(call->arena, size_t, e.label_count)};
    for (size_t i = 0; i <= call->input_count; i++) {
        const term *labels = i < call->input_count ? &e.inputs[i] : &e.output;
        for (size_t axis = 0; axis < labels->count; axis++) {
            int64_t label = labels->items[axis];
            c.needed_until[label] = i;
            if (oc_dim_is_number(e.sizes[label], &c.sizes[label]) && c.sizes[label] == 0)
                return true;
        }
    }
    view product = view_of(&c, oc_input(call, 0), &e.inputs[0]);
    for (size_t i = 1; i < call->input_count; i++)
        if (!contract(&c, &product, view_of(&c, oc_input(call, i), &e.inputs[i]), i))
            return false;
    add_view(&c, view_of(&c, y, &e.output), product);
    return true;
}

const oc_operator oc_einsum_ops[] = {
    OC_OP("Einsum", OC_LAYER, infer_einsum, run_einsum, OC_WIDENS | OC_BLURS,
          OC_FORGETS(OC_SIGN_OF_ZERO)),
    {0},
};
