/* The closed list of what a formula has besides operators: conditions, and ways to build. */
#include "base/text.h"
#include "onnxclean/emit.h"
#include "rules/formula.h"
#include "rules/provenance.h"

#include <math.h>

static oc_value *value_at(oc_instance *instance, const oc_term *call, size_t index) {
    return oc_build_term(instance, call->operands.items[index], OC_FLOAT);
}

static bool number_at(oc_instance *instance, const oc_term *call, size_t index, double *number) {
    oc_literal literal;
    if (!oc_evaluate_term(instance, call->operands.items[index], NULL, &literal) ||
        literal.kind != OC_LITERAL_NUMBER)
        return false;
    *number = literal.numbers->real;
    return true;
}

static bool is_given(oc_instance *instance, const oc_term *call) {
    return value_at(instance, call, 0) != NULL;
}

bool oc_term_holds(oc_instance *instance, const oc_term *condition) {
    const oc_formula_function *function = condition->function;
    /* An optional operand has to meet a condition only if it is there. */
    if (function->holds != is_given && function->operands[0] == 'v' &&
        !is_given(instance, condition))
        return true;
    if (function->operands[0] == 'n' && oc_is_passed_over(instance, condition->operands.items[0]))
        return true;
    return function->holds(instance, condition) != condition->is_negated;
}

static bool is_constant(oc_instance *instance, const oc_term *call) {
    return oc_value_constant(value_at(instance, call, 0)) != NULL;
}

static bool has_type(oc_instance *instance, const oc_term *call) {
    oc_dtype dtype = oc_value_dtype(value_at(instance, call, 0));
    for (size_t i = 1; i < call->operands.count; i++)
        if (oc_dtype_from_name(call->operands.items[i]->literal.text) == dtype)
            return true;
    return false;
}

static bool holds_floats(oc_instance *instance, const oc_term *call) {
    return oc_dtype_is_float(oc_value_dtype(value_at(instance, call, 0)));
}

static bool holds_integers(oc_instance *instance, const oc_term *call) {
    return oc_dtype_is_integer(oc_value_dtype(value_at(instance, call, 0)));
}

static bool is_finite(oc_instance *instance, const oc_term *call) {
    const oc_tensor *tensor = oc_value_constant(value_at(instance, call, 0));
    if (!tensor || !holds_floats(instance, call))
        return holds_integers(instance, call);
    oc_extremes all = oc_tensor_extremes(tensor);
    return !all.may_be_nan && all.low > -INFINITY && all.high < INFINITY;
}

static bool has_datatype(oc_instance *instance, const oc_term *call) {
    return oc_datatype_equal(oc_value_datatype(value_at(instance, call, 0)),
                             oc_datatype_from_name(call->operands.items[1]->literal.text));
}

static bool has_rank(oc_instance *instance, const oc_term *call) {
    double rank = 0;
    for (size_t i = 1; i < call->operands.count; i++)
        if (number_at(instance, call, i, &rank) && rank >= 0 &&
            rank == (double)oc_value_rank(value_at(instance, call, 0)))
            return true;
    return false;
}

static bool is_made_by(oc_instance *instance, const oc_term *call) {
    const oc_node *producer = value_at(instance, call, 0)->producer;
    return producer && oc_same(producer->op_type, call->operands.items[1]->literal.text);
}

static bool fits_into(oc_instance *instance, const oc_term *call) {
    const oc_value *other = value_at(instance, call, 1);
    return other && oc_broadcasts_into(value_at(instance, call, 0), other);
}

static bool has_same_rank(oc_instance *instance, const oc_term *call) {
    const oc_value *other = value_at(instance, call, 1);
    return other && oc_value_rank(other) != OC_UNKNOWN_RANK &&
           oc_value_rank(other) == oc_value_rank(value_at(instance, call, 0));
}

static bool has_same_shape(oc_instance *instance, const oc_term *call) {
    const oc_value *other = value_at(instance, call, 1);
    return other && oc_same_shape(value_at(instance, call, 0), other);
}

