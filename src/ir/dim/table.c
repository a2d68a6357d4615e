/* Interning of atoms and expressions, and what can be read off them. */
#include "base/integer.h"
#include "ir/dim/expr.h"

#include <string.h>

static const oc_expr unknown = {.bounds = {INT64_MIN, INT64_MAX}};
static const oc_bounds symbol_bounds = {0, INT32_MAX};

oc_dim_table *oc_dim_table_new(oc_arena *arena) {
    oc_dim_table *table = OC_NEW(arena, oc_dim_table);
    table->arena = arena;
    return table;
}

oc_dim oc_dim_of(int64_t number) {
    return (oc_dim){.number = number};
}

oc_dim oc_dim_unknown(void) {
    return (oc_dim){.expr = &unknown};
}

bool oc_dim_is_number(oc_dim dim, int64_t *number) {
    if (!dim.expr && number)
        *number = dim.number;
    return !dim.expr;
}

bool oc_dim_is(oc_dim dim, int64_t number) {
    return !dim.expr && dim.number == number;
}

bool oc_dim_is_unknown(oc_dim dim) {
    return dim.expr == &unknown;
}

bool oc_dim_identical(oc_dim a, oc_dim b) {
    if (!a.expr || !b.expr || a.expr->table == b.expr->table)
        return a.expr == b.expr && a.number == b.number;
    return oc_dim_order(a, b) == 0;
}

const oc_atom *oc_dim_atom(oc_dim dim) {
    if (!dim.expr || dim.expr->count != 1)
        return NULL;
    const oc_monomial *term = dim.expr->terms;
    return term->coefficient == 1 && term->degree == 1 ? term->factors[0] : NULL;
}

bool oc_dim_is_symbol(oc_dim dim, const char **name) {
    const oc_atom *atom = oc_dim_atom(dim);
    if (!atom || atom->kind > OC_ATOM_ANONYMOUS)
        return false;
    if (name)
        *name = atom->name;
    return true;
}

static void summarize(const oc_poly *poly, oc_expr *expr) {
    *expr = (oc_expr){.table = poly->table, .count = poly->count};
    expr->bounds = oc_sum_bounds(poly->terms, poly->count);
    for (const oc_monomial *term = poly->terms; term < poly->terms + poly->count; term++) {
        for (int64_t i = 0; i < term->degree; i++) {
            expr->depth = (int)oc_max(expr->depth, term->factors[i]->depth);
            expr->weight += term->factors[i]->weight;
        }
    }
}

oc_dim oc_dim_of_poly(const oc_poly *poly) {
    if (poly->is_unknown)
        return oc_dim_unknown();
    if (poly->count == 0 || poly->terms[0].degree == 0)
        return oc_dim_of(poly->count ? poly->terms[0].coefficient : 0);
    oc_dim_table *table = poly->table;
    size_t size = (size_t)poly->count * sizeof(oc_monomial);
    oc_expr *expr = oc_map_find(&table->sums, poly->terms, size);
    if (!expr) {
        oc_expr summary;
        summarize(poly, &summary);
        if (summary.depth > OC_MOST_DEPTH || summary.weight > OC_MOST_WEIGHT)
            return oc_dim_unknown();
        expr = oc_arena_alloc(table->arena, sizeof *expr + size);
        *expr = summary;
        memcpy(expr->terms, poly->terms, size);
        *oc_map_slot(table->arena, &table->sums, poly->terms, size) = expr;
    }
    return (oc_dim){.expr = expr};
}

/* Operands must be in `table` already. */
static const oc_atom *intern(oc_dim_table *table, const oc_atom *atom) {
    oc_arena *arena = table->arena;
    void **slot = NULL;
    if (atom->name) {
        slot = oc_map_slot(arena, &table->named, atom->name, strlen(atom->name));
    } else {
        uint64_t key[] = {atom->kind,
                          atom->key,
                          (uint64_t)atom->a.number,
                          (uintptr_t)atom->a.expr,
                          (uint64_t)atom->b.number,
                          (uintptr_t)atom->b.expr};
        slot = oc_map_slot(arena, &table->others, key, sizeof key);
    }
    if (!*slot) {
        oc_atom *copy = OC_COPY_ARRAY(arena, oc_atom, atom, 1);
        copy->name = oc_arena_string(arena, atom->name);
        *slot = copy;
    }
    return *slot;
}

static oc_dim dim_of_atom(oc_dim_table *table, const oc_atom *atom) {
    oc_poly poly = {.table = table, .count = 1, .terms = {{1, 1, {intern(table, atom)}}}};
    return oc_dim_of_poly(&poly);
}

