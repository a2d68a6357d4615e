#include "rules/text_rule.h"

#include "ops/op.h"

static bool apply(oc_rewriter *rewriter, oc_node *node) {
    const oc_text_rule *rule = rewriter->rule->text;
    const oc_term *root = rule->formula->root;
    if ((rule->needs & ~rewriter->op_types_met) && !rewriter->observer.declined)
        return false;
    if (*root->domain && !oc_node_is_in(node, root->domain, root->op_type))
        return false;
    oc_arena arena = {0};
    oc_binding bindings[OC_LONGEST_FORMULA];
    for (size_t id = 0; id < rule->formula->terms.count; id++)
        bindings[id] = (oc_binding){0};
    oc_instance instance = {rewriter, &arena, node, bindings};
    bool is_replaced = oc_find_match(&instance, rule) &&
                       oc_replace_outputs(&instance, rule->formula, node, rule->changes);
    oc_arena_clear(&arena);
    return is_replaced;
}

unsigned oc_presumed_changes(const oc_formula *formula) {
    unsigned changes = 0;
    for (size_t id = 0; id < formula->terms.count; id++) {
        const oc_term *term = formula->terms.items[id];
        if (term->kind != OC_TERM_NODE)
            continue;
        const oc_schema *schema = oc_newest_schema(term->domain, term->op_type);
        const oc_operator *op = schema ? oc_op_find(schema->domain, term->op_type) : NULL;
        if (!op || op->op_class != OC_MOVEMENT)
            changes |= OC_SIGN_OF_ZERO | (op && (op->traits & OC_NEVER_ROUNDS) ? 0 : OC_LAST_BITS);
    }
    return changes;
}

void oc_add_text_rule(oc_arena *arena, oc_rules *rules, oc_text_rule *rule) {
    const oc_term *root = rule->formula->root;
    for (size_t id = 0; id < root->id; id++) {
        const char *op_type = rule->formula->terms.items[id]->op_type;
        if (op_type && !oc_find_multiplication(op_type, 1, &(oc_multiplication){0}))
            rule->needs |= oc_op_type_bit(op_type);
    }
    if (!root->product)
        OC_PUSH(arena, *rules,
                (oc_rule){*root->domain ? "*" : root->op_type, apply, rule->name, rule});
    for (const oc_multiplication *row = oc_multiplications; root->product && row->op_type; row++)
        OC_PUSH(arena, *rules, (oc_rule){row->op_type, apply, rule->name, rule});
}
