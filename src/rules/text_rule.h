/* What the pipeline layer needs of formulas. */
#ifndef OC_RULES_TEXT_RULE_H
#define OC_RULES_TEXT_RULE_H

#include "rules/formula.h"

typedef OC_VECTOR(oc_rule) oc_rules;

/* The oc_float_detail flags for a rule that does not say what it changes. */
unsigned oc_presumed_changes(const oc_formula *formula);
/* Adds a row for each operator at which the rule can match. It keeps the pointer. */
void oc_add_text_rule(oc_arena *arena, oc_rules *rules, oc_text_rule *rule);

/* Whether the text is a body that can be read. */
bool oc_check_body(const char *text, oc_error *error);

#endif