static oc_dim size_of(oc_instance *instance, const oc_term *size) {
    oc_dim product = oc_dim_of(1);
    for (size_t i = 0; i < size->operands.count; i++) {
        const oc_term *factor = size->operands.items[i];
        const oc_binding *binding = &instance->bindings[factor->id];
        const oc_literal *literal = binding->is_bound ? &binding->literal : &factor->literal;
        bool is_number = literal->kind == OC_LITERAL_NUMBER && literal->is_integer;
        product = oc_dim_mul(product, is_number ? oc_dim_of(literal->numbers->integer)
                                      : binding->is_bound && binding->sizes
                                          ? oc_dim_product(binding->sizes, binding->size_count)
                                          : oc_dim_unknown());
    }
    return product;
}

static bool sizes_fit(oc_instance *instance, const oc_term *size, const oc_dim *dims,
                      int64_t count) {
    oc_binding *binding = &instance->bindings[size->operands.items[0]->id];
    if (size->binds_size) {
        int64_t number = 0;
        *binding = (oc_binding){true, .sizes = dims, .size_count = count};
        if (!size->runs_on && oc_dim_is_number(*dims, &number))
            binding->literal = oc_literal_of_integer(instance->arena, number);
        return true;
    }
    if (!size->runs_on)
        return oc_dim_equal(size_of(instance, size), *dims);
    bool fit = binding->is_bound && binding->size_count == count;
    for (int64_t i = 0; fit && i < count; i++)
        fit = oc_dim_equal(binding->sizes[i], dims[i]);
    return fit;
}

static bool has_shape(oc_instance *instance, const oc_term *call) {
    const oc_type *type = oc_value_type(value_at(instance, call, 0));
    const oc_term *shape = call->operands.items[1];
    int64_t spare = type->rank - (int64_t)shape->operands.count;
    if (type->rank == OC_UNKNOWN_RANK || (shape->runs_on ? spare < -1 : spare != 0))
        return false;
    int64_t axis = 0;
    for (size_t i = 0; i < shape->operands.count; i++) {
        int64_t count = shape->operands.items[i]->runs_on ? spare + 1 : 1;
        if (!sizes_fit(instance, shape->operands.items[i], count ? &type->dims[axis] : &(oc_dim){0},
                       count))
            return false;
        axis += count;
    }
    return true;
}

/* Where a Reshape asks for 0 it may get another size, so what it asks for is often better known. */
static bool has_target(oc_instance *instance, const oc_term *call) {
    const oc_value *value = value_at(instance, call, 0);
    const oc_node *reshape = oc_made_by(value, "Reshape");
    const oc_value *target = reshape ? oc_node_input(reshape, 1) : NULL;
    const oc_dim *asked = target ? oc_value_elements(target) : NULL;
    const oc_term *shape = call->operands.items[1];
    bool fit = !shape->runs_on && oc_value_rank(value) == (int64_t)shape->operands.count;
    for (size_t i = 0; fit && i < shape->operands.count; i++)
        fit = sizes_fit(instance, shape->operands.items[i], &oc_value_type(value)->dims[i], 1) ||
              (asked && sizes_fit(instance, shape->operands.items[i], &asked[i], 1));
    return fit;
}

/* As broadcasting sees it: the axis counts from the end, and one that is missing has size 1. */
static oc_dim size_from_end(const oc_value *value, int64_t axis) {
    int64_t rank = oc_value_rank(value);
    return rank != OC_UNKNOWN_RANK && axis < -rank ? oc_dim_of(1) : oc_value_dim(value, axis);
}

static bool broadcasts_along(oc_instance *instance, const oc_term *call) {
    double axis = 0;
    return number_at(instance, call, 1, &axis) && fabs(axis) < INT32_MAX &&
           oc_dim_is(size_from_end(value_at(instance, call, 0), (int64_t)axis), 1);
}

static bool lacks_number(oc_instance *instance, const oc_term *call) {
    double number = 0;
    return number_at(instance, call, 1, &number) &&
           oc_never_holds(value_at(instance, call, 0), number);
}

static bool has_equal_halves(oc_instance *instance, const oc_term *call) {
    return oc_has_equal_halves(value_at(instance, call, 0));
}

