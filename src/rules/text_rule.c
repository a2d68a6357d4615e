#include "rules/text_rule.h"

#include "ops/op.h"

static bool apply(oc_rewriter *rewriter, oc_node *node) {
    const oc_text_rule *rule = rewriter->edit.rule->text;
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
    /* The test that went may be all that kept the same rule from the layer before. */
    if (is_replaced && rule->tests_for_nan && !rewriter->trial)
        rewriter->sensitivity = NULL;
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

/* `needs` has those of the earlier terms. A choice needs what all its alternatives do. */
static uint64_t needs_of(const oc_term *term, const uint64_t *needs, bool is_root) {
    uint64_t of_any = 0, of_all = UINT64_MAX;
    for (size_t i = 0; i < term->operands.count; i++) {
        uint64_t operand = term->operands.items[i] ? needs[term->operands.items[i]->id] : 0;
        of_any |= operand;
        of_all &= operand;
    }
    if (term->op_type && !is_root &&
        !oc_find_multiplication(term->op_type, 1, &(oc_multiplication){0}))
        of_any |= oc_op_type_bit(term->op_type);
    return term->kind == OC_TERM_CHOICE ? of_all : of_any;
}

void oc_add_text_rule(oc_arena *arena, oc_rules *rules, oc_text_rule *rule) {
    const oc_term *root = rule->formula->root;
    uint64_t *needs = OC_NEW_ARRAY(arena, uint64_t, root->id + 1);
    for (size_t id = 0; id <= root->id; id++) {
        const oc_term *term = rule->formula->terms.items[id];
        needs[id] = needs_of(term, needs, term == root);
        const oc_operator *op = term->op_type ? oc_op_find(term->domain, term->op_type) : NULL;
        rule->tests_for_nan |= op && (op->details.reads[0] & OC_NON_FINITE);
    }
    rule->needs = needs[root->id];
    if (!root->product)
        OC_PUSH(arena, *rules,
                (oc_rule){*root->domain ? "*" : root->op_type, apply, rule->name, rule});
    for (const oc_multiplication *row = oc_multiplications; root->product && row->op_type; row++)
        OC_PUSH(arena, *rules, (oc_rule){row->op_type, apply, rule->name, rule});
}
