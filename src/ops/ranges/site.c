/* What rules share: reading a node, and running its kernel at the ends of intervals. */
#include "ops/call.h"
#include "ops/ranges/rule.h"

const oc_node *oc_site_node(const oc_site *site) {
    return site->node;
}

oc_extremes *oc_site_input(const oc_site *site, size_t index, int64_t axis, int64_t count) {
    if (!oc_site_has(site, index) || !oc_cells_fit(1, &count))
        return NULL;
    oc_range range = site->inputs[index].range;
    range = oc_range_along(site->arena, range, axis < 0 ? axis + range.rank : axis, count);
    oc_extremes *extremes = OC_NEW_ARRAY(site->arena, oc_extremes, count);
    for (int64_t i = 0; i < count; i++) {
        oc_cell cell = range.cells[i % range.count];
        extremes[i] = (oc_extremes){cell.low, cell.high, cell.may_be_nan};
    }
    return extremes;
}

bool oc_site_set_output(oc_site *site, int64_t axis, int64_t count, const oc_extremes *extremes) {
    axis += axis < 0 ? site->rank : 0;
    int64_t *dims = oc_unit_dims(site->arena, site->rank);
    if (!extremes || !oc_cells_fit(1, &count))
        return false;
    if (count > 1 && axis >= 0 && axis < site->rank)
        dims[site->outputs[0].channel_axis = axis] = count;
    oc_range y = oc_range_new(site->arena, site->rank, dims);
    for (int64_t i = 0; i < count; i++) {
        oc_cell cell = {extremes[i].low, extremes[i].high, .may_be_nan = extremes[i].may_be_nan};
        if (!(cell.low <= cell.high))
            return false;
        y.cells[i % y.count] = oc_cell_join(y.cells[i % y.count], cell);
    }
    return oc_site_yield(site, y);
}

int64_t oc_fixed_size(const oc_value *value, int64_t axis) {
    int64_t size = 0;
    return oc_dim_is_number(oc_value_dim(value, axis), &size) ? size : 0;
}

bool oc_site_list(const oc_site *site, const char *name, size_t input, int64_t *count,
                  const int64_t **items) {
    const oc_attr *attr = oc_node_attr(site->node, name);
    const oc_tensor *tensor = oc_site_constant(site, input);
    *items = oc_attr_ints(attr);
    *count = *items ? (int64_t)oc_attr_count(attr) : 0;
    if (attr || !tensor || tensor->count > OC_MOST_CELLS)
        return attr || !oc_site_has(site, input);
    int64_t *numbers = OC_NEW_ARRAY(site->arena, int64_t, tensor->count);
    oc_tensor_read(tensor, 0, tensor->count, OC_INT64, numbers);
    *items = numbers;
    *count = tensor->count;
    return true;
}

int64_t oc_site_axis(const oc_site *site, int64_t fallback) {
    int64_t axis = oc_node_int(site->node, "axis", fallback);
    return axis < 0 ? axis + site->inputs[0].range.rank : axis;
}

bool *oc_site_mark_axes(const oc_site *site, int64_t count, const int64_t *axes) {
    int64_t rank = site->inputs[0].range.rank;
    bool *is_marked = OC_NEW_ARRAY(site->arena, bool, rank);
    for (int64_t i = 0; i < count; i++) {
        int64_t axis = axes ? axes[i] : i;
        if (-rank <= axis && axis < rank)
            is_marked[axis < 0 ? axis + rank : axis] = true;
    }
    return is_marked;
}

int64_t oc_site_channel_axis(const oc_site *site) {
    int64_t rank = site->inputs[0].range.rank;
    bool is_last = (site->op->traits & OC_HAS_CHANNELS_LAST) ||
                   oc_ends_with(oc_node_string(site->node, "data_layout", ""), "C");
    return is_last || rank < 2 ? rank - 1 : 1;
}

bool oc_site_run(const oc_site *site, const oc_tensor *const *inputs, oc_tensor **outputs) {
    oc_arena arena = {0};
    oc_error error;
    oc_driver driver = {.budget = {OC_MOST_CELLS * sizeof(oc_cell), .work_limit = 0x1p30}};
    oc_call call = {.arena = &arena, .error = &error, .driver = &driver};
    oc_call_begin(&call, site->node, site->op);
    bool ok = true;
    for (size_t i = 0; ok && i < call.input_count; i++) {
        if (!inputs[i])
            continue;
        call.inputs[i] = (oc_operand){oc_type_of_tensor(&arena, inputs[i]),
                                      oc_tensor_new_converted(inputs[i], inputs[i]->dtype, &error)};
        ok = call.inputs[i].tensor != NULL;
    }
    ok = ok && oc_call_run(&call);
    for (size_t i = 0; i < call.output_count; i++)
        outputs[i] =
            ok && oc_has_output(&call, i) ? oc_tensor_retain(call.outputs[i].tensor) : NULL;
    oc_call_end(&call);
    oc_arena_clear(&arena);
    return ok;
}

