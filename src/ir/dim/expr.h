/* The normal form of a symbolic size, shared by the files of this folder. */
#ifndef OC_IR_DIM_EXPR_H
#define OC_IR_DIM_EXPR_H

#include "base/map.h"
#include "ir/dim.h"

/* A size that passes one of these is unknown. Its weight counts its atoms as they are written. */
enum { OC_MOST_FACTORS = 10, OC_MOST_TERMS = 24, OC_MOST_DEPTH = 16, OC_MOST_WEIGHT = 256 };

/* Inclusive. A low of INT64_MIN or a high of INT64_MAX is no bound. */
typedef struct {
    int64_t low, high;
} oc_bounds;

typedef enum {
    OC_ATOM_NAMED,
    OC_ATOM_ANONYMOUS,
    OC_ATOM_DIV,
    OC_ATOM_MIN,
    OC_ATOM_MAX,
    OC_ATOM_BROADCAST,
    OC_ATOM_NONZERO_OR,
} oc_atom_kind;

typedef struct {
    oc_atom_kind kind;
    const char *name;
    uint64_t key;
    oc_dim a, b; /* the operands; of an anonymous symbol, `a` is the claim */
    oc_bounds bounds;
    int depth, weight;
} oc_atom;

/* The factors are in order, and NULL past the last. A term has no padding, so it can be hashed. */
typedef struct {
    int64_t coefficient;
    int64_t degree;
    const oc_atom *factors[OC_MOST_FACTORS];
} oc_monomial;

/* Terms go from the highest degree down, and none has a coefficient of 0. */
typedef struct oc_expr {
    oc_dim_table *table;
    oc_bounds bounds;
    int depth, weight;
    /* These two are made when first asked for. */
    const oc_dim *as_declared;
    const char *text;
    int count;
    oc_monomial terms[];
} oc_expr;

struct oc_dim_table {
    oc_arena *arena;
    oc_map named, others; /* to atoms */
    oc_map sums;          /* to expressions */
};

/* A sum of terms that is being worked on. It is 0 when zeroed. */
typedef struct {
    oc_dim_table *table;
    bool is_unknown;
    int count;
    oc_monomial terms[OC_MOST_TERMS];
} oc_poly;

static inline oc_monomial oc_monomial_of(int64_t number) {
    return (oc_monomial){.coefficient = number};
}

/* An order by content, which is the same in every table. */
int oc_dim_order(oc_dim a, oc_dim b);
oc_monomial oc_monomial_without(const oc_monomial *term, int64_t factor);

oc_poly oc_poly_of(oc_dim dim);
void oc_poly_add_term(oc_poly *poly, const oc_monomial *term);
/* Adds term * dim. */
void oc_poly_add_product(oc_poly *poly, const oc_monomial *term, oc_dim dim);
void oc_poly_remove(oc_poly *poly, int index);

oc_dim oc_dim_of_poly(const oc_poly *poly);
/* The atom as it stands, with no simplification. One operand at least is an expression. */
oc_dim oc_dim_of_operation(oc_atom_kind kind, oc_dim a, oc_dim b);
/* The operation, simplified. */
oc_dim oc_dim_apply(oc_atom_kind kind, oc_dim a, oc_dim b);
/* Rebuilds `dim`, which is an expression, with what `replace` returns for each of its atoms. */
oc_dim oc_dim_map_atoms(oc_dim dim, oc_dim (*replace)(void *context, oc_dim atom), void *context);
/* NULL unless it is one atom alone. */
const oc_atom *oc_dim_atom(oc_dim dim);

oc_bounds oc_dim_bounds(oc_dim dim);
oc_bounds oc_sum_bounds(const oc_monomial *terms, int count);
oc_bounds oc_operation_bounds(oc_atom_kind kind, oc_dim a, oc_dim b);

#endif
