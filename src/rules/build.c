/* Builds the nodes of a replacement or of a body, in the form that the model's opset asks for. */
#include "base/text.h"
#include "onnxclean/emit.h"
#include "rules/formula.h"

#include <inttypes.h>

static oc_value *declined(oc_instance *instance) {
    instance->has_declined = true;
    return NULL;
}

static bool evaluate_list(oc_instance *instance, const oc_term *list, const oc_node *node,
                          oc_literal *literal) {
    size_t count = list->operands.count;
    oc_number *numbers = OC_NEW_ARRAY(instance->arena, oc_number, count);
    *literal = (oc_literal){OC_LITERAL_LIST, true, .count = count, .numbers = numbers};
    for (size_t i = 0; i < count; i++) {
        oc_literal item;
        if (!oc_evaluate_term(instance, list->operands.items[i], NULL, &item) ||
            item.kind != OC_LITERAL_NUMBER)
            return false;
        numbers[i] = *item.numbers;
        literal->is_integer &= item.is_integer;
    }
    if (!list->runs_on)
        return true;
    int64_t rank = node ? oc_rank_for_axes(node, 0) : OC_UNKNOWN_RANK;
    int64_t first = oc_axis_from_start(numbers->integer, rank);
    if (first < 0)
        return false;
    literal->count = (size_t)(rank - first);
    literal->numbers = numbers = OC_NEW_ARRAY(instance->arena, oc_number, literal->count);
    for (int64_t axis = first; axis < rank; axis++)
        numbers[axis - first] = (oc_number){(double)axis, axis};
    return true;
}

bool oc_evaluate_term(oc_instance *instance, const oc_term *term, const oc_node *node,
                      oc_literal *literal) {
    const oc_binding *binding = &instance->bindings[term->id];
    if (term->kind == OC_TERM_LIST)
        return evaluate_list(instance, term, node, literal);
    *literal = binding->is_bound ? binding->literal : term->literal;
    if (term->kind == OC_TERM_LITERAL || term->kind == OC_TERM_PARAMETER)
        return term->kind == OC_TERM_LITERAL ||
               (binding->is_bound && (!binding->sizes || literal->kind != OC_LITERAL_ABSENT));
    const oc_value *value = oc_build_term(instance, term, OC_DOUBLE);
    if (value)
        *literal = oc_literal_of_constant(instance->arena, value, false);
    return literal->kind != OC_LITERAL_ABSENT;
}

static bool evaluate_or_decline(oc_instance *instance, const oc_term *term, const oc_node *node,
                                oc_literal *literal) {
    if (oc_evaluate_term(instance, term, node, literal))
        return true;
    if (!instance->has_declined)
        oc_decline(instance->rewriter, "%s is not known", term->source);
    return declined(instance);
}

static oc_value *build_constant(oc_instance *instance, const oc_term *term, oc_dtype dtype) {
    oc_literal literal;
    if (!evaluate_or_decline(instance, term, NULL, &literal) || literal.kind == OC_LITERAL_ABSENT)
        return NULL;
    oc_value *constant = oc_constant_of_literal(instance->rewriter, "number", dtype, &literal);
    return constant ? constant : declined(instance);
}

/* That of an operand with the same type variable, else the one that the formula is about. */
static oc_dtype dtype_for_number(const oc_schema *schema, size_t index, size_t count,
                                 oc_value *const *operands, oc_dtype likely) {
    int variable = schema ? oc_schema_input(schema, index)->variable : 0;
    for (size_t i = 0; i < count; i++)
        if (operands[i] &&
            (!schema || (variable && oc_schema_input(schema, i)->variable == variable)))
            return oc_value_dtype(operands[i]);
    bool is_of_result = variable && schema->outputs[0].variable == variable;
    return oc_dtype_for_input(schema, index,
                              is_of_result || !operands[0] ? likely : oc_value_dtype(operands[0]));
}

