/* Reading a size from Python syntax, and from sympy's, as in floor(height/2 - 1/2) + 1. */
#include "base/text.h"
#include "ir/dim/expr.h"

enum { MOST_NESTING = 4 * OC_MOST_DEPTH };

typedef struct {
    oc_dim (*lookup)(void *context, const char *name);
    void *context;
    oc_arena arena;
    const char *next, *end;
    int nesting;
} parser;

/* True division leaves a fraction, until floor or ceiling rounds it. */
typedef struct {
    oc_dim over, under;
} fraction;

static const struct {
    const char *name;
    oc_dim (*round)(oc_dim over, oc_dim under);
    oc_dim (*combine)(oc_dim a, oc_dim b);
} functions[] = {
    {"floor", oc_dim_floor_div}, {"ceiling", oc_dim_ceil_div}, {"ceil", oc_dim_ceil_div},
    {"min", NULL, oc_dim_min},   {"Min", NULL, oc_dim_min},    {"max", NULL, oc_dim_max},
    {"Max", NULL, oc_dim_max},   {"Mod", NULL, oc_dim_mod},
};

static fraction parse_sum(parser *p);

static fraction whole(oc_dim dim) {
    return (fraction){dim, oc_dim_of(1)};
}

static fraction invalid(void) {
    return whole(oc_dim_unknown());
}

static oc_dim exact(fraction x) {
    if (oc_dim_is(x.under, 1))
        return x.over;
    return oc_dim_is(oc_dim_mod(x.over, x.under), 0) ? oc_dim_floor_div(x.over, x.under)
                                                     : oc_dim_unknown();
}

/* Unlike oc_dim_mul, this does not let a zero hide what is not valid. */
static oc_dim times(oc_dim a, oc_dim b) {
    return oc_dim_is_unknown(a) || oc_dim_is_unknown(b) ? oc_dim_unknown() : oc_dim_mul(a, b);
}

static fraction multiply(fraction x, fraction y) {
    return (fraction){times(x.over, y.over), times(x.under, y.under)};
}

static bool accept(parser *p, const char *token) {
    while (p->next < p->end && *p->next == ' ')
        p->next++;
    size_t size = strlen(token);
    if (size > (size_t)(p->end - p->next) || memcmp(p->next, token, size) != 0)
        return false;
    p->next += size;
    return true;
}

static const char *read_word(parser *p) {
    const char *start = p->next;
    while (p->next < p->end && !strchr(" +-*/%(),", *p->next))
        p->next++;
    return oc_arena_substring(&p->arena, start, (size_t)(p->next - start));
}

/* All up to `end` is an expression or, failing that, one name. */
static fraction parse_until(parser *p, const char *end) {
    const char *start = p->next;
    const char *outer_end = p->end;
    p->end = end;
    fraction x = parse_sum(p);
    accept(p, "");
    if (p->next != end || oc_dim_is_unknown(x.over)) {
        const char *name = oc_arena_substring(&p->arena, start, (size_t)(end - start));
        x = whole(p->lookup(p->context, name));
    }
    p->next = end;
    p->end = outer_end;
    return x;
}

static fraction parse_parenthesized(parser *p) {
    size_t open = 1;
    for (const char *close = p->next; close < p->end; close++) {
        open += *close == '(';
        if (*close == ')' && --open == 0) {
            fraction x = parse_until(p, close);
            p->next++;
            return x;
        }
    }
    return invalid();
}

static fraction parse_call(parser *p, const char *name) {
    for (size_t i = 0; i < OC_COUNT(functions); i++) {
        if (!oc_same(name, functions[i].name))
            continue;
        fraction first = parse_sum(p);
        oc_dim value =
            functions[i].round ? functions[i].round(first.over, first.under) : exact(first);
        while (functions[i].combine && accept(p, ","))
            value = functions[i].combine(value, exact(parse_sum(p)));
        return accept(p, ")") ? whole(value) : invalid();
    }
    return invalid();
}

static fraction parse_primary(parser *p) {
    if (accept(p, "("))
        return parse_parenthesized(p);
    const char *word = read_word(p);
    int64_t number = 0;
    if (oc_parse_int(word, &number))
        return whole(oc_dim_of(number));
    return accept(p, "(") ? parse_call(p, word) : whole(p->lookup(p->context, word));
}

static fraction power(fraction base, fraction exponent) {
    int64_t count = 0;
    if (!oc_dim_is_number(exact(exponent), &count) || count < 1 || count > 62)
        return invalid();
    fraction product = base;
    while (--count > 0)
        product = multiply(product, base);
    return product;
}

static fraction parse_factor(parser *p) {
    if (p->nesting == MOST_NESTING)
        return invalid();
    p->nesting++;
    fraction x;
    if (accept(p, "-")) {
        x = multiply(whole(oc_dim_of(-1)), parse_factor(p));
    } else {
        x = parse_primary(p);
        if (accept(p, "**"))
            x = power(x, parse_factor(p));
    }
    p->nesting--;
    return x;
}

static fraction divide(fraction x, fraction y) {
    if (oc_dim_is(y.over, 0) || oc_dim_is_unknown(y.over))
        return invalid();
    return multiply(x, (fraction){y.under, y.over});
}

static fraction parse_product(parser *p) {
    fraction x = parse_factor(p);
    while (!oc_dim_is_unknown(x.over)) {
        if (accept(p, "*")) {
            x = multiply(x, parse_factor(p));
        } else if (accept(p, "//")) {
            x = divide(x, parse_factor(p));
            x = whole(oc_dim_floor_div(x.over, x.under));
        } else if (accept(p, "/")) {
            x = divide(x, parse_factor(p));
        } else if (accept(p, "%")) {
            x = whole(oc_dim_mod(exact(x), exact(parse_factor(p))));
        } else {
            break;
        }
    }
    return x;
}

static fraction parse_sum(parser *p) {
    fraction x = parse_product(p);
    while (!oc_dim_is_unknown(x.over)) {
        bool adds = accept(p, "+");
        if (!adds && !accept(p, "-"))
            break;
        fraction y = parse_product(p);
        x.over = (adds ? oc_dim_add : oc_dim_sub)(times(x.over, y.under), times(y.over, x.under));
        x.under = times(x.under, y.under);
    }
    return x;
}

oc_dim oc_dim_parse(const char *text, oc_dim (*lookup)(void *context, const char *name),
                    void *context) {
    parser p = {lookup, context, .next = text, .end = text + strlen(text)};
    oc_dim dim = exact(parse_until(&p, p.end));
    oc_arena_clear(&p.arena);
    return dim;
}
