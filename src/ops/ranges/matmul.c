/* Ranges through matrix products: a sum for each row and column that can be told apart. */
#include "ops/ranges/layer.h"

/* Past this many products, the rows of an operand that is no constant are joined. */
static const double most_products = 1 << 22;

enum { SUMMED = -1 };

typedef struct {
    oc_factor factor;
    int64_t rank, summed_axis;
    int64_t *axes; /* for each of its own, that of the result, or SUMMED */
    int64_t *position;
    oc_cell *line;
} matrix;

/* `own_axis` is the axis of the result that its rows or columns become. */
static matrix read_matrix(const oc_site *site, size_t input, size_t zero_input, bool sums_last,
                          int64_t own_axis, int64_t batch_rank) {
    int64_t rank = site->inputs[input].range.rank;
    int64_t summed = sums_last || rank == 1 ? rank - 1 : rank - 2;
    matrix m = {oc_site_factor(site, input, zero_input, sums_last ? rank - 2 : rank - 1), rank,
                summed, OC_NEW_ARRAY(site->arena, int64_t, rank),
                OC_NEW_ARRAY(site->arena, int64_t, rank)};
    for (int64_t i = 0; i < rank; i++)
        m.axes[i] = i < rank - 2 ? i + batch_rank - (rank - 2) : own_axis;
    m.axes[summed] = SUMMED;
    return m;
}

static int64_t *dims_of_sums(const oc_site *site, const matrix *operands) {
    int64_t *dims = oc_unit_dims(site->arena, site->rank);
    for (const matrix *m = operands; m < operands + 2; m++)
        for (int64_t i = 0; i < m->rank; i++)
            if (m->axes[i] != SUMMED)
                dims[m->axes[i]] = oc_max(dims[m->axes[i]], oc_factor_size(&m->factor, i));
    return dims;
}

static void join_rows(const oc_site *site, matrix *m) {
    oc_range range = m->factor.range;
    m->factor.range =
        oc_range_along(site->arena, range, m->summed_axis, range.dims[m->summed_axis]);
    m->factor.constant = NULL;
}

/* Gives up detail until the work is within bounds: first that of the data, then all. */
static int64_t *affordable_dims(const oc_site *site, matrix *operands, int64_t depth) {
    int64_t *dims = dims_of_sums(site, operands);
    if (oc_cells_fit(site->rank, dims) &&
        (double)oc_product(dims, site->rank) * (double)depth <= most_products)
        return dims;
    join_rows(site, &operands[operands[0].factor.constant && !operands[1].factor.constant]);
    if (!operands[1].factor.constant)
        join_rows(site, &operands[1]);
    dims = dims_of_sums(site, operands);
    for (int i = 0; i < 2 && !oc_cells_fit(site->rank, dims); i++) {
        join_rows(site, &operands[i]);
        dims = dims_of_sums(site, operands);
    }
    return oc_cells_fit(site->rank, dims) ? dims : NULL;
}

static double read_line(const matrix *m, const int64_t *position, int64_t count) {
    for (int64_t i = 0; i < m->rank; i++)
        m->position[i] = m->axes[i] == SUMMED ? 0 : position[m->axes[i]];
    oc_factor_read(&m->factor, m->position, m->summed_axis, count, m->line);
    return oc_shared_unit(m->line, count);
}

static oc_cell scale_and_shift(const oc_site *site, oc_cell total, const oc_cell *bias) {
    double alpha = oc_node_float(site->node, "alpha", 1),
           beta = oc_node_float(site->node, "beta", 1);
    oc_sum sum = oc_sum_empty();
    oc_sum_add(&sum, oc_cell_times(total, oc_cell_of(alpha)), 1);
    if (bias && beta != 0)
        oc_sum_add(&sum, oc_cell_times(*bias, oc_cell_of(beta)), 1);
    oc_cell result = oc_sum_total(&sum, site->dtype);
    if (!bias || oc_cell_is_point(*bias))
        result.shifted =
            oc_lattice_moved(oc_cell_lattice(total), alpha, bias ? beta * bias->low : 0);
    return result;
}

