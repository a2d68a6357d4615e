/* Numbers, lists and strings as a formula sees them: the same whether a node has them as an
 * attribute, as a default or as a constant input, which is a matter of its opset. */
#ifndef OC_RULES_LITERAL_H
#define OC_RULES_LITERAL_H

#include "rewrite/rewriter.h"

typedef struct {
    double real;
    int64_t integer; /* since a double cannot hold every one */
} oc_number;

typedef enum {
    OC_LITERAL_ABSENT,
    OC_LITERAL_NUMBER,
    OC_LITERAL_LIST,
    OC_LITERAL_TEXT,
    OC_LITERAL_OTHER, /* an attribute that can only be compared and copied, such as a tensor */
} oc_literal_kind;

typedef struct {
    oc_literal_kind kind;
    bool is_integer, is_default;
    size_t count;
    const oc_number *numbers;
    const char *text;
    const oc_attr *other;
} oc_literal;

oc_literal oc_literal_of_integer(oc_arena *arena, int64_t integer);
oc_literal oc_literal_of_real(oc_arena *arena, double real);
oc_literal oc_literal_of_attr(oc_arena *arena, const oc_attr *attr);
/* A list if the constant has rank 1 and `is_number` is not set, else its only or its first element.
 * Absent for any other value. */
oc_literal oc_literal_of_constant(oc_arena *arena, const oc_value *value, bool is_number);

/* Whether `found`, a number of this type, is the `written` one. With `may_round`, a number that has
 * no exact form, such as 1/6, may have been rounded once or twice on its way into the model. */
bool oc_number_is(double found, oc_dtype dtype, double written, bool may_round);
bool oc_literal_is(const oc_literal *found, oc_dtype dtype, const oc_literal *written,
                   bool may_round);

/* The newest version of an operator, by whose defaults a formula is read. NULL if there is none. */
const oc_schema *oc_newest_schema(const char *domain, const char *op_type);
/* The position of the input of this name, or -1. `schema` may be NULL. */
int64_t oc_input_position(const oc_schema *schema, const char *name);
/* The rank that the node's axes refer to, given how many it names. */
int64_t oc_rank_for_axes(const oc_node *node, size_t count);

/* If `name` is that of the node's axes, counts them from 0 up, and spells out a default. */
oc_literal oc_with_plain_axes(oc_arena *arena, const oc_node *node, const char *name,
                              oc_literal literal);
/* False if the node takes it from an input that is no constant. */
bool oc_read_literal(oc_arena *arena, const oc_node *node, const char *name, oc_literal *literal);
/* Whether this is what leaving `name` out means, where ONNX says so only in words. */
bool oc_is_implied(const char *name, const oc_literal *literal);
/* Whether its `name` does what the default does in the newest version of its operator. */
bool oc_acts_as_default(oc_arena *arena, const oc_node *node, const char *name);
/* False for the nodes of old opsets that compute something else than a formula would say. */
bool oc_means_as_newest(const oc_node *node);

/* Both decline where the number does not fit the type, or the opset has no place for it. */
oc_value *oc_constant_of_literal(oc_rewriter *rewriter, const char *role, oc_dtype dtype,
                                 const oc_literal *literal);
bool oc_write_literal(oc_rewriter *rewriter, oc_node *node, const char *name, oc_literal literal);
/* The element type for a constant at this input: `likely` if the operator allows that. */
oc_dtype oc_dtype_for_input(const oc_schema *schema, size_t index, oc_dtype likely);

#endif
