#include "rules/literal.h"

#include "base/text.h"
#include "onnxclean/match.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LONGEST_LIST = 1024, FIRST_WITH_NEGATIVE_AXES = 11 };

static oc_number integer_number(int64_t integer) {
    return (oc_number){(double)integer, integer};
}

static oc_number real_number(double real) {
    return (oc_number){real, fabs(real) < 0x1p63 ? (int64_t)real : 0};
}

static oc_literal single(oc_arena *arena, bool is_integer, oc_number number) {
    return (oc_literal){OC_LITERAL_NUMBER, is_integer, .count = 1,
                        .numbers = OC_COPY_ARRAY(arena, oc_number, &number, 1)};
}

oc_literal oc_literal_of_integer(oc_arena *arena, int64_t integer) {
    return single(arena, true, integer_number(integer));
}

oc_literal oc_literal_of_real(oc_arena *arena, double real) {
    return single(arena, false, real_number(real));
}

oc_literal oc_literal_of_attr(oc_arena *arena, const oc_attr *attr) {
    if (!attr)
        return (oc_literal){0};
    if (attr->kind == OC_ATTR_STRING)
        return (oc_literal){OC_LITERAL_TEXT, .text = attr->strings->bytes};
    oc_attr_kind item = oc_attr_spellings[attr->kind].item;
    if (item != OC_ATTR_INT && item != OC_ATTR_FLOAT)
        return (oc_literal){OC_LITERAL_OTHER, .other = attr};
    oc_number *numbers = OC_NEW_ARRAY(arena, oc_number, attr->count);
    for (size_t i = 0; i < attr->count; i++)
        numbers[i] =
            item == OC_ATTR_INT ? integer_number(attr->ints[i]) : real_number(attr->floats[i]);
    return (oc_literal){attr->kind == item ? OC_LITERAL_NUMBER : OC_LITERAL_LIST,
                        item == OC_ATTR_INT, .count = attr->count, .numbers = numbers};
}

oc_literal oc_literal_of_constant(oc_arena *arena, const oc_value *value, bool is_number) {
    const oc_tensor *tensor = oc_value_constant(value);
    if (!tensor || !(oc_dtype_is_numeric(tensor->dtype) || tensor->dtype == OC_BOOL) ||
        (!is_number && (tensor->rank > 1 || tensor->count > LONGEST_LIST)))
        return (oc_literal){0};
    bool is_list = !is_number && tensor->rank == 1;
    bool is_integer = !oc_dtype_is_float(tensor->dtype);
    size_t count = is_list ? (size_t)tensor->count : 1;
    oc_number *numbers = OC_NEW_ARRAY(arena, oc_number, count);
    for (int64_t i = 0; i < (int64_t)count; i++)
        numbers[i] = is_integer ? (oc_number){oc_tensor_real(tensor, i), oc_tensor_int(tensor, i)}
                                : real_number(oc_tensor_real(tensor, i));
    return (oc_literal){is_list ? OC_LITERAL_LIST : OC_LITERAL_NUMBER, is_integer, .count = count,
                        .numbers = numbers};
}

static double rounded(double number, oc_dtype dtype) {
    if (dtype == OC_FLOAT)
        return (float)number;
    return dtype == OC_FLOAT16 || dtype == OC_BFLOAT16
               ? oc_narrow_float_decode(dtype, oc_narrow_float_encode(dtype, number, false))
               : number;
}

bool oc_number_is(double found, oc_dtype dtype, double written, bool may_round) {
    double nearest = rounded(written, dtype);
    double two_units = dtype == OC_FLOAT16    ? 0x1p-10
                       : dtype == OC_BFLOAT16 ? 0x1p-7
                       : dtype == OC_FLOAT    ? 2 * FLT_EPSILON
                                              : 0;
    if (nearest == written || !may_round)
        return found == nearest;
    return fabs(found - written) <= two_units * fabs(written);
}

bool oc_literal_is(const oc_literal *found, oc_dtype dtype, const oc_literal *written,
                   bool may_round) {
    if (found->kind != written->kind || found->count != written->count)
        return false;
    for (size_t i = 0; i < found->count; i++) {
        oc_number a = found->numbers[i], b = written->numbers[i];
        if (found->is_integer ? a.real != b.real || a.integer != b.integer
                              : !oc_number_is(a.real, dtype, b.real, may_round))
            return false;
    }
    return oc_same(oc_or_empty(found->text), oc_or_empty(written->text)) &&
           oc_attr_equal(found->other, written->other);
}

