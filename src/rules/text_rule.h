/* Text rules as rules of the rewriter. */
#ifndef OC_RULES_TEXT_RULE_H
#define OC_RULES_TEXT_RULE_H

#include "rules/formula.h"

typedef OC_VECTOR(oc_rule) oc_rules;

/* Adds a row for each operator at which the rule can match. It keeps the pointer. */
void oc_add_text_rule(oc_arena *arena, oc_rules *rules, const oc_text_rule *rule);

#endif
