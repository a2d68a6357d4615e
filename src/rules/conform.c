/* Holds a node of a formula against every version of its operator, since the opset is not known. */
#include "base/text.h"
#include "rules/formula.h"

#define FOR_VERSIONS(version, newest)                                                              \
    for (const oc_schema *version = (newest); (version); (version) = earlier(version))

static const oc_schema *earlier(const oc_schema *schema) {
    return oc_schema_is_standard(schema)
               ? oc_schema_find(schema->domain, schema->op_type, schema->version - 1)
               : NULL;
}

static const oc_schema_attr *ever_attr(const oc_schema *newest, const char *name) {
    FOR_VERSIONS(version, newest)
    if (oc_schema_attr_find(version, name))
        return oc_schema_attr_find(version, name);
    return NULL;
}

static const char *unknown_operator(oc_arena *arena, const oc_term *node) {
    oc_suggestion suggestion = {.typed = node->op_type};
    for (size_t i = 0; i < oc_schema_count; i++)
        if (oc_same(oc_schemas[i].domain, node->domain))
            oc_suggestion_consider(&suggestion, oc_schemas[i].op_type);
    return oc_arena_format(arena, "there is no operator '%s'%s", node->op_type,
                           oc_suggestion_text(arena, &suggestion));
}

static bool suits(oc_attr_kind kind, const oc_term *value) {
    if (value->kind == OC_TERM_LIST)
        return kind == OC_ATTR_INTS || kind == OC_ATTR_FLOATS;
    if (value->kind != OC_TERM_LITERAL)
        return true;
    return value->literal.text
               ? kind == OC_ATTR_STRING
               : kind == OC_ATTR_FLOAT || (kind == OC_ATTR_INT && value->literal.is_integer);
}

static const char *attribute_fault(oc_arena *arena, const oc_schema *newest, oc_term_attr given) {
    const oc_schema_attr *attr = ever_attr(newest, given.name);
    if (attr && !suits(attr->value.kind, given.value))
        return oc_arena_format(arena, "'%s' of %s is of the kind %s", given.name, newest->op_type,
                               oc_attr_spellings[attr->value.kind].word);
    if (attr || oc_input_position(newest, given.name) > 0)
        return NULL;
    oc_suggestion suggestion = {.typed = given.name};
    FOR_VERSIONS(version, newest)
    for (size_t i = 0; i < version->attr_count; i++)
        oc_suggestion_consider(&suggestion, version->attrs[i].value.name);
    return oc_arena_format(arena, "%s has no attribute '%s'%s", newest->op_type, given.name,
                           oc_suggestion_text(arena, &suggestion));
}

const oc_term *oc_term_attr_named(const oc_term *node, const char *name) {
    for (size_t i = 0; i < node->attrs.count; i++)
        if (oc_same(node->attrs.items[i].name, name))
            return node->attrs.items[i].value;
    return NULL;
}

static bool takes_operands(const oc_schema *schema, const oc_term *node) {
    size_t count = node->operands.count;
    for (size_t i = count; i < schema->fewest_inputs; i++)
        if (!oc_term_attr_named(node, oc_schema_input(schema, i)->name))
            return false;
    return count == 0 || oc_schema_input(schema, count - 1);
}

/* A constant operand that some version has as an attribute becomes one, to be found in both. */
static void turn_operands_into_attributes(oc_arena *arena, const oc_schema *newest, oc_term *node) {
    for (size_t i = 1; i < node->operands.count && i < newest->input_count; i++) {
        oc_term *operand = node->operands.items[i];
        bool is_constant = operand->kind == OC_TERM_PARAMETER || operand->kind == OC_TERM_LIST ||
                           operand->literal.kind == OC_LITERAL_NUMBER;
        if (is_constant && ever_attr(newest, newest->inputs[i].name)) {
            OC_PUSH(arena, node->attrs, (oc_term_attr){newest->inputs[i].name, operand});
            node->operands.items[i] = NULL;
        }
    }
}

const char *oc_conform_to_schema(oc_arena *arena, oc_term *node, bool is_built) {
    const oc_schema *newest = oc_newest_schema(node->domain, node->op_type);
    if (!newest)
        return *node->domain ? NULL : unknown_operator(arena, node);
    if (oc_same(node->op_type, "Constant"))
        return "write the number or the list itself, without Constant";
    for (size_t i = 0; i < node->attrs.count; i++) {
        const char *fault = attribute_fault(arena, newest, node->attrs.items[i]);
        if (fault)
            return fault;
    }
    bool has_operands = false;
    FOR_VERSIONS(version, newest)
    has_operands |= takes_operands(version, node);
    if (!has_operands)
        return oc_arena_format(arena, "%s cannot have %zu operand%s", node->op_type,
                               node->operands.count, oc_plural(node->operands.count));
    for (size_t i = 0; i < newest->attr_count; i++) {
        const char *name = newest->attrs[i].value.name;
        if (newest->attrs[i].is_required && !oc_term_attr_named(node, name))
            return oc_arena_format(arena, "%s needs its attribute '%s'%s", node->op_type, name,
                                   is_built ? "" : "; '@_' matches any");
    }
    turn_operands_into_attributes(arena, newest, node);
    for (size_t i = 0; i < node->attrs.count; i++)
        for (size_t j = 0; j < i; j++)
            if (oc_same(node->attrs.items[i].name, node->attrs.items[j].name))
                return oc_arena_format(arena, "'%s' is given twice", node->attrs.items[i].name);
    return NULL;
}
