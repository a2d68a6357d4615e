/* Symbolic sizes: integer polynomials in a normal form, interned so that equal means identical.
 * Their atoms are symbols, floor divisions, minima, maxima, and the two choices that broadcasting
 * and Reshape make. An expression knows its table. */
#ifndef OC_IR_DIM_H
#define OC_IR_DIM_H

#include "base/arena.h"
#include "onnxclean/datum.h"

typedef struct oc_dim_table oc_dim_table;

/* The table and its expressions live in `arena`. */
oc_dim_table *oc_dim_table_new(oc_arena *arena);

/* A size from 0 up. The name is taken as it is, even if it looks like an expression. */
oc_dim oc_dim_symbol(oc_dim_table *table, const char *name);
/* A size from 0 up that has no name. The same arguments give the same symbol. `claim` is what the
 * model declares it to be, if anything: oc_dim_as_declared shows that, and nothing else reads it.
 */
oc_dim oc_dim_anonymous(oc_dim_table *table, uint64_t key, oc_dim claim);
/* Whether it is one symbol alone. Its name, NULL if anonymous, goes to `name` unless that is NULL.
 */
bool oc_dim_is_symbol(oc_dim dim, const char **name);
/* The same representation. Unlike oc_dim_equal, this holds between two unknowns. */
bool oc_dim_identical(oc_dim a, oc_dim b);

/* What two sizes broadcast to, given that they can. That is their maximum, but for 0 and 1. */
oc_dim oc_dim_broadcast(oc_dim a, oc_dim b);
/* `size`, which is not negative, or `fallback` where that is 0. */
oc_dim oc_dim_nonzero_or(oc_dim size, oc_dim fallback);
/* Of two sizes that are equal wherever the model runs, the one that says more. */
oc_dim oc_dim_better_known(oc_dim a, oc_dim b);

/* Rebuilds `dim` with each symbol replaced by what `replace` returns for it. That evaluates it if
 * the replacements are numbers, and moves it to another table if they are symbols there. */
oc_dim oc_dim_substitute(oc_dim dim, oc_dim (*replace)(void *context, oc_dim symbol),
                         void *context);
/* The same expression in another table. */
oc_dim oc_dim_import(oc_dim_table *table, oc_dim dim);
/* Reads what oc_dim_text writes and what exporters do: + - * // % ( ) min max floor. `lookup` gives
 * the meaning of each name. The result is unknown if one of those is, or the text is not valid.
 * Text that fails as an expression, whole or within parentheses, is looked up as one name. */
oc_dim oc_dim_parse(const char *text, oc_dim (*lookup)(void *context, const char *name),
                    void *context);

/* For messages: a number, oc_dim_text, or "?". */
const char *oc_dim_describe(oc_arena *arena, oc_dim dim);

#endif
