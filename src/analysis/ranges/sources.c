/* Where ranges start: at the inputs and at the constants. */
#include "analysis/ranges/ranges.h"
#include "base/integer.h"
#include "base/text.h"
#include "onnxclean/annotation.h"
#include "onnxclean/graph.h"

/* The distance between neighbouring numbers of the type; 0 if it has none. */
static double step_of(oc_datatype type) {
    if (type.kind == OC_DATATYPE_FIXED)
        return ldexp(1, type.integer_bits - type.bits);
    return oc_datatype_is_integer(type);
}

static const oc_input_bounds *bounds_for(const oc_value *input, size_t count,
                                         const oc_input_bounds *given) {
    const oc_input_bounds *named = NULL, *general = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!given[i].name)
            general = &given[i];
        else if (oc_same(given[i].name, oc_value_name(input)))
            named = &given[i];
    }
    return named ? named : general;
}

bool oc_bound_input(oc_value_bounds *bounds, size_t count, const oc_input_bounds *given,
                    oc_error *error) {
    const oc_value *input = bounds->value;
    oc_dtype dtype = oc_value_dtype(input);
    oc_datatype type = oc_value_datatype(input);
    oc_cell all = oc_cell_any(dtype), cell = {0};
    bool is_typed = oc_datatype_bounds(type, &cell.low, &cell.high);
    bounds->source = is_typed ? OC_BOUNDS_OF_DATATYPE : OC_BOUNDS_OF_ELEMENT_TYPE;
    given = bounds_for(input, count, given);
    if (given) {
        cell = (oc_cell){given->low, given->high};
        bounds->source = OC_BOUNDS_GIVEN;
    }
    /* Bounds that the datatype cannot hold overrule it. */
    if (!given || (oc_datatype_allows(type, cell.low) && oc_datatype_allows(type, cell.high)))
        cell.unit = cell.grain = step_of(type);
    if (!oc_dtype_is_float(dtype))
        cell = (oc_cell){fmax(ceil(cell.low), all.low), fmin(floor(cell.high), all.high)};
    if (given && cell.low > cell.high)
        return oc_fail(error, OC_ERROR_USAGE,
                       "input '%s' is of %s, which has nothing from %g to %g", oc_value_name(input),
                       oc_dtype_name(dtype), given->low, given->high);
    bounds->overall = oc_cell_stored(cell, dtype);
    bounds->overall.may_be_nan = false;
    return true;
}

/* Parameters are followed element by element. Weights are not, as layers read the tensor. */
static bool is_small(const oc_tensor *tensor) {
    enum { MOST_ELEMENTS = 1 << 12 };
    bool is_vector = false;
    for (int64_t i = 0; i < tensor->rank; i++)
        is_vector |= tensor->dims[i] == tensor->count;
    return oc_cells_fit(tensor->rank, tensor->dims) &&
           (is_vector || tensor->count <= MOST_ELEMENTS);
}

oc_range oc_range_of_constant(oc_arena *arena, const oc_value *value, const oc_tensor *tensor,
                              oc_range derived) {
    if (tensor->count == 0) /* any bounds hold, and these spoil no others */
        return oc_range_uniform(arena, tensor->rank, oc_cell_of(0));
    if (!derived.cells || derived.rank != tensor->rank)
        derived = oc_range_uniform(arena, tensor->rank, (oc_cell){0});
    if (is_small(tensor))
        derived = oc_range_over(arena, derived, tensor->rank, tensor->dims);
    oc_range range = oc_range_of_tensor(arena, tensor, derived.dims);
    double grain = oc_range_hull(range).grain, step = step_of(oc_value_datatype(value));
    double plain_unit = step > 0 && grain >= step ? step : grain >= 1;
    for (int64_t i = 0; i < range.count; i++) {
        range.cells[i].unit = derived.cells[i].unit > 0 ? derived.cells[i].unit : plain_unit;
        range.cells[i].shifted = derived.cells[i].shifted;
    }
    return range;
}