static bool is_one(const oc_instance *instance, const oc_term *term) {
    const oc_literal *bound = &instance->bindings[term->id].literal;
    return bound->count == 1 && bound->numbers->real == 1;
}

/* So that one formula serves a node with or without its bias, and with any factor or type. */
static oc_value *without_node(oc_instance *instance, const oc_term *term,
                              oc_value *const *operands) {
    bool adds = oc_same(term->op_type, "Add"), multiplies = oc_same(term->op_type, "Mul");
    for (size_t side = 0; (adds || multiplies) && term->operands.count == 2 && side < 2; side++)
        if (term->operands.items[side]->kind == OC_TERM_PARAMETER &&
                    !oc_is_passed_over(instance, term->operands.items[side])
                ? multiplies && is_one(instance, term->operands.items[side])
                : !operands[side])
            return operands[1 - side];
    bool casts = oc_same(term->op_type, "CastLike") && operands[0] && operands[1];
    return casts && oc_value_dtype(operands[1])
               ? oc_cast_to(instance->rewriter, operands[0], oc_value_dtype(operands[1]))
               : NULL;
}

static bool give_attributes(oc_instance *instance, const oc_term *term, oc_node *node) {
    oc_literal literal;
    for (size_t i = 0; i < term->attrs.count; i++)
        if (!evaluate_or_decline(instance, term->attrs.items[i].value, node, &literal) ||
            !oc_write_literal(instance->rewriter, node, term->attrs.items[i].name, literal))
            return false;
    for (size_t i = 0; node->schema && i < node->schema->attr_count; i++) {
        const char *name = node->schema->attrs[i].value.name;
        if (!oc_term_attr_named(term, name))
            oc_write_literal(instance->rewriter, node, name, (oc_literal){0});
    }
    return true;
}

static bool is_sound(oc_rewriter *rewriter, const oc_node *node) {
    oc_error error;
    bool broadcasts_by_attribute = node->schema && oc_schema_attr_find(node->schema, "broadcast");
    if (!oc_means_as_newest(node) ||
        (broadcasts_by_attribute &&
         !oc_same_shape(oc_node_output(node, 0), oc_node_input(node, node->inputs.count - 1))))
        return oc_decline(rewriter,
                          "at opset %" PRId64 ", %s means something else; run UpgradeOpset first",
                          node->opset, node->op_type);
    if (!oc_node_validate(node, &error))
        return oc_decline(rewriter, "at opset %" PRId64 ", %s", node->opset, error.message);
    return !node->conflict ||
           oc_decline(rewriter, "%s could not run: %s", node->op_type, node->conflict);
}

