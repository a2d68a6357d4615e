/* The conditions that an importer's rules are made of. docs/importers.md lists them.
 *
 * A condition is about a subject, and some lead on to another: from a node to its inputs, say.
 * To add one, write its test and give it a row in the table of its subject. */
#ifndef OC_IMPORTERS_CONDITION_H
#define OC_IMPORTERS_CONDITION_H

#include "importers/names.h"
#include "onnxclean/attribute.h"
#include "pipeline/yaml_tree.h"

typedef struct {
    oc_census *census;     /* with the model */
    const oc_node *node;   /* also the one that a value or an attribute was reached from */
    const oc_value *value; /* NULL for an omitted one */
    bool is_listed;        /* whether the node has a place for that value, even an empty one */
    const oc_attr *attr;   /* stated or default; else NULL */
} oc_subject;

/* Sets of numbers as profiles spell them: 3, 1..4, 2.., ..-1, even, fractional, power_of_two. */
typedef struct {
    double lowest, highest;
    enum { OC_ANY_NUMBER, OC_EVEN_NUMBER, OC_FRACTIONAL_NUMBER, OC_POWER_OF_TWO } kind;
} oc_number_span;

typedef OC_VECTOR(oc_number_span) oc_number_set;

/* False if the text is none of those. */
bool oc_number_set_add(oc_arena *arena, oc_number_set *numbers, const char *text);
bool oc_number_set_has(const oc_number_set *numbers, double number);

typedef struct oc_condition oc_condition;

/* What follows a condition's colon. */
typedef enum {
    OC_TAKES_FLAG, /* false negates the test */
    OC_TAKES_NUMBERS,
    OC_TAKES_WORDS,
    OC_TAKES_PATTERN,
    OC_TAKES_RESPELLING,
    OC_TAKES_CONDITIONS,
    OC_TAKES_ALTERNATIVES,
} oc_operand_kind;

/* What may stand between its name and the colon, as in "input 1" and "attribute mode". */
typedef enum { OC_SELECTS_NOTHING, OC_SELECTS_POSITIONS, OC_SELECTS_NAME } oc_selector_kind;

typedef struct oc_condition_type {
    const char *name;
    bool (*holds)(const oc_condition *condition, oc_subject subject);
    oc_operand_kind takes;
    oc_selector_kind selects;
    const struct oc_condition_type *inner; /* the table for the conditions that it takes */
    bool (*allows)(const char *word);      /* for words that no list holds; may be NULL */
    const char *const *choices;            /* the words that it takes, if not any; ends in NULL */
    /* One of these may stand in for `holds`: a plain flag, or the one number or word of the subject
     * that is looked for. A negative number and NULL are never found. */
    bool (*is)(oc_subject subject);
    int64_t (*number)(oc_subject subject);
    const char *(*word)(oc_subject subject);
    bool seeks_others;                      /* it looks for an item that is not among those given */
    bool names_operators, names_attributes; /* by its words */
    bool suits_omitted; /* any other condition on a value fails for an omitted one */
} oc_condition_type;

/* Each ends in {0}. */
extern const oc_condition_type oc_model_conditions[], oc_node_conditions[], oc_value_conditions[],
    oc_attribute_conditions[];

struct oc_condition {
    const oc_condition_type *type;
    const char *selector; /* NULL if there is none */
    oc_number_set positions;
    bool is_negated, needs_value;
    oc_number_set numbers;
    OC_VECTOR(const char *) words;
    const oc_pattern *pattern;
    oc_respelling respelling;
    OC_VECTOR(const oc_condition *) parts;
};

typedef struct {
    oc_arena *arena;
    oc_error *error;
    bool is_shipped;
    bool has_own_operators; /* so that a name that is not known here need not be a mistake */
    const oc_yaml *op;      /* the operators that the node at hand is limited to, or NULL */
} oc_profile_reader;

/* Refuses a name that no operator has in this domain, or in any if that is NULL. */
bool oc_expect_operator(const oc_profile_reader *reader, const char *domain, const oc_yaml *name);

/* Reads a mapping of conditions from `table`, as one that holds where they all do. */
const oc_condition *oc_condition_read(const oc_profile_reader *reader,
                                      const oc_condition_type *table, const oc_yaml *mapping);
bool oc_condition_holds(const oc_condition *condition, oc_subject subject);
/* Whether it or a part of it is one of these conditions, which end in NULL. */
bool oc_condition_mentions(const oc_condition *condition, const char *const *names);

/* For the `holds` functions. */

bool oc_parts_hold(const oc_condition *condition, oc_subject subject);
/* For another node, or for the model if `node` is NULL. The answer is kept, since nested conditions
 * can come to one node by countless ways. */
bool oc_parts_hold_at(const oc_condition *condition, oc_census *census, const oc_node *node);
bool oc_has_word(const oc_condition *condition, const char *word);
/* Whether an item is among its numbers, or is not if it seeks others. */
bool oc_seeks_number(const oc_condition *condition, double number);
/* Whether it selects this of `count` positions. A negative one counts from the end. */
bool oc_selects(const oc_condition *condition, int64_t position, int64_t count);

/* The condition `rounds_ties` on a node. */
bool oc_rounds_ties(oc_subject subject);

#endif