/* The points at which one operand is tried, each a tensor with an element for each cell. */
typedef OC_VECTOR(oc_tensor *) samples;

/* The nearest that each cell comes to `point`. Unless asked to, it makes no sample twice. */
static bool add_sample(const oc_site *site, const oc_sampling *probe, size_t operand, double point,
                       samples *list) {
    oc_range range = probe->ranges[operand];
    oc_dtype dtype = oc_value_dtype(oc_node_input(site->node, operand));
    double *numbers = OC_NEW_ARRAY(site->arena, double, range.count);
    for (int64_t i = 0; i < range.count; i++) {
        oc_cell cell = range.cells[i];
        bool is_held = isnan(point) ? cell.may_be_nan : cell.low <= point && point <= cell.high;
        numbers[i] = is_held ? point : point > cell.high ? cell.high : cell.low;
    }
    oc_error error;
    dtype = probe->widens_integers && oc_dtype_is_integer(dtype) ? OC_DOUBLE : dtype;
    oc_tensor *sample = oc_tensor_new_from_reals(dtype, range.rank, range.dims, numbers, &error);
    for (size_t i = 0; sample && !probe->is_in_step && i < list->count; i++) {
        if (oc_tensor_equal(sample, list->items[i])) {
            oc_tensor_release(sample);
            return true;
        }
    }
    if (sample)
        OC_PUSH(site->arena, *list, sample);
    return sample != NULL;
}

/* The largest finite numbers count too, as an infinity may give NaN where they give a bound. */
static bool take_samples(const oc_site *site, const oc_sampling *probe, size_t operand,
                         samples *list) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(site->node, operand));
    const double points[] = {
        -INFINITY, INFINITY, oc_dtype_lowest(dtype), oc_dtype_highest(dtype), -0.0, 0.0, NAN};
    bool ok = true;
    for (size_t i = 0; ok && i < OC_COUNT(points) + probe->turn_count; i++)
        ok =
            add_sample(site, probe, operand,
                       i < OC_COUNT(points) ? points[i] : probe->turns[i - OC_COUNT(points)], list);
    return ok;
}

static bool take_result(const oc_site *site, const oc_sampling *probe,
                        const oc_tensor *const *inputs, const oc_tensor *output, oc_range *result) {
    if (!result->cells && oc_cells_fit(output->rank, output->dims))
        *result = oc_range_new(site->arena, output->rank, output->dims);
    if (!result->cells)
        return false;
    for (int64_t i = 0; i < result->count; i++) {
        oc_cell *cell = &result->cells[i];
        double number = oc_tensor_real(output, i);
        bool is_surprise =
            isnan(number) && !probe->may_give_nan &&
            (inputs[0]->count != output->count || !isnan(oc_tensor_real(inputs[0], i)));
        *cell = is_surprise ? oc_cell_any(OC_DOUBLE)
                            : (oc_cell){fmin(cell->low, number), fmax(cell->high, number),
                                        .may_be_nan = cell->may_be_nan || isnan(number)};
    }
    return true;
}

static bool try_samples(const oc_site *site, const oc_sampling *probe, const samples *lists,
                        const oc_tensor **inputs, oc_range *result) {
    size_t trials = lists[0].count;
    for (size_t i = 1; !probe->is_in_step && i < probe->operands; i++)
        trials *= lists[i].count;
    bool ok = true;
    for (size_t trial = 0; ok && trial < trials; trial++) {
        for (size_t i = 0, rest = trial; i < probe->operands; i++) {
            inputs[i] = lists[i].items[rest % lists[i].count];
            rest /= probe->is_in_step ? 1 : lists[i].count;
        }
        oc_tensor *output = NULL;
        ok = oc_site_run(site, inputs, &output) && output &&
             take_result(site, probe, inputs, output, result);
        oc_tensor_release(output);
    }
    return ok;
}

bool oc_site_sample(const oc_site *site, const oc_sampling *probe, oc_range *result) {
    size_t count = oc_node_input_count(site->node);
    const oc_tensor **inputs = OC_NEW_ARRAY(site->arena, const oc_tensor *, count);
    samples *lists = OC_NEW_ARRAY(site->arena, samples, probe->operands);
    bool ok = oc_node_output_count(site->node) == 1;
    for (size_t i = 0; ok && i < count; i++) {
        inputs[i] = oc_site_constant(site, i);
        ok = i < probe->operands ? take_samples(site, probe, i, &lists[i])
                                 : inputs[i] || !oc_site_has(site, i);
    }
    *result = (oc_range){0};
    ok = ok && try_samples(site, probe, lists, inputs, result);
    for (size_t i = 0; i < probe->operands; i++)
        for (size_t k = 0; k < lists[i].count; k++)
            oc_tensor_release(lists[i].items[k]);
    return ok;
}