static oc_value *build_node(oc_instance *instance, const oc_term *term, oc_dtype likely) {
    oc_rewriter *rewriter = instance->rewriter;
    const oc_schema *newest = oc_newest_schema(term->domain, term->op_type);
    size_t count = term->operands.count;
    int64_t opset = oc_graph_opset(instance->root->graph, term->domain);
    if (opset && newest && !oc_schema_find(term->domain, term->op_type, opset) &&
        !oc_same(term->op_type, "CastLike")) {
        oc_decline(rewriter, "opset %" PRId64 " has no %s; run UpgradeOpset first", opset,
                   term->op_type);
        return declined(instance);
    }
    if (newest && count > 0 && !oc_schema_input(newest, count - 1))
        newest = NULL;
    oc_value **operands = OC_NEW_ARRAY(instance->arena, oc_value *, count + 1);
    for (size_t i = 0; i < count; i++)
        if (term->operands.items[i] && !term->operands.items[i]->has_no_type)
            operands[i] = oc_build_term(instance, term->operands.items[i], likely);
    for (size_t i = 0; i < count; i++)
        if (term->operands.items[i] && term->operands.items[i]->has_no_type)
            operands[i] = oc_build_term(instance, term->operands.items[i],
                                        dtype_for_number(newest, i, count, operands, likely));
    /* What an attribute computes must stand before the node. */
    for (size_t i = 0; i < term->attrs.count; i++)
        if (term->attrs.items[i].value->kind == OC_TERM_NODE)
            oc_build_term(instance, term->attrs.items[i].value, OC_DOUBLE);
    oc_value *result =
        instance->has_declined || *term->domain ? NULL : without_node(instance, term, operands);
    bool is_left_out = !*term->domain && count == 2 && !operands[0] && !operands[1] &&
                       (oc_same(term->op_type, "Add") || oc_same(term->op_type, "Mul"));
    if (result || is_left_out || instance->has_declined)
        return result;
    /* Attributes and numbers take their types from it. Validation finds the others. */
    if (newest && newest->fewest_inputs > 0 && !operands[0]) {
        oc_decline(rewriter, "%s lacks its first operand", term->source);
        return declined(instance);
    }

    while (count > 0 && !operands[count - 1])
        count--;
    oc_node *node =
        oc_emit_in(rewriter, term->domain, term->op_type, count, operands, term->output_count);
    if (!give_attributes(instance, term, node))
        return declined(instance);
    result = oc_result(rewriter, node);
    if (term->has_no_type && term->output_count == 1 && oc_value_constant(result))
        return oc_constant(rewriter, "number", oc_value_constant(result));
    if (oc_node_is(node, "Cast") && oc_value_dtype(result) == oc_value_dtype(operands[0]) &&
        oc_is_wide_float(result))
        return operands[0];
    return is_sound(rewriter, node) ? result : declined(instance);
}

oc_value *oc_build_term(oc_instance *instance, const oc_term *term, oc_dtype likely) {
    oc_binding *binding = &instance->bindings[term->id];
    if (instance->has_declined || oc_rewriter_has_failed(instance->rewriter))
        return declined(instance);
    if (term->kind != OC_TERM_OUTPUT && oc_is_passed_over(instance, term))
        return NULL;
    if (term->kind == OC_TERM_PARAMETER || term->kind == OC_TERM_LITERAL ||
        term->kind == OC_TERM_LIST)
        return build_constant(instance, term, likely);
    if (term->kind == OC_TERM_OUTPUT) {
        const oc_value *first = oc_build_term(instance, term->operands.items[0], likely);
        return first ? oc_node_output(first->producer, term->index) : NULL;
    }
    if (!binding->is_bound)
        *binding = (oc_binding){true, term->function ? term->function->build(instance, term, likely)
                                                     : build_node(instance, term, likely)};
    return binding->value;
}

bool oc_replace_outputs(oc_instance *instance, const oc_formula *formula, oc_node *node,
                        unsigned changes) {
    size_t count = node->outputs.count;
    oc_value **results = OC_NEW_ARRAY(instance->arena, oc_value *, count);
    for (size_t i = 0; i < count; i++) {
        const oc_value *output = node->outputs.items[i];
        if (!output || (i > 0 && output->use_count == 0))
            continue;
        const oc_term *term = i < formula->results.count ? formula->results.items[i] : NULL;
        results[i] = term ? oc_build_term(instance, term, oc_value_dtype(output)) : NULL;
        if (!results[i] && output->use_count > 0)
            return !instance->has_declined &&
                   oc_decline(instance->rewriter, "nothing takes the place of '%s'",
                              oc_value_name(output));
    }
    /* The Identity that keeps an output's name would be matched again. */
    if (instance->has_declined ||
        (oc_node_is(node, "Identity") && results[0] == oc_node_input(node, 0) &&
         oc_replace_needs_identity(node->outputs.items[0], results[0])))
        return false;
    for (size_t i = 0; i < count; i++)
        if (results[i] && !oc_may_round(instance->rewriter, node->outputs.items[i], changes))
            return false;
    for (size_t i = count; i-- > 0;)
        if (results[i] && !oc_replace(instance->rewriter, node->outputs.items[i], results[i]))
            return false;
    return true;
}
