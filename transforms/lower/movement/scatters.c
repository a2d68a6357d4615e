/* ScatterND and ScatterElements, on data and updates that are reshaped to lists of rows.
 *
 *     ScatterND(x[4], [[2], [0]], u)   ->   Gather(Concat(x, u), [5, 1, 4, 3])
 *
 * Of two updates to one row, the later wins. */
#include "movement.h"

enum { UPDATES = 2, MOST_ROUNDS = 64 };

typedef struct {
    const char *name, *of_two, *of_bools, *of_many;
    bool rounds;
    double neutral; /* of those that round */
} reduction;

static const reduction reductions[] = {
    {"add", "Add", "Or", "ReduceSum", true, 0},
    {"mul", "Mul", "And", "ReduceProd", true, 1},
    {"max", "Max", "Or", "ReduceMax"},
    {"min", "Min", "And", "ReduceMin"},
};

typedef struct {
    oc_rewriter *rewriter;
    const oc_node *node;
    const reduction *reduction;      /* NULL if updates replace */
    oc_value *rows, *updates;        /* [row_count, ...] and [update_count, ...] */
    oc_value *places;                /* [update_count] */
    int64_t row_count, update_count; /* the latter is -1 if it is open */
} scatter;

static bool read_scatter(oc_rewriter *rewriter, const oc_node *node, scatter *s) {
    *s = (scatter){rewriter, node};
    for (size_t i = 0; i < OC_COUNT(reductions); i++)
        if (oc_says(node, "reduction", reductions[i].name))
            s->reduction = &reductions[i];
    if (oc_says(node, "reduction", "mean"))
        return oc_decline(rewriter, "it takes a mean");
    oc_value *data = oc_node_input(node, 0), *updates = oc_node_input(node, UPDATES);
    oc_flat_indices flat;
    if (!oc_flatten_indices(rewriter, node, &flat))
        return false;
    int64_t index_axes = oc_value_rank(flat.places);
    s->row_count = oc_table_size(data, 0, flat.depth);
    s->update_count = oc_table_size(flat.places, 0, index_axes);
    if (s->row_count < 0 || oc_value_rank(updates) < index_axes)
        return oc_decline(rewriter, "the sizes that it indexes are not fixed, or too large");
    s->rows = oc_with_one_axis_for(rewriter, data, 0, flat.depth);
    s->updates = oc_with_one_axis_for(rewriter, updates, 0, index_axes);
    s->places = oc_with_one_axis_for(rewriter, flat.places, 0, index_axes);
    if (oc_value_constant(flat.places))
        s->places = oc_folded(rewriter, s->places);
    return s->rows && s->updates && s->places;
}

static bool may_reduce(const scatter *s, unsigned changes) {
    return !s->reduction || !s->reduction->rounds ||
           oc_may_round(s->rewriter, oc_node_output(s->node, 0), changes);
}

static oc_value *combined(const scatter *s, oc_value *a, oc_value *b) {
    bool of_bools = oc_value_dtype(a) == OC_BOOL;
    return OC_APPLY(s->rewriter, of_bools ? s->reduction->of_bools : s->reduction->of_two, a, b);
}

static oc_value *finished(const scatter *s, oc_value *rows) {
    return oc_in_shape_of(s->rewriter, rows, oc_node_input(s->node, 0));
}

static oc_value *rows_at(const scatter *s, oc_value *rows, int64_t count, const int64_t *places) {
    bool is_all = oc_axis_size(rows, 0) == count;
    for (int64_t i = 0; is_all && i < count; i++)
        is_all = places[i] == i;
    return is_all ? rows
                  : oc_gathered(s->rewriter, rows, 0,
                                oc_constant_ints(s->rewriter, "rows", (size_t)count, places));
}

static oc_value *overwritten(const scatter *s, oc_value *rows, oc_value *updates, int64_t count,
                             const int64_t *places) {
    int64_t *sources = oc_int_range(s->rewriter, 0, s->row_count).items;
    for (int64_t i = 0; i < count; i++)
        sources[places[i]] = s->row_count + i;
    return rows_at(s, oc_concatenated(s->rewriter, 0, 2, (oc_value *[]){rows, updates}),
                   s->row_count, sources);
}