static bool is_one_of(oc_instance *instance, const oc_term *call) {
    oc_literal found, written;
    bool is_known = oc_evaluate_term(instance, call->operands.items[0], NULL, &found);
    for (size_t i = 1; is_known && i < call->operands.count; i++)
        if (oc_evaluate_term(instance, call->operands.items[i], NULL, &written) &&
            oc_literal_is(&found, OC_FLOAT, &written, false))
            return true;
    return false;
}

static bool lies_between(oc_instance *instance, const oc_term *call) {
    double number = 0, lowest = 0, highest = 0;
    return number_at(instance, call, 0, &number) && number_at(instance, call, 1, &lowest) &&
           number_at(instance, call, 2, &highest) && lowest <= number && number <= highest;
}

static bool has_opset(oc_instance *instance, const oc_term *call) {
    double first = 0;
    return number_at(instance, call, 0, &first) &&
           (double)oc_graph_opset(instance->root->graph, "") >= first;
}

static oc_value *choose(oc_instance *instance, const oc_term *call, oc_dtype likely) {
    bool holds = oc_term_holds(instance, call->operands.items[0]);
    return oc_build_term(instance, call->operands.items[holds ? 1 : 2], likely);
}

static oc_value *widen(oc_instance *instance, const oc_term *call, oc_dtype likely) {
    oc_value *value = oc_build_term(instance, call->operands.items[0], likely);
    if (!value || oc_is_wide_float(value))
        return value;
    return oc_cast_to(instance->rewriter, value,
                      oc_dtype_is_float(oc_value_dtype(value)) ? OC_FLOAT : OC_DOUBLE);
}

static oc_value *give_up(oc_instance *instance, const oc_term *call, const char *reason) {
    if (!instance->has_declined)
        oc_decline(instance->rewriter, "in %s, %s", call->source, reason);
    instance->has_declined = true;
    return NULL;
}

/* The value at this operand, and the axis of it that the next one names. */
static const oc_value *value_and_axis(oc_instance *instance, const oc_term *call, size_t index,
                                      int64_t *axis) {
    const oc_value *value = value_at(instance, call, index);
    double number = 0;
    if (!value || !number_at(instance, call, index + 1, &number) || !(fabs(number) < INT32_MAX))
        return give_up(instance, call, "an operand is missing");
    *axis = oc_axis_from_start((int64_t)number, oc_value_rank(value));
    return *axis < 0 ? give_up(instance, call, "that axis is not known to be there") : value;
}

static oc_value *lay_along(oc_instance *instance, const oc_term *call, oc_dtype likely) {
    int64_t axis = 0;
    oc_value *vector = oc_build_term(instance, call->operands.items[0], likely);
    const oc_value *data = vector ? value_and_axis(instance, call, 1, &axis) : NULL;
    return data ? oc_along_axis(instance->rewriter, vector, axis, oc_value_rank(data)) : NULL;
}

static oc_value *fill(oc_instance *instance, const oc_term *call, oc_dtype likely) {
    enum { MOST_ELEMENTS = 1 << 16 };
    (void)likely;
    int64_t axis = 0, count = 0;
    double number = 0;
    const oc_value *data = value_and_axis(instance, call, 1, &axis);
    if (!data)
        return NULL;
    int64_t rank = oc_value_rank(data) - axis;
    const oc_dim *dims = oc_value_type(data)->dims + axis;
    if (!number_at(instance, call, 0, &number) || !oc_dtype_is_numeric(oc_value_dtype(data)) ||
        !oc_dim_is_number(oc_dim_product(dims, rank), &count) || count < 1 || count > MOST_ELEMENTS)
        return give_up(instance, call, "the axes are not of a fixed, moderate size");
    return oc_constant_filled(instance->rewriter, "fill", oc_value_dtype(data), rank,
                              oc_fixed_sizes(instance->rewriter, rank, dims), number);
}

/* The size of an axis as a list of one. */
static oc_value *emit_size(oc_rewriter *rewriter, oc_value *value, int64_t axis) {
    int64_t number = 0;
    if (oc_dim_is_number(oc_value_dim(value, axis), &number))
        return oc_one_int(rewriter, "size", number);
    value = oc_source_of_size(value, &axis);
    return OC_APPLY(rewriter, "Gather", OC_APPLY(rewriter, "Shape", value),
                    oc_one_int(rewriter, "axis", axis));
}

