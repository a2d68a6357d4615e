/* Patterns for names, and the names that clash once an importer has respelled them. */
#ifndef OC_IMPORTERS_NAMES_H
#define OC_IMPORTERS_NAMES_H

#include "ir/graph.h"

typedef struct pcre2_real_code_8 oc_pattern;

/* In PCRE2's syntax, over bytes. It lives in the arena. */
const oc_pattern *oc_pattern_new(oc_arena *arena, const char *text, oc_error *error);
bool oc_pattern_finds(const oc_pattern *pattern, const char *name);

typedef struct {
    const oc_pattern *pattern;
    const char *replacement;
} oc_substitution;

/* Substitutions, each made throughout a name before the next. */
typedef OC_VECTOR(oc_substitution) oc_respelling;

/* What is found of a whole model, kept once it is asked for. Start with the arena and the model. */
typedef struct {
    oc_arena *arena;
    const oc_model *model;
    oc_map counts;  /* by respelling */
    oc_map answers; /* by condition and node */
    int64_t opset;  /* that the model is supposed to have, or 0 for its own */
} oc_census;

typedef enum { OC_NODE_NAMES, OC_VALUE_NAMES } oc_name_kind;

/* Whether another node, or a value of another name, comes out as `name` does. A respelling must
 * always be asked about with the same kind. */
bool oc_name_clashes(oc_census *census, const oc_respelling *respelling, oc_name_kind kind,
                     const char *name);

/* The inputs, initializers and results of the main graph and its subgraphs. */
oc_values oc_gather_values(oc_arena *arena, const oc_model *model);

#endif