/* Each round takes the next update of every row that has one. */
static oc_value *reduced_in_rounds(const scatter *s, const int64_t *places) {
    int64_t *hits = oc_repeated_int(s->rewriter, s->row_count, 0), rounds = 0;
    int64_t *round_of = oc_repeated_int(s->rewriter, s->update_count, 0);
    for (int64_t i = 0; i < s->update_count; i++) {
        round_of[i] = hits[places[i]]++;
        rounds += round_of[i] == rounds;
    }
    if (rounds > MOST_ROUNDS || rounds * s->row_count > OC_LARGEST_TABLE)
        return oc_cannot_lower(s->rewriter, "it updates one place too often");
    int64_t *chosen = oc_repeated_int(s->rewriter, s->update_count, 0), *targets = hits;
    oc_value *y = s->rows;
    for (int64_t round = 0; round < rounds; round++) {
        int64_t count = 0;
        for (int64_t i = 0; i < s->update_count; i++) {
            if (round_of[i] == round) {
                chosen[count] = i;
                targets[count++] = places[i];
            }
        }
        oc_value *old = rows_at(s, y, count, targets);
        oc_value *new = combined(s, old, rows_at(s, s->updates, count, chosen));
        y = old == y ? new : overwritten(s, y, new, count, targets);
    }
    return y;
}

static oc_value *at_constant_places(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *indices = oc_value_constant(oc_node_input(node, 1));
    scatter s;

    if (indices && oc_tensor_count(indices) == 0 && oc_axis_size(oc_node_input(node, 1), -1) > 0)
        return oc_node_input(node, 0);
    if (!indices || !read_scatter(rewriter, node, &s) || !may_reduce(&s, OC_LAST_BITS))
        return NULL;
    if (s.update_count < 0)
        return oc_cannot_lower(rewriter, "it has too many updates, or none");
    int64_t *places = oc_repeated_int(rewriter, s.update_count, 0);
    for (int64_t i = 0; i < s.update_count; i++) {
        places[i] = oc_tensor_int(oc_value_constant(s.places), i);
        if (places[i] < 0 || places[i] >= s.row_count)
            return oc_cannot_lower(rewriter, "its indices do not fit its data");
    }
    return finished(&s, s.reduction ? reduced_in_rounds(&s, places)
                                    : overwritten(&s, s.rows, s.updates, s.update_count, places));
}

static oc_value *by_other_scatter(const scatter *s, const char *op_type, oc_value *indices) {
    oc_node *other = OC_EMIT(s->rewriter, op_type, s->rows, indices, s->updates);
    if (s->reduction)
        oc_node_set_string(other, "reduction", s->reduction->name);
    return finished(s, oc_result(s->rewriter, other));
}

static oc_value *by_tuples(oc_rewriter *rewriter, oc_node *node) {
    scatter s;
    return read_scatter(rewriter, node, &s)
               ? by_other_scatter(&s, "ScatterND",
                                  oc_emit_reshape(rewriter, s.places, 2, (int64_t[]){-1, 1}))
               : NULL;
}

static oc_value *by_elements(oc_rewriter *rewriter, oc_node *node) {
    scatter s;
    if (!read_scatter(rewriter, node, &s))
        return NULL;
    int64_t rank = oc_value_rank(s.rows);
    int64_t *sizes = oc_fixed_sizes(rewriter, rank, oc_dims_of(s.rows));
    if (!sizes)
        return oc_cannot_lower(rewriter, "the sizes of its data are not fixed");
    sizes[0] = 1;
    oc_value *indices = s.places;
    if (rank > 1)
        indices = OC_APPLY(rewriter, "Expand", oc_along_axis(rewriter, indices, 0, rank),
                           oc_constant_ints(rewriter, "shape", (size_t)rank, sizes));
    return by_other_scatter(&s, "ScatterElements", indices);
}

