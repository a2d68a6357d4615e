/* How a size is declared, and that in Python syntax. */
#include "base/text.h"
#include "ir/dim/expr.h"

#include <inttypes.h>

static void write_dim(oc_text *text, oc_dim dim, bool in_parentheses);

static void write_atom(oc_text *text, const oc_atom *atom, bool stands_alone) {
    if (atom->kind == OC_ATOM_NAMED) {
        oc_text_format(text, oc_is_identifier(atom->name) ? "%s" : "(%s)", atom->name);
    } else if (atom->kind == OC_ATOM_DIV) {
        const oc_atom *divisor = oc_dim_atom(atom->b);
        oc_text_add(text, stands_alone ? "" : "(");
        write_dim(text, atom->a, atom->a.expr && atom->a.expr->count > 1);
        oc_text_add(text, "//");
        write_dim(text, atom->b, atom->b.expr && (!divisor || divisor->kind == OC_ATOM_DIV));
        oc_text_add(text, stands_alone ? "" : ")");
    } else {
        oc_text_add(text, atom->kind == OC_ATOM_MIN ? "min(" : "max(");
        write_dim(text, atom->a, false);
        oc_text_add(text, ", ");
        write_dim(text, atom->b, false);
        oc_text_add(text, ")");
    }
}

static void write_term(oc_text *text, const oc_monomial *term, bool is_first) {
    bool is_negative = term->coefficient < 0;
    uint64_t magnitude = is_negative ? -(uint64_t)term->coefficient : (uint64_t)term->coefficient;
    if (is_negative)
        oc_text_add(text, is_first ? "-" : " - ");
    else if (!is_first)
        oc_text_add(text, " + ");
    if (magnitude != 1 || term->degree == 0)
        oc_text_format(text, "%" PRIu64, magnitude);
    /* A leading minus binds more tightly than a division. */
    bool stands_alone = magnitude == 1 && term->degree == 1 && !(is_first && is_negative);
    for (int64_t i = 0; i < term->degree; i++) {
        oc_text_add(text, i > 0 || magnitude != 1 ? "*" : "");
        write_atom(text, term->factors[i], stands_alone);
    }
}

static void write_dim(oc_text *text, oc_dim dim, bool in_parentheses) {
    const oc_expr *expr = dim.expr;
    if (!expr) {
        oc_text_format(text, "%" PRId64, dim.number);
        return;
    }
    int first = 0;
    for (int i = expr->count - 1; i >= 0; i--)
        if (expr->terms[i].coefficient > 0)
            first = i;
    oc_text_add(text, in_parentheses ? "(" : "");
    write_term(text, &expr->terms[first], true);
    for (int i = 0; i < expr->count; i++)
        if (i != first)
            write_term(text, &expr->terms[i], false);
    oc_text_add(text, in_parentheses ? ")" : "");
}

static oc_dim one_more(void *context, oc_dim name) {
    (void)context;
    return oc_dim_add(name, oc_dim_of(1));
}

static bool is_positive_unless_an_input_is_empty(oc_dim declared) {
    return oc_dim_less(oc_dim_of(0), oc_dim_substitute(declared, one_more, NULL));
}

/* In plain arithmetic, which is short unless a size can be 0 for inputs that are not empty. */
static oc_dim declare_broadcast(oc_dim a, oc_dim b) {
    oc_dim joint = oc_dim_broadcast(a, b);
    const oc_atom *choice = oc_dim_atom(joint);
    if (!choice || choice->kind != OC_ATOM_BROADCAST)
        return joint;
    if (is_positive_unless_an_input_is_empty(a) && is_positive_unless_an_input_is_empty(b))
        return oc_dim_max(a, b);
    return oc_dim_min(oc_dim_max(a, b), oc_dim_mul(a, b));
}

static oc_dim declare_nonzero_or(oc_dim size, oc_dim fallback) {
    if (is_positive_unless_an_input_is_empty(size))
        return size;
    oc_dim is_zero = oc_dim_sub(oc_dim_of(1), oc_dim_min(size, oc_dim_of(1)));
    return oc_dim_add(size, oc_dim_mul(fallback, is_zero));
}

static oc_dim declare_atom(void *context, oc_dim dim) {
    bool *has_names = context;
    const oc_atom *atom = oc_dim_atom(dim);
    bool is_symbol = oc_dim_is_symbol(dim, NULL);
    oc_dim a = atom->kind == OC_ATOM_NAMED ? dim
               : is_symbol                 ? atom->a
                                           : oc_dim_as_declared(atom->a);
    oc_dim b = oc_dim_as_declared(atom->b);
    *has_names |= a.expr || b.expr;
    if (is_symbol)
        return a;
    if (atom->kind == OC_ATOM_BROADCAST)
        return declare_broadcast(a, b);
    return atom->kind == OC_ATOM_NONZERO_OR ? declare_nonzero_or(a, b)
                                            : oc_dim_apply(atom->kind, a, b);
}

oc_dim oc_dim_as_declared(oc_dim dim) {
    oc_expr *expr = (oc_expr *)dim.expr;
    if (!expr || oc_dim_is_unknown(dim))
        return dim;
    if (!expr->as_declared) {
        bool has_names = false;
        oc_dim declared = oc_dim_map_atoms(dim, declare_atom, &has_names);
        /* Runtimes fold a declared number, so none may come of two sizes that share a name. */
        if (has_names && !declared.expr)
            declared = oc_dim_unknown();
        expr->as_declared = OC_COPY_ARRAY(expr->table->arena, oc_dim, &declared, 1);
    }
    return *expr->as_declared;
}

const char *oc_dim_text(oc_dim dim) {
    dim = oc_dim_as_declared(dim);
    const char *name = NULL;
    if (!dim.expr || oc_dim_is_unknown(dim) || oc_dim_is_symbol(dim, &name))
        return name;
    if (!dim.expr->text) {
        oc_text text = {dim.expr->table->arena};
        write_dim(&text, dim, false);
        ((oc_expr *)dim.expr)->text = oc_text_string(&text);
    }
    return dim.expr->text;
}

const char *oc_dim_describe(oc_arena *arena, oc_dim dim) {
    dim = oc_dim_as_declared(dim);
    if (!dim.expr)
        return oc_arena_format(arena, "%" PRId64, dim.number);
    const char *text = oc_dim_text(dim);
    return text ? text : "?";
}
