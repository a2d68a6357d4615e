/* Reads text rules from YAML: those of a `rules` step, and the shipped rule files. */
#ifndef OC_PIPELINE_RULE_READER_H
#define OC_PIPELINE_RULE_READER_H

#include "pipeline/yaml_tree.h"
#include "rewrite/run.h"

/* What a `rules` step runs as. */
extern const oc_pass oc_rules_step;

/* Both give rows that end in {0}. The message of a failure starts with the file and the line. */
const oc_rule *oc_read_rules(oc_arena *arena, const oc_yaml *list, oc_error *error);
/* Those of the pass's rule file, and then its own. */
const oc_rule *oc_rules_of_pass(oc_arena *arena, const oc_pass *pass, oc_error *error);

#endif