const oc_schema *oc_newest_schema(const char *domain, const char *op_type) {
    int64_t newest = oc_newest_opset(domain);
    return oc_schema_find(domain, op_type, newest ? newest : 1);
}

int64_t oc_input_position(const oc_schema *schema, const char *name) {
    for (size_t i = 0; schema && i < schema->input_count; i++)
        if (oc_same(schema->inputs[i].name, name))
            return (int64_t)i;
    return -1;
}

int64_t oc_rank_for_axes(const oc_node *node, size_t count) {
    const oc_value *data = oc_node_input(node, 0);
    int64_t rank = data ? oc_value_rank(data) : OC_UNKNOWN_RANK;
    bool adds_axes = oc_node_is(node, "Unsqueeze") || oc_node_is(node, "OneHot");
    return rank != OC_UNKNOWN_RANK && adds_axes ? rank + (int64_t)count : rank;
}

static int by_integer(const void *a, const void *b) {
    int64_t first = ((const oc_number *)a)->integer, second = ((const oc_number *)b)->integer;
    return (first > second) - (first < second);
}

oc_literal oc_with_plain_axes(oc_arena *arena, const oc_node *node, const char *name,
                              oc_literal literal) {
    int64_t rank = oc_rank_for_axes(node, literal.count);
    bool reverses = literal.kind == OC_LITERAL_ABSENT && oc_same(name, "perm");
    if (!(reverses || oc_same(name, "axis") || oc_same(name, "axes")) || rank == OC_UNKNOWN_RANK ||
        !node->schema || !(literal.is_integer || literal.kind == OC_LITERAL_ABSENT))
        return literal;
    bool reduces = oc_is_reduction(node);
    bool takes_all = reverses || (reduces && literal.count == 0 &&
                                  !oc_node_int(node, "noop_with_empty_axes", 0));
    size_t count = takes_all ? (size_t)rank : literal.count;
    oc_number *axes = OC_NEW_ARRAY(arena, oc_number, count);
    for (size_t i = 0; i < count; i++) {
        int64_t axis = reverses    ? rank - 1 - (int64_t)i
                       : takes_all ? (int64_t)i
                                   : literal.numbers[i].integer;
        axes[i] = integer_number(axis < 0 && axis >= -rank ? axis + rank : axis);
    }
    if (reduces && count > 1)
        qsort(axes, count, sizeof *axes, by_integer);
    return (oc_literal){takes_all ? OC_LITERAL_LIST : literal.kind, true, literal.is_default, count,
                        axes};
}

static oc_literal default_in(oc_arena *arena, const oc_schema *schema, const char *name) {
    const oc_schema_attr *entry = schema ? oc_schema_attr_find(schema, name) : NULL;
    oc_literal usual =
        oc_literal_of_attr(arena, entry && entry->has_default ? &entry->value : NULL);
    usual.is_default = true;
    return usual;
}

/* What the node has for `name` where it says nothing. */
static oc_literal default_of(oc_arena *arena, const oc_node *node, const char *name) {
    const oc_schema *schema = node->schema;
    if (schema && !oc_schema_attr_find(schema, name))
        schema = oc_newest_schema(schema->domain, schema->op_type);
    return oc_with_plain_axes(arena, node, name, default_in(arena, schema, name));
}

bool oc_read_literal(oc_arena *arena, const oc_node *node, const char *name, oc_literal *literal) {
    const oc_attr *stated = oc_node_attr(node, name);
    int64_t position = stated ? -1 : oc_input_position(node->schema, name);
    const oc_value *input = position < 0 ? NULL : oc_node_input(node, (size_t)position);
    if (!stated && !input) {
        *literal = default_of(arena, node, name);
        return true;
    }
    *literal =
        input ? oc_literal_of_constant(arena, input, false) : oc_literal_of_attr(arena, stated);
    if (literal->kind == OC_LITERAL_ABSENT)
        return false;
    *literal = oc_with_plain_axes(arena, node, name, *literal);
    return true;
}