/* `axes` count from the end, and none lies before `-rank`. */
static oc_value *stretched(oc_rewriter *rewriter, oc_value *value, oc_value *other, oc_ints axes,
                           int64_t rank) {
    oc_value **sizes = oc_scratch(rewriter, (size_t)rank, sizeof(oc_value *));
    bool grows = oc_value_rank(value) < rank;
    for (size_t i = 0; i < axes.count; i++) {
        oc_dim own = size_from_end(value, axes.items[i]);
        if (!sizes[rank + axes.items[i]] &&
            !oc_dim_equal(oc_dim_broadcast(own, size_from_end(other, axes.items[i])), own) &&
            !oc_dim_is(size_from_end(other, axes.items[i]), 1)) {
            sizes[rank + axes.items[i]] = emit_size(rewriter, other, axes.items[i]);
            grows = true;
        }
    }
    if (!grows)
        return value;
    for (int64_t i = 0; i < rank; i++)
        sizes[i] = sizes[i] ? sizes[i] : oc_one_int(rewriter, "size", 1);
    return OC_APPLY(rewriter, "Expand", value, oc_concatenated(rewriter, 0, (size_t)rank, sizes));
}

static oc_value *stretch(oc_instance *instance, const oc_term *call, oc_dtype likely) {
    enum { FIRST_WITH_EXPAND = 8, MOST_AXES = 64 };
    oc_value *value = oc_build_term(instance, call->operands.items[0], likely);
    oc_literal list;
    if (!value)
        return NULL;
    int64_t rank = oc_value_rank(value);
    if (!oc_evaluate_term(instance, call->operands.items[1], NULL, &list) || !list.is_integer ||
        rank == OC_UNKNOWN_RANK || oc_graph_opset(instance->root->graph, "") < FIRST_WITH_EXPAND)
        return give_up(instance, call, "the axes are not known, or the opset has no Expand");
    oc_ints axes = {true, list.count, OC_NEW_ARRAY(instance->arena, int64_t, list.count)};
    for (size_t i = 0; i < list.count; i++) {
        int64_t axis = list.numbers[i].integer;
        if (axis >= oc_value_rank(value) || axis < -MOST_AXES)
            return give_up(instance, call, "that axis is not known to be there");
        axes.items[i] = axis < 0 ? axis : axis - oc_value_rank(value);
        rank = -axes.items[i] > rank ? -axes.items[i] : rank;
    }
    for (size_t i = 2; i < call->operands.count; i++) {
        oc_value *other = oc_build_term(instance, call->operands.items[i], likely);
        if (other && oc_value_rank(other) == OC_UNKNOWN_RANK)
            return give_up(instance, call, "a rank is not known");
        if (other)
            value = stretched(instance->rewriter, value, other, axes, rank);
    }
    return value;
}

const oc_formula_function oc_formula_functions[] = {
    {"between", "nnn", lies_between},
    {"broadcasts", "vn", broadcasts_along},
    {"constant", "v", is_constant},
    {"datatype", "vd", has_datatype},
    {"equal_halves", "v", has_equal_halves},
    {"finite", "v", is_finite},
    {"fits", "vv", fits_into},
    {"floats", "v", holds_floats},
    {"given", "v", is_given},
    {"integers", "v", holds_integers},
    {"is", "nn+", is_one_of},
    {"made_by", "vw", is_made_by},
    {"never", "vn", lacks_number},
    {"opset", "n", has_opset},
    {"rank", "vn+", has_rank},
    {"same_rank", "vv", has_same_rank},
    {"same_shape", "vv", has_same_shape},
    {"shape", "vs", has_shape},
    {"target", "vs", has_target},
    {"type", "vt+", has_type},

    {"along", "een", .build = lay_along},
    {"filled", "nen", .build = fill},
    {"if", "cee", .build = choose},
    {"stretch", "ene+", .build = stretch},
    {"wide", "e", .build = widen},
    {0},
};
