/* The two operations that choose one of two sizes. Without empty tensors they would be a maximum
 * and their first operand; a size of 0 is what makes them atoms of their own. */
#include "ir/dim/expr.h"

static bool is_positive(oc_dim size) {
    return oc_dim_less(oc_dim_of(0), size);
}

/* Whether `other` is 0 wherever `size` is. Neither is negative. */
static bool vanishes_with(oc_dim other, oc_dim size) {
    return is_positive(size) || oc_dim_is(oc_dim_mod(other, size), 0) ||
           oc_dim_at_most(other, oc_dim_mul(size, oc_dim_of(INT32_MAX)));
}

oc_dim oc_dim_nonzero_or(oc_dim size, oc_dim fallback) {
    if (oc_dim_is(size, 0))
        return fallback;
    return vanishes_with(fallback, size) ? size
                                         : oc_dim_of_operation(OC_ATOM_NONZERO_OR, size, fallback);
}

/* Whether broadcasting `other` with `size` gives `size`, or fails. */
static bool absorbs(oc_dim size, oc_dim other) {
    const oc_atom *own = oc_dim_atom(size);
    const oc_atom *atom = oc_dim_atom(other);
    if (oc_dim_identical(size, other) || oc_dim_is(other, 1))
        return true;
    if (atom && atom->kind == OC_ATOM_BROADCAST)
        return absorbs(size, atom->a) && absorbs(size, atom->b);
    if (own && own->kind == OC_ATOM_BROADCAST && (absorbs(own->a, other) || absorbs(own->b, other)))
        return true;
    /* Where the two differ, `size` is 0, and a 0 stays. */
    if (atom && atom->kind == OC_ATOM_NONZERO_OR && absorbs(size, atom->a))
        return true;
    return oc_dim_at_most(other, size) && vanishes_with(size, other);
}

oc_dim oc_dim_broadcast(oc_dim a, oc_dim b) {
    if (oc_dim_is(a, 1) || oc_dim_is(b, 1))
        return oc_dim_is(a, 1) ? b : a;
    /* A size that cannot be 1 is the result, as the other has to be 1 or the same. */
    bool a_rules = oc_dim_differs(a, oc_dim_of(1));
    bool b_rules = oc_dim_differs(b, oc_dim_of(1));
    if (a_rules || b_rules)
        return a_rules && b_rules ? oc_dim_better_known(a, b) : a_rules ? a : b;
    if (oc_dim_is_unknown(a) || oc_dim_is_unknown(b))
        return oc_dim_unknown();
    if (oc_dim_equal(a, b) || absorbs(a, b))
        return a;
    if (absorbs(b, a))
        return b;
    return oc_dim_order(a, b) < 0 ? oc_dim_of_operation(OC_ATOM_BROADCAST, a, b)
                                  : oc_dim_of_operation(OC_ATOM_BROADCAST, b, a);
}

/* A number, then what can be declared, then an anonymous size, then nothing. */
static int worth(oc_dim dim) {
    if (!dim.expr || oc_dim_is_unknown(dim))
        return dim.expr ? 0 : 3;
    return oc_dim_is_unknown(oc_dim_as_declared(dim)) ? 1 : 2;
}

oc_dim oc_dim_better_known(oc_dim a, oc_dim b) {
    if (worth(a) != worth(b) || worth(a) != 2)
        return worth(b) > worth(a) ? b : a;
    /* Each cache of a decoder has a batch size of its own. Going back to the one that the
     * activations have, or to the first input's, keeps later sizes from growing with every layer.
     */
    if (!oc_dim_identical(oc_dim_as_declared(a), oc_dim_as_declared(b)))
        return a;
    if (a.expr->weight != b.expr->weight)
        return b.expr->weight > a.expr->weight ? b : a;
    return oc_dim_order(b, a) < 0 ? b : a;
}