/* Each row meets every update, and passes over those that are for other rows. */
static oc_value *by_comparison(oc_rewriter *rewriter, oc_node *node) {
    scatter s;
    if (!read_scatter(rewriter, node, &s) ||
        !may_reduce(&s, OC_LAST_BITS | OC_SIGN_OF_ZERO | OC_NON_FINITE))
        return NULL;
    int64_t rows = s.row_count, count = s.update_count;
    int64_t width = s.reduction ? oc_table_size(s.rows, 1, oc_value_rank(s.rows)) : 1;
    if (count < 0 || width < 0 || rows > OC_LARGEST_TABLE / width / count)
        return oc_cannot_lower(rewriter, "its indices are computed, and its sizes open or large");
    int64_t rank = s.reduction ? 3 : 2;
    oc_ints along_updates = oc_int_range(rewriter, 1, 2);
    oc_value *own =
        oc_reshaped(rewriter, oc_progression(rewriter, 0, 1, rows), rank, (int64_t[]){rows, 1, 1});
    oc_value *is_named =
        OC_APPLY(rewriter, "Equal", own,
                 oc_emit_reshape(rewriter, s.places, rank, (int64_t[]){1, count, 1}));
    if (!s.reduction) {
        oc_value *sources =
            OC_APPLY(rewriter, "Where", is_named, oc_progression(rewriter, rows, 1, count), own);
        sources = oc_over_axes(rewriter, "ReduceMax", sources, &along_updates);
        oc_value *all = oc_concatenated(rewriter, 0, 2, (oc_value *[]){s.rows, s.updates});
        return finished(
            &s, oc_gathered(rewriter, all, 0, oc_emit_reshape(rewriter, sources, 1, &rows)));
    }
    if (oc_value_dtype(s.rows) == OC_BOOL)
        return oc_cannot_lower(rewriter, "it reduces booleans at computed indices");
    oc_value *old = oc_emit_reshape(rewriter, s.rows, 3, (int64_t[]){rows, 1, width});
    oc_value *offered = oc_emit_reshape(rewriter, s.updates, 3, (int64_t[]){1, count, width});
    oc_value *neutral =
        s.reduction->rounds ? oc_number_like(rewriter, old, s.reduction->neutral) : old;
    offered = OC_APPLY(rewriter, "Where", is_named, offered, neutral);
    offered = oc_over_axes(rewriter, s.reduction->of_many, offered, &along_updates);
    return finished(&s, combined(&s, old, offered));
}

static oc_value *max_unpool(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    const oc_value *y = oc_node_output(node, 0);
    int64_t count = oc_table_size(y, 0, oc_value_rank(y)), all = -1;
    if (count < 0 || oc_value_rank(y) == OC_UNKNOWN_RANK)
        return oc_cannot_lower(rewriter, "the sizes of its result are not fixed, or too large");
    oc_value *zeros = OC_APPLY(rewriter, "Expand", oc_number_like(rewriter, x, 0),
                               oc_one_int(rewriter, "shape", count));
    oc_value *places = oc_emit_reshape(rewriter, oc_node_input(node, 1), 1, &all);
    oc_value *values = oc_emit_reshape(rewriter, x, 1, &all);
    return oc_in_shape_of(rewriter, OC_APPLY(rewriter, "ScatterElements", zeros, places, values),
                          y);
}

const oc_decomposition oc_scatter_lowerings[] = {
    {"MaxUnpool", max_unpool, 11},
    {"Scatter", at_constant_places, .needs = OC_NEEDS_SHAPE},
    {"Scatter", by_comparison, .needs = OC_NEEDS_SHAPE},
    {"ScatterElements", at_constant_places, .needs = OC_NEEDS_SHAPE},
    {"ScatterElements", by_tuples, .needs = OC_NEEDS_SHAPE},
    {"ScatterElements", by_comparison, .needs = OC_NEEDS_SHAPE},
    {"ScatterND", at_constant_places, .needs = OC_NEEDS_SHAPE},
    {"ScatterND", by_elements, .needs = OC_NEEDS_SHAPE},
    {"ScatterND", by_comparison, .needs = OC_NEEDS_SHAPE},
    {0},
};

static bool counts_from_start(const oc_value *indices) {
    const oc_node *where = oc_made_by(indices, "Where");
    return where && oc_made_by(oc_node_input(where, 0), "Less") &&
           oc_made_by(oc_node_input(where, 1), "Add");
}

/* indices   ->   Where(indices < 0, indices + sizes, indices) */
static oc_value *with_indices_from_start(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0), *indices = oc_node_input(node, 1);
    int64_t depth = oc_axis_size(indices, -1);
    if (counts_from_start(indices) || depth < 0 || depth > oc_value_rank(data))
        return NULL;
    const int64_t *sizes = oc_fixed_sizes(rewriter, depth, oc_type_dims(oc_value_type(data)));
    if (!sizes)
        return oc_cannot_lower(rewriter, "it indexes an axis of open size");
    indices = oc_cast_to(rewriter, indices, OC_INT64);
    oc_value *is_negative = oc_apply_number(rewriter, "Less", indices, 0);
    oc_value *wrapped = OC_APPLY(rewriter, "Add", indices,
                                 oc_constant_ints(rewriter, "sizes", (size_t)depth, sizes));
    indices = OC_APPLY(rewriter, "Where", is_negative, wrapped, indices);
    return oc_result(rewriter, oc_emit_with_input(rewriter, node, 1, indices));
}

const oc_decomposition oc_scatter_forms[] = {
    {"ScatterND", with_indices_from_start},
    {0},
};
