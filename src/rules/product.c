/* Reads trees of Mul, Div, Pow and their kin as products, since exporters group them as they like.
 *
 *     x / Sqrt(s)   x * Pow(s, -0.5)   x * (1 / Sqrt(s))        are all x^1 s^-0.5
 *
 * Nothing cancels, and a root is not looked into, as Sqrt(x * x) is not x. */
#include "base/text.h"
#include "rules/formula.h"

#include <math.h>

const oc_multiplication oc_multiplications[] = {
    {"Mul", 1, 2, {{0, 1}, {1, 1}}},
    {"Div", 1, 2, {{0, 1}, {1, -1}}},
    {"Neg", -1, 1, {{0, 1}}},
    {"Reciprocal", 1, 1, {{0, -1}}},
    {"Sqrt", 1, 1, {{0, 0.5}}},
    {"Pow", 1},
    {0},
};

bool oc_find_multiplication(const char *op_type, double exponent, oc_multiplication *found) {
    const oc_multiplication *row = oc_multiplications;
    while (row->op_type && !oc_same(row->op_type, op_type))
        row++;
    *found = *row;
    if (!row->op_type || row->count > 0)
        return row->op_type != NULL;
    size_t most = OC_COUNT(row->factors);
    bool repeats = exponent == trunc(exponent) && fabs(exponent) <= (double)most;
    found->count = repeats ? (size_t)fabs(exponent) : fabs(exponent) == 0.5;
    for (size_t i = 0; i < found->count; i++)
        found->factors[i].power = repeats ? copysign(1, exponent) : exponent;
    return found->count > 0;
}

static bool is_number(const oc_term *term) {
    return term->kind == OC_TERM_LITERAL && term->literal.kind == OC_LITERAL_NUMBER;
}

static bool multiplies(const oc_term *term, oc_multiplication *how) {
    const oc_term *last = term->operands.count == 2 ? term->operands.items[1] : NULL;
    return term->kind == OC_TERM_NODE && !*term->domain && term->attrs.count == 0 &&
           oc_find_multiplication(term->op_type,
                                  last && is_number(last) ? last->literal.numbers->real : NAN, how);
}

/* A term that something else reads too has to be there as a value of its own. */
static bool collect(oc_factoring *product, const oc_term *term, double power, bool is_top) {
    oc_multiplication how;
    if (is_number(term)) {
        product->coefficient *= pow(term->literal.numbers->real, power);
        return isnormal(product->coefficient);
    }
    if (fabs(power) == 1 && (is_top || term->reader_count == 1) && multiplies(term, &how)) {
        product->coefficient *= how.sign;
        for (size_t i = 0; i < how.count; i++)
            if (!collect(product, term->operands.items[how.factors[i].operand],
                         power * how.factors[i].power, false))
                return false;
        return true;
    }
    for (size_t i = 0; term->kind == OC_TERM_PARAMETER && i < product->count; i++)
        if (product->factors[i].term->kind == OC_TERM_PARAMETER)
            return false;
    if (product->count == OC_MOST_FACTORS || term->kind == OC_TERM_LIST ||
        term->kind == OC_TERM_LITERAL)
        return false;
    product->factors[product->count].term = term;
    product->factors[product->count++].power = power;
    return true;
}

/* A made-up logarithm of each term, which is the same however its products are grouped. */
static const double *fingerprints(oc_arena *arena, const oc_terms *terms) {
    double *prints = OC_NEW_ARRAY(arena, double, terms->count);
    for (size_t id = 0; id < terms->count; id++) {
        const oc_term *term = terms->items[id];
        oc_multiplication how;
        if (multiplies(term, &how)) {
            for (size_t i = 0; i < how.count; i++)
                prints[id] +=
                    how.factors[i].power * prints[term->operands.items[how.factors[i].operand]->id];
        } else if (term->kind != OC_TERM_LITERAL) {
            double sum = term->op_type
                             ? (double)(oc_hash(term->op_type, strlen(term->op_type), 0) % 9973)
                             : (double)id;
            for (size_t i = 0; i < term->operands.count; i++)
                sum += term->operands.items[i] ? prints[term->operands.items[i]->id] : 0;
            prints[id] = 2 + sin(sum);
        }
    }
    return prints;
}

/* A rule for one node is about that operator. One that only spells a product anew would go on to
 * match its own result. */
void oc_regroup_products(oc_arena *arena, oc_formula *formula) {
    const double *prints = fingerprints(arena, &formula->terms);
    const oc_term *result = formula->results.items[0];
    if (formula->matched_node_count == 1 ||
        (result && fabs(prints[result->id] - prints[formula->root->id]) < 1e-9))
        return;
    for (size_t id = 0; id <= formula->root->id; id++) {
        oc_term *term = formula->terms.items[id];
        oc_factoring product = {1};
        oc_multiplication how;
        if (multiplies(term, &how) && collect(&product, term, 1, true))
            term->product = OC_COPY_ARRAY(arena, oc_factoring, &product, 1);
    }
}