/* `count` pairs are read for each sum, which has `depth` terms. */
static void fill_sums(oc_layer *layer, const matrix *operands, int64_t count, int64_t depth,
                      oc_range sums) {
    const oc_site *site = layer->site;
    size_t bias_input = oc_site_signature(site)->bias;
    oc_range biases = {0};
    if (oc_site_has(site, bias_input))
        biases = oc_range_over(site->arena, site->inputs[bias_input].range, sums.rank, sums.dims);
    bool is_scaled = oc_node_float(site->node, "alpha", 1) != 1 ||
                     (biases.cells && oc_node_float(site->node, "beta", 1) != 1);
    layer->has_bias = layer->has_fractional_bias = is_scaled && biases.cells;
    int64_t *position = OC_NEW_ARRAY(site->arena, int64_t, sums.rank);
    for (int64_t i = 0; i < sums.count; i++, oc_next_position(position, sums.rank, sums.dims)) {
        const oc_cell *bias = biases.cells ? &biases.cells[i] : NULL;
        layer->a_unit = read_line(&operands[0], position, count);
        layer->b_unit = read_line(&operands[1], position, count);
        oc_summands terms = oc_layer_multiply(layer, operands[0].line, operands[1].line, count,
                                              (double)depth / (double)count);
        oc_cell total = oc_layer_total(layer, terms, is_scaled ? NULL : bias);
        sums.cells[i] = is_scaled ? scale_and_shift(site, total, bias) : total;
    }
}

bool oc_derive_matmul(oc_site *site) {
    const oc_signature *signature = oc_site_signature(site);
    int64_t a_rank = site->inputs[0].range.rank, b_rank = site->inputs[signature->b].range.rank;
    int64_t batch_rank = oc_max(oc_max(a_rank, b_rank) - 2, 0);
    matrix operands[] = {read_matrix(site, 0, signature->a_zero,
                                     !oc_node_int(site->node, "transA", 0), batch_rank, batch_rank),
                         read_matrix(site, signature->b, signature->b_zero,
                                     oc_node_int(site->node, "transB", 0), site->rank - 1,
                                     batch_rank)};
    matrix *a = &operands[0], *b = &operands[1];
    int64_t depth = oc_max(oc_fixed_size(oc_node_input(site->node, 0), a->summed_axis),
                           oc_fixed_size(oc_node_input(site->node, signature->b), b->summed_axis));
    int64_t count = oc_max(oc_factor_size(&a->factor, a->summed_axis),
                           oc_factor_size(&b->factor, b->summed_axis));
    bool weights_lead = a->factor.constant && !b->factor.constant && a_rank > 1;
    const int64_t *dims = affordable_dims(site, operands, count);
    if (depth == 0 || count > OC_MOST_OPERANDS || !dims)
        return false;
    a->line = OC_NEW_ARRAY(site->arena, oc_cell, count);
    b->line = OC_NEW_ARRAY(site->arena, oc_cell, count);
    oc_layer layer = oc_layer_begin(site);
    oc_range sums = oc_range_new(site->arena, site->rank, dims);
    fill_sums(&layer, operands, count, depth, sums);
    bool ok = oc_layer_end(&layer, sums, site->rank - 1);
    if (weights_lead)
        site->outputs[0].channel_axis = batch_rank;
    return ok;
}

static bool holds_bits(oc_range range) {
    oc_cell all = oc_range_hull(range);
    return all.low >= 0 && all.high <= 1 && all.unit == 1 && all.grain >= 1 && !all.may_be_nan;
}

bool oc_derive_popcount(oc_site *site) {
    return holds_bits(site->inputs[0].range) && holds_bits(site->inputs[1].range) &&
           oc_derive_matmul(site);
}