oc_dim oc_dim_symbol(oc_dim_table *table, const char *name) {
    oc_atom atom = {OC_ATOM_NAMED, .name = name, .bounds = symbol_bounds, .weight = 1};
    return dim_of_atom(table, &atom);
}

oc_dim oc_dim_anonymous(oc_dim_table *table, uint64_t key, oc_dim claim) {
    oc_atom atom = {OC_ATOM_ANONYMOUS, .key = key, .a = oc_dim_import(table, claim),
                    .bounds = symbol_bounds, .weight = 1};
    return dim_of_atom(table, &atom);
}

oc_dim oc_dim_of_operation(oc_atom_kind kind, oc_dim a, oc_dim b) {
    if (oc_dim_is_unknown(a) || oc_dim_is_unknown(b))
        return oc_dim_unknown();
    oc_dim_table *table = a.expr ? a.expr->table : b.expr->table;
    oc_atom atom = {kind, .a = a, .b = oc_dim_import(table, b), .weight = 1};
    atom.bounds = oc_operation_bounds(kind, a, b);
    if (atom.bounds.low == atom.bounds.high)
        return oc_dim_of(atom.bounds.low);
    const oc_expr *operands[] = {a.expr, b.expr};
    for (size_t i = 0; i < OC_COUNT(operands); i++) {
        if (operands[i]) {
            atom.depth = (int)oc_max(atom.depth, operands[i]->depth + 1);
            atom.weight += operands[i]->weight;
        }
    }
    return dim_of_atom(table, &atom);
}

oc_dim oc_dim_import(oc_dim_table *table, oc_dim dim) {
    if (!dim.expr || oc_dim_is_unknown(dim) || dim.expr->table == table)
        return dim;
    oc_poly poly = oc_poly_of(dim);
    poly.table = table;
    for (oc_monomial *term = poly.terms; term < poly.terms + poly.count; term++) {
        for (int64_t i = 0; i < term->degree; i++) {
            oc_atom atom = *term->factors[i];
            atom.a = oc_dim_import(table, atom.a);
            atom.b = oc_dim_import(table, atom.b);
            term->factors[i] = intern(table, &atom);
        }
    }
    return oc_dim_of_poly(&poly);
}

oc_dim oc_dim_apply(oc_atom_kind kind, oc_dim a, oc_dim b) {
    static oc_dim (*const operations[])(oc_dim, oc_dim) = {
        [OC_ATOM_DIV] = oc_dim_floor_div,
        [OC_ATOM_MIN] = oc_dim_min,
        [OC_ATOM_MAX] = oc_dim_max,
        [OC_ATOM_BROADCAST] = oc_dim_broadcast,
        [OC_ATOM_NONZERO_OR] = oc_dim_nonzero_or,
    };
    return operations[kind](a, b);
}

oc_dim oc_dim_map_atoms(oc_dim dim, oc_dim (*replace)(void *context, oc_dim atom), void *context) {
    const oc_expr *expr = dim.expr;
    if (oc_dim_atom(dim))
        return replace(context, dim);
    oc_dim sum = oc_dim_of(0);
    for (const oc_monomial *term = expr->terms; term < expr->terms + expr->count; term++) {
        oc_dim product = oc_dim_of(term->coefficient);
        for (int64_t i = 0; i < term->degree; i++)
            product =
                oc_dim_mul(product, replace(context, dim_of_atom(expr->table, term->factors[i])));
        sum = oc_dim_add(sum, product);
    }
    return sum;
}

typedef struct {
    oc_dim (*replace)(void *context, oc_dim symbol);
    void *context;
} substitution;

static oc_dim substitute_atom(void *context, oc_dim dim) {
    const substitution *s = context;
    if (oc_dim_is_symbol(dim, NULL))
        return s->replace(s->context, dim);
    const oc_atom *atom = oc_dim_atom(dim);
    oc_dim a = oc_dim_substitute(atom->a, s->replace, s->context);
    return oc_dim_apply(atom->kind, a, oc_dim_substitute(atom->b, s->replace, s->context));
}

oc_dim oc_dim_substitute(oc_dim dim, oc_dim (*replace)(void *context, oc_dim symbol),
                         void *context) {
    if (!dim.expr || oc_dim_is_unknown(dim))
        return dim;
    return oc_dim_map_atoms(dim, substitute_atom, &(substitution){replace, context});
}