static oc_literal newest_default(oc_arena *arena, const oc_node *node, const char *name) {
    const oc_schema *own = node->schema;
    const oc_schema *newest = own ? oc_newest_schema(own->domain, own->op_type) : NULL;
    bool still_has_it = newest && oc_schema_attr_find(newest, name);
    return oc_with_plain_axes(arena, node, name,
                              default_in(arena, still_has_it ? newest : own, name));
}

bool oc_is_implied(const char *name, const oc_literal *literal) {
    bool is_one = oc_same(name, "strides") || oc_same(name, "dilations") || oc_same(name, "steps");
    bool is_implied = is_one || oc_same(name, "pads") || oc_same(name, "output_padding") ||
                      oc_same(name, "constant_value");
    for (size_t i = 0; is_implied && i < literal->count; i++)
        is_implied = literal->numbers[i].real == is_one && !signbit(literal->numbers[i].real);
    return is_implied && literal->count > 0;
}

/* Exporters state these whether or not they have anything to act on. */
static bool is_idle(oc_arena *arena, const oc_node *node, const char *name) {
    oc_literal list;
    if (oc_same(name, "kernel_shape"))
        return oc_input_position(node->schema, "W") > 0 || oc_input_position(node->schema, "w") > 0;
    if (oc_same(name, "noop_with_empty_axes"))
        return oc_read_literal(arena, node, "axes", &list) && list.count > 0;
    bool has_no_zero = oc_same(name, "allowzero") && oc_read_literal(arena, node, "shape", &list);
    for (size_t i = 0; has_no_zero && i < list.count; i++)
        has_no_zero = list.numbers[i].integer != 0;
    return has_no_zero;
}

bool oc_acts_as_default(oc_arena *arena, const oc_node *node, const char *name) {
    if (node->schema && is_idle(arena, node, name))
        return true;
    oc_literal found;
    oc_literal usual = newest_default(arena, node, name);
    return oc_read_literal(arena, node, name, &found) &&
           (oc_literal_is(&found, OC_FLOAT, &usual, false) ||
            (node->schema && usual.kind == OC_LITERAL_ABSENT && oc_is_implied(name, &found)));
}

/* Before opset 13, these take all the axes from theirs on as one. */
bool oc_means_as_newest(const oc_node *node) {
    static const char *const flattening[] = {"Softmax", "LogSoftmax", "Hardmax", NULL};
    if (node->opset >= 13 || !oc_node_is_any(node, flattening))
        return true;
    int64_t axis = oc_node_int(node, "axis", 1);
    return axis == -1 || axis == oc_value_rank(oc_node_input(node, 0)) - 1;
}

static bool fits(oc_number number, oc_dtype dtype) {
    return oc_dtype_is_float(dtype) ||
           (number.real == (double)number.integer && number.real >= oc_dtype_lowest(dtype) &&
            number.real <= oc_dtype_highest(dtype));
}

oc_value *oc_constant_of_literal(oc_rewriter *rewriter, const char *role, oc_dtype dtype,
                                 const oc_literal *literal) {
    bool is_list = literal->kind == OC_LITERAL_LIST;
    if ((!is_list && literal->kind != OC_LITERAL_NUMBER) ||
        !(oc_dtype_is_numeric(dtype) || dtype == OC_BOOL)) {
        oc_decline(rewriter, "its constant is not known to be a number");
        return NULL;
    }
    int64_t count = (int64_t)literal->count;
    double *reals = oc_scratch(rewriter, literal->count, sizeof *reals);
    int64_t *integers = oc_scratch(rewriter, literal->count, sizeof *integers);
    for (int64_t i = 0; i < count; i++) {
        reals[i] = literal->numbers[i].real;
        integers[i] = literal->numbers[i].integer;
        if (!fits(literal->numbers[i], dtype)) {
            oc_decline(rewriter, "%g is no %s", reals[i], oc_dtype_name(dtype));
            return NULL;
        }
    }
    if (dtype != OC_INT64)
        return oc_constant_reals(rewriter, role, dtype, is_list, &count, reals);
    oc_tensor *tensor = oc_tensor_new(dtype, is_list, &count, integers, &(oc_error){0});
    oc_value *constant = tensor ? oc_constant(rewriter, role, tensor) : NULL;
    oc_tensor_release(tensor);
    return constant;
}

