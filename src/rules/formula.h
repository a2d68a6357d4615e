/* Formulas: the two sides of a text rule, its conditions, and the bodies of operators.
 *
 * A formula is a graph of terms. A name that a statement assigns is no term of its own: it stands
 * for the term on its right. docs/rules.md has the language. */
#ifndef OC_RULES_FORMULA_H
#define OC_RULES_FORMULA_H

#include "rules/literal.h"

enum { OC_LONGEST_FORMULA = 512, OC_MOST_FACTORS = 8 };

typedef enum {
    OC_TERM_VALUE,     /* x */
    OC_TERM_PARAMETER, /* @alpha, or a size in a shape */
    OC_TERM_LITERAL,   /* 0.5, "tanh", or nothing where an operand is left out */
    OC_TERM_LIST,      /* [0, @axis], and the product of sizes in a shape */
    OC_TERM_NODE,      /* Relu(x) */
    OC_TERM_OUTPUT,    /* a later output of the node that is its operand */
    OC_TERM_FUNCTION,  /* wide(x), or a condition */
    OC_TERM_CHOICE,    /* either(Relu(x), x) */
} oc_term_kind;

typedef struct oc_term oc_term;
typedef OC_VECTOR(oc_term *) oc_terms;

typedef struct {
    const char *name;
    oc_term *value;
} oc_term_attr;

/* A tree of Mul, Div, Pow and their kin, as a coefficient times powers of other terms. */
typedef struct {
    double coefficient;
    size_t count;
    struct {
        const oc_term *term;
        double power;
    } factors[OC_MOST_FACTORS];
} oc_factoring;

struct oc_term {
    oc_term_kind kind;
    size_t id; /* above those of its operands */
    const char *source;
    size_t line, reader_count;
    oc_terms operands;  /* of a node, NULL where one has become an attribute */
    oc_literal literal; /* also the default of a body's parameter */

    const char *domain, *op_type;
    OC_VECTOR(oc_term_attr) attrs;
    size_t output_count;
    size_t index;                /* of an output */
    const oc_factoring *product; /* if it is matched in any grouping */
    const struct oc_formula_function *function;

    bool is_matched;  /* it stands in a match */
    bool is_optional; /* c? */
    bool runs_on;     /* a list or a size that ends in "..." */
    bool is_negated;  /* a condition */
    bool binds_size;  /* a size where it first comes */
    bool has_no_type; /* it is made of numbers alone, which take the type of their neighbours */
    bool is_reused;   /* a matched value that the replacement reads, or that one is made from */
};

typedef struct {
    oc_terms terms;      /* by id */
    oc_terms inputs;     /* of a body */
    const oc_term *root; /* the node that a rule replaces */
    oc_terms conditions;
    oc_terms results; /* for each output of the root, or of the operator whose body it is */
    size_t matched_node_count;
    bool builds_nodes;
} oc_formula;

/* What a term stands for in the model. */
typedef struct {
    bool is_bound;
    oc_value *value; /* NULL if it is omitted */
    oc_literal literal;
    const oc_dim *sizes;
    int64_t size_count;
} oc_binding;

/* One application of a formula. */
typedef struct {
    oc_rewriter *rewriter;
    oc_arena *arena;
    const oc_node *root;
    oc_binding *bindings; /* by the id of the term */
    bool has_declined;
} oc_instance;

typedef struct oc_formula_function {
    const char *name;
    /* A letter for each operand: a Value, any Expression, a Number, a Type, a Datatype, a Word, a
     * Shape or a Condition. The last repeats if a '+' follows. */
    const char *operands;
    /* It has one of these two. The second gives NULL after declining. */
    bool (*holds)(oc_instance *instance, const oc_term *term);
    oc_value *(*build)(oc_instance *instance, const oc_term *term, oc_dtype likely);
} oc_formula_function;

/* It ends in {0}. */
extern const oc_formula_function oc_formula_functions[];

/* Part of a file. */
typedef struct {
    const char *text;
    size_t line;
} oc_passage;

/* After a failure, `line` is where it lies. The message does not say that. */
oc_formula *oc_parse_rule(oc_arena *arena, oc_passage match, size_t condition_count,
                          const oc_passage *conditions, oc_passage replace, size_t *line,
                          oc_error *error);
const oc_formula *oc_parse_body(oc_arena *arena, const char *text, oc_error *error);

/* Why no version of its operator takes this node of a formula, or NULL. */
const char *oc_conform_to_schema(oc_arena *arena, oc_term *node, bool is_built);
/* NULL if the node of a formula does not mention it. */
const oc_term *oc_term_attr_named(const oc_term *node, const char *name);

/* Has the products of a rule's match found in any grouping, unless they are what it is about. */
void oc_regroup_products(oc_arena *arena, oc_formula *formula);

/* How one operator makes a product of its operands. */
typedef struct {
    const char *op_type;
    double sign;
    size_t count;
    struct {
        size_t operand;
        double power;
    } factors[4];
} oc_multiplication;

/* It ends in {0}. */
extern const oc_multiplication oc_multiplications[];
/* False for any other operator. `exponent` is that of a Pow, or NaN if it is no number. */
bool oc_find_multiplication(const char *op_type, double exponent, oc_multiplication *found);

typedef struct oc_text_rule {
    const char *name;
    const oc_formula *formula;
    unsigned changes; /* oc_float_detail flags */
    bool is_shipped;
    bool tests_for_nan; /* its match has an IsNaN or the like */
    uint64_t needs;     /* the oc_op_type_bit of each operator without which it cannot match */
} oc_text_rule;

/* Binds the terms of the match and checks the conditions. It declines for a near miss. */
bool oc_find_match(oc_instance *instance, const oc_text_rule *rule);
/* Whether it is part of an alternative that the match did not take. */
bool oc_is_passed_over(const oc_instance *instance, const oc_term *term);
bool oc_term_holds(oc_instance *instance, const oc_term *condition);

/* What a literal, a parameter, a list or a constant expression comes to. `node` is the one that it
 * is for, or NULL. False if that is not known. */
bool oc_evaluate_term(oc_instance *instance, const oc_term *term, const oc_node *node,
                      oc_literal *literal);
/* The value of a term, built if need be. Numbers that nothing else gives a type get `likely`.
 * NULL for an omitted value, and once the instance has declined. */
oc_value *oc_build_term(oc_instance *instance, const oc_term *term, oc_dtype likely);
/* Builds the formula's results, and puts them in the place of the outputs of `node` if the model
 * does not read what that `changes`. */
bool oc_replace_outputs(oc_instance *instance, const oc_formula *formula, oc_node *node,
                        unsigned changes);

#endif