oc_dtype oc_dtype_for_input(const oc_schema *schema, size_t index, oc_dtype likely) {
    const oc_parameter *parameter = schema ? oc_schema_input(schema, index) : NULL;
    uint32_t allowed = parameter ? parameter->allowed->tensors : 0;
    if (!allowed || (allowed >> likely & 1))
        return likely;
    return allowed >> OC_INT64 & 1 ? OC_INT64 : (oc_dtype)__builtin_ctz(allowed);
}

static bool write_attr(oc_rewriter *rewriter, oc_node *node, const char *name, oc_attr_kind kind,
                       const oc_literal *literal) {
    int64_t *ints = oc_scratch(rewriter, literal->count + 1, sizeof *ints);
    float *floats = oc_scratch(rewriter, literal->count + 1, sizeof *floats);
    bool is_single = literal->count == 1;
    bool is_whole = true;
    for (size_t i = 0; i < literal->count; i++) {
        ints[i] = literal->numbers[i].integer;
        floats[i] = (float)literal->numbers[i].real;
        is_whole &= fits(literal->numbers[i], OC_INT64);
    }
    if (literal->other)
        oc_node_copy_attr(node, name, literal->other);
    else if (literal->text)
        oc_node_set_string(node, name, literal->text);
    else if (kind == OC_ATTR_INT && is_single && is_whole)
        oc_node_set_int(node, name, *ints);
    else if (kind == OC_ATTR_FLOAT && is_single)
        oc_node_set_float(node, name, *floats);
    else if (kind == OC_ATTR_INTS && is_whole)
        oc_node_set_ints(node, name, literal->count, ints);
    else if (kind == OC_ATTR_FLOATS)
        oc_node_set_floats(node, name, literal->count, floats);
    else
        return oc_decline(rewriter, "%s cannot have that '%s'", node->op_type, name);
    return true;
}

static oc_attr_kind kind_as_written(const oc_literal *literal) {
    if (literal->kind == OC_LITERAL_LIST)
        return literal->is_integer ? OC_ATTR_INTS : OC_ATTR_FLOATS;
    return literal->is_integer ? OC_ATTR_INT : OC_ATTR_FLOAT;
}

bool oc_write_literal(oc_rewriter *rewriter, oc_node *node, const char *name, oc_literal literal) {
    oc_arena *arena = &rewriter->arena;
    if (literal.kind == OC_LITERAL_ABSENT)
        literal = newest_default(arena, node, name);
    oc_literal plain = oc_with_plain_axes(arena, node, name, literal);
    oc_literal usual = default_of(arena, node, name);
    const oc_schema_attr *attr = node->schema ? oc_schema_attr_find(node->schema, name) : NULL;
    int64_t position = oc_input_position(node->schema, name);
    bool has_place = !node->schema || attr || position >= 0;
    if (literal.kind == OC_LITERAL_ABSENT ||
        ((literal.is_default || !has_place) && oc_literal_is(&usual, OC_FLOAT, &plain, false)))
        return true;
    if (!has_place)
        return oc_decline(rewriter, "at opset %" PRId64 ", %s has no '%s'", node->opset,
                          node->op_type, name);
    if (node->opset < FIRST_WITH_NEGATIVE_AXES)
        literal = plain;
    if (position < 0 || attr)
        return write_attr(rewriter, node, name, attr ? attr->value.kind : kind_as_written(&literal),
                          &literal);
    /* Integers steer an operator, unless they stand beside its data as Clip's bounds do. */
    bool is_data = node->schema->inputs[position].variable == node->schema->inputs[0].variable;
    oc_dtype likely = is_data              ? oc_value_dtype(oc_node_input(node, 0))
                      : literal.is_integer ? OC_INT64
                                           : OC_FLOAT;
    oc_value *constant = oc_constant_of_literal(
        rewriter, name, oc_dtype_for_input(node->schema, (size_t)position, likely), &literal);
    if (constant)
        oc_node_set_input(node, (size_t)position, constant);
    return constant != NULL;
}
