/* Finds a rule's match at a node, by a search that backtracks over the orders of commutative
 * operands and the groupings of products.
 *
 * A near miss is what the same search finds if it may forgive one difference. */
#include "onnxclean/match.h"
#include "base/text.h"
#include "rules/formula.h"

#include <math.h>

enum { MOST_TRIES = 20000, MOST_NODES = 256, DEEPEST_PRODUCT = 6 };

typedef struct matcher matcher;

/* A product that is being matched. */
typedef struct {
    const oc_term *term;
    const oc_value *value;
    unsigned found; /* a bit for each factor */
    double coefficient;
} tally;

/* What is left to match, as a list on the stack. */
typedef struct goal {
    bool (*solve)(matcher *m, const struct goal *g);
    const struct goal *next;
    const oc_term *term;
    oc_value *value;
    const oc_node *reader;
    bool has_rival; /* another operand is to be a constant too */
    tally *tally;
    double power;
    int depth;
} goal;

/* The format takes the name of a value, and then the detail. */
typedef struct {
    const char *format, *detail;
    const oc_value *value;
} difference;

/* All that going back has to undo. */
typedef struct {
    size_t bound_count, node_count;
    difference forgiven;
} progress;

struct matcher {
    oc_instance *instance;
    const oc_text_rule *rule;
    bool forgives;
    int tries_left;
    progress progress;
    difference near_miss;
    size_t bound[OC_LONGEST_FORMULA];
    struct {
        const oc_node *node;
        const oc_term *term;
    } nodes[MOST_NODES];
};

static bool accept(matcher *m);
static bool solve_term(matcher *m, const goal *g);

static bool solve(matcher *m, const goal *g) {
    return m->tries_left-- > 0 && (g ? g->solve(m, g) : accept(m));
}

static bool go_back(matcher *m, progress earlier) {
    while (m->progress.bound_count > earlier.bound_count)
        m->instance->bindings[m->bound[--m->progress.bound_count]].is_bound = false;
    m->progress = earlier;
    return false;
}

static bool forgive(matcher *m, const char *format, const oc_value *value, const char *detail) {
    if (!m->forgives || m->progress.forgiven.format)
        return false;
    m->progress.forgiven = (difference){format, detail, value};
    return true;
}

/* For a match that is whole, and still cannot be used. It is the nearest of misses. */
static bool refuse(matcher *m, const char *format, const oc_value *value, const char *detail) {
    if (!m->near_miss.format && !m->progress.forgiven.format)
        m->near_miss = (difference){format, detail, value};
    return false;
}

static void bind(matcher *m, const oc_term *term, oc_binding binding) {
    binding.is_bound = true;
    m->instance->bindings[term->id] = binding;
    m->bound[m->progress.bound_count++] = term->id;
}

static bool visit(matcher *m, const oc_node *node, const oc_term *term) {
    if (m->progress.node_count == MOST_NODES)
        return false;
    m->nodes[m->progress.node_count].node = node;
    m->nodes[m->progress.node_count++].term = term;
    return true;
}

static bool may_round(const matcher *m) {
    return m->rule->changes & OC_LAST_BITS;
}

static bool literal_fits(matcher *m, const oc_term *term, oc_literal found, oc_dtype dtype);

/* [@axis, ...] binds an axis that counts from the end. */
static bool trailing_axes_fit(matcher *m, const oc_term *list, oc_literal found,
                              const oc_node *node) {
    int64_t rank = oc_rank_for_axes(node, found.count);
    for (size_t i = 0; i < found.count; i++)
        if (found.numbers[i].integer != rank - (int64_t)(found.count - i))
            return false;
    const oc_term *first = list->operands.items[0];
    bool counts_from_start = first->literal.count && first->literal.numbers->integer >= 0;
    int64_t axis = (counts_from_start ? rank : 0) - (int64_t)found.count;
    return found.count > 0 &&
           literal_fits(m, first, oc_literal_of_integer(m->instance->arena, axis), OC_INT64);
}

static bool literal_fits(matcher *m, const oc_term *term, oc_literal found, oc_dtype dtype) {
    const oc_binding *binding = &m->instance->bindings[term->id];
    if (term->kind == OC_TERM_LITERAL)
        return oc_literal_is(&found, dtype, &term->literal, may_round(m));
    if (term->kind == OC_TERM_PARAMETER && binding->is_bound)
        return oc_literal_is(&found, OC_DOUBLE, &binding->literal, false);
    if (term->kind == OC_TERM_PARAMETER) {
        bind(m, term, (oc_binding){.literal = found});
        return true;
    }
    bool fits = found.kind == OC_LITERAL_LIST && found.count == term->operands.count;
    for (size_t i = 0; fits && i < found.count; i++)
        fits = literal_fits(m, term->operands.items[i],
                            (oc_literal){OC_LITERAL_NUMBER, found.is_integer, .count = 1,
                                         .numbers = &found.numbers[i]},
                            dtype);
    return fits;
}

static bool attribute_fits(matcher *m, const oc_node *node, oc_term_attr attr) {
    oc_arena *arena = m->instance->arena;
    oc_literal found, written;
    if (!oc_read_literal(arena, node, attr.name, &found))
        return false;
    if (attr.value->runs_on)
        return trailing_axes_fit(m, attr.value, found, node);
    int64_t position = oc_input_position(node->schema, attr.name);
    const oc_value *input = position < 0 ? NULL : oc_node_input(node, (size_t)position);
    oc_dtype dtype = input ? oc_value_dtype(input) : OC_FLOAT;
    if (found.kind == OC_LITERAL_LIST && found.count == 1 && attr.value->kind == OC_TERM_LITERAL)
        found.kind = OC_LITERAL_NUMBER; /* exporters give Clip such bounds */
    bool is_known = (found.is_integer || found.kind == OC_LITERAL_ABSENT) &&
                    oc_evaluate_term(m->instance, attr.value, node, &written);
    if (is_known && found.kind == OC_LITERAL_ABSENT && node->schema &&
        oc_is_implied(attr.name, &written))
        return true;
    /* An exporter may have rounded the number to the type of the data. */
    if (!is_known || !found.is_integer)
        return literal_fits(m, attr.value, found, dtype) ||
               (may_round(m) && attr.value->kind == OC_TERM_LITERAL &&
                literal_fits(m, attr.value, found, oc_value_dtype(oc_node_output(node, 0))));
    written = oc_with_plain_axes(arena, node, attr.name, written);
    return oc_literal_is(&found, dtype, &written, false);
}

static bool attributes_fit(matcher *m, const oc_term *term, const oc_node *node) {
    const char *format = "the node of '%s' has another '%s'";
    const oc_value *result = oc_node_output(node, 0);
    for (size_t i = 0; i < term->attrs.count; i++)
        if (!attribute_fits(m, node, term->attrs.items[i]) &&
            !forgive(m, format, result, term->attrs.items[i].name))
            return false;
    size_t stated = node->attrs.count;
    for (size_t i = 0; i < stated + (node->schema ? node->schema->attr_count : 0); i++) {
        const char *name =
            i < stated ? node->attrs.items[i]->name : node->schema->attrs[i - stated].value.name;
        /* What is not stated is at its default, and only old versions have other defaults. */
        bool is_plain = i >= stated && (!node->schema->next_version || oc_node_attr(node, name));
        if (!is_plain && !oc_term_attr_named(term, name) &&
            !oc_acts_as_default(m->instance->arena, node, name) &&
            !forgive(m, format, result, name))
            return false;
    }
    return oc_means_as_newest(node) ||
           forgive(m, "before opset 13, the node of '%s' flattens its axes%s", result, "");
}

/* Whether another operand, which is not just a number itself, gives the result its shape. */
static bool enlarges_nothing(const goal *g) {
    for (size_t i = 0; i < g->reader->inputs.count; i++) {
        const oc_value *other = oc_node_input(g->reader, i);
        if (other && other != g->value && oc_broadcasts_into(g->value, other) &&
            !(g->has_rival && oc_is_uniform(other, &(double){0})))
            return true;
    }
    return oc_value_rank(g->value) == 0;
}

static bool has_sign_of(const oc_tensor *zeros, double zero) {
    for (int64_t i = 0; oc_dtype_is_float(zeros->dtype) && i < zeros->count; i++)
        if (!signbit(oc_tensor_real(zeros, i)) != !signbit(zero))
            return false;
    return true;
}

static bool solve_constant(matcher *m, const goal *g) {
    const oc_term *term = g->term;
    double number = 0;
    bool broadcasts = oc_is_broadcasting(g->reader) && term->kind != OC_TERM_LIST;
    oc_literal found = broadcasts && !oc_is_uniform(g->value, &number)
                           ? (oc_literal){0}
                           : oc_literal_of_constant(m->instance->arena, g->value, broadcasts);
    bool is_zero = term->literal.count == 1 && term->literal.numbers->real == 0;
    if (found.kind == OC_LITERAL_ABSENT ||
        !literal_fits(m, term, found, oc_value_dtype(g->value)) ||
        (is_zero && !(m->rule->changes & OC_SIGN_OF_ZERO) &&
         !has_sign_of(oc_value_constant(g->value), term->literal.numbers->real)))
        return forgive(m, "'%s' is not the constant %s", g->value,
                       term->kind == OC_TERM_PARAMETER ? "number that the rule needs"
                                                       : term->source) &&
               solve(m, g->next);
    if (broadcasts && !enlarges_nothing(g)) {
        if (m->progress.forgiven.format)
            return false;
        m->progress.forgiven = (difference){"'%s' may broadcast the other operand%s", "", g->value};
    }
    return solve(m, g->next);
}

static bool solve_operands(matcher *m, const goal *g, const oc_term *term, const oc_node *node,
                           bool is_swapped) {
    size_t count = term->operands.count;
    for (size_t i = count; i < node->inputs.count; i++) {
        const oc_parameter *input = node->schema ? oc_schema_input(node->schema, i) : NULL;
        bool is_settled = input && (oc_term_attr_named(term, input->name) ||
                                    oc_acts_as_default(m->instance->arena, node, input->name));
        if (oc_node_input(node, i) && !is_settled &&
            !forgive(m, "it has '%s' as a further operand%s", oc_node_input(node, i), ""))
            return false;
    }
    size_t constant_count = 0;
    for (size_t i = 0; i < count; i++)
        constant_count += term->operands.items[i] && term->operands.items[i]->has_no_type;
    goal pair[2];
    goal *goals = count <= OC_COUNT(pair) ? pair : OC_NEW_ARRAY(m->instance->arena, goal, count);
    const goal *next = g->next;
    for (size_t i = count; i-- > 0;) {
        if (!term->operands.items[i])
            continue;
        goals[i] = (goal){solve_term,
                          next,
                          term->operands.items[i],
                          oc_node_input(node, is_swapped ? 1 - i : i),
                          node,
                          constant_count > 1};
        next = &goals[i];
    }
    return solve(m, next);
}

static bool solve_node(matcher *m, const goal *g) {
    bool is_later = g->term->kind == OC_TERM_OUTPUT;
    const oc_term *term = is_later ? g->term->operands.items[0] : g->term;
    const oc_node *node = g->reader ? g->value->producer : m->instance->root;
    if (!oc_is_editable(node) || (oc_node_function(node) && !*term->domain) ||
        oc_node_output(node, g->term->index) != g->value)
        return false;
    if (is_later) {
        goal first = *g;
        first.term = term;
        first.value = oc_node_output(node, 0);
        return solve(m, &first);
    }
    const oc_parameter *last =
        node->schema ? &node->schema->outputs[node->schema->output_count - 1] : NULL;
    if ((!last || last->presence == OC_VARIADIC) && node->outputs.count != term->output_count)
        return false;
    bool is_right = oc_node_is_in(node, term->domain, term->op_type);
    if (!(is_right ? attributes_fit(m, term, node)
                   : forgive(m, "'%s' is not made by %s", g->value, term->op_type)) ||
        !visit(m, node, term))
        return false;
    progress before = m->progress;
    if (solve_operands(m, g, term, node, false))
        return true;
    go_back(m, before);
    return oc_node_has(node, OC_COMMUTATIVE) && term->operands.count == 2 &&
           solve_operands(m, g, term, node, true);
}

static bool solve_coefficient(matcher *m, const goal *g) {
    const tally *t = g->tally;
    const oc_factoring *product = t->term->product;
    oc_dtype dtype = oc_value_dtype(t->value);
    bool is_bound = false;
    for (size_t i = 0; i < product->count; i++) {
        const oc_term *factor = product->factors[i].term;
        if (factor->kind != OC_TERM_PARAMETER && !(t->found >> i & 1))
            return false;
        if (factor->kind != OC_TERM_PARAMETER)
            continue;
        double number = pow(t->coefficient / product->coefficient, 1 / product->factors[i].power);
        is_bound = literal_fits(m, factor, oc_literal_of_real(m->instance->arena, number), dtype);
        if (!is_bound)
            return false;
    }
    return (is_bound || oc_number_is(t->coefficient, dtype, product->coefficient, true) ||
            forgive(m, "'%s' has other numbers than %s", t->value, t->term->source)) &&
           solve(m, g->next);
}

static bool solve_factor(matcher *m, const goal *g);

static bool read_multiplication(const oc_node *node, oc_multiplication *how) {
    double exponent = NAN;
    if (!oc_is_open(node) || node->attrs.count > 0 || *node->domain)
        return false;
    if (oc_node_is(node, "Pow") &&
        !(oc_is_uniform(oc_node_input(node, 1), &exponent) &&
          oc_broadcasts_into(oc_node_input(node, 1), oc_node_input(node, 0))))
        return false;
    return oc_find_multiplication(node->op_type, exponent, how);
}

/* Takes the value as the product of its operands. */
static bool solve_by_parts(matcher *m, const goal *g) {
    const oc_node *node = oc_value_producer(g->value);
    oc_multiplication how;
    if (fabs(g->power) != 1 || g->depth == DEEPEST_PRODUCT || !read_multiplication(node, &how) ||
        !visit(m, node, g->tally->term))
        return false;
    goal parts[OC_COUNT(how.factors)];
    const goal *next = g->next;
    for (size_t i = how.count; i-- > 0; next = &parts[i])
        parts[i] = (goal){solve_factor,
                          next,
                          .value = oc_node_input(node, how.factors[i].operand),
                          .reader = node,
                          .tally = g->tally,
                          .power = g->power * how.factors[i].power,
                          .depth = g->depth + 1};
    g->tally->coefficient *= how.sign;
    bool is_solved = solve(m, next);
    g->tally->coefficient *= how.sign;
    return is_solved;
}

static bool is_coefficient(const goal *g, double *number) {
    int side = g->reader->inputs.count == 2 ? oc_constant_operand(g->reader) : -1;
    return side >= 0 && oc_is_uniform(g->value, number) &&
           oc_broadcasts_into(g->value, oc_node_input(g->reader, (size_t)(1 - side)));
}

/* A value in a product is a number, or one of the factors sought, or a product itself. */
static bool solve_factor(matcher *m, const goal *g) {
    tally *t = g->tally;
    const tally earlier = *t;
    const oc_factoring *product = t->term->product;
    progress before = m->progress;
    double number = 0;
    if (is_coefficient(g, &number)) {
        t->coefficient *= pow(number, g->power);
        if (isnormal(t->coefficient) && solve(m, g->next))
            return true;
        *t = earlier;
        go_back(m, before);
    }
    for (size_t i = 0; i < product->count; i++) {
        const oc_term *factor = product->factors[i].term;
        if ((t->found >> i & 1) || product->factors[i].power != g->power ||
            factor->kind == OC_TERM_PARAMETER)
            continue;
        t->found |= 1U << i;
        if (solve(m, &(goal){solve_term, g->next, factor, g->value, g->reader}))
            return true;
        *t = earlier;
        go_back(m, before);
    }
    return solve_by_parts(m, g);
}

static bool solve_product(matcher *m, const goal *g) {
    tally t = {g->term, g->value, .coefficient = 1};
    goal end = {solve_coefficient, g->next, .tally = &t};
    return solve_by_parts(m, &(goal){.next = &end, .value = g->value, .tally = &t, .power = 1});
}

static bool are_alike(const oc_value *a, const oc_value *b) {
    return a == b || (a && b && oc_value_constant(a) && oc_value_constant(b) &&
                      oc_tensor_equal(oc_value_constant(a), oc_value_constant(b)));
}

static bool solve_choice(matcher *m, const goal *g) {
    progress before = m->progress;
    goal alternative = *g;
    for (size_t i = 0; i < g->term->operands.count; i++) {
        alternative.term = g->term->operands.items[i];
        if (solve(m, &alternative))
            return true;
        go_back(m, before);
    }
    return false;
}

static bool solve_term(matcher *m, const goal *g) {
    const oc_term *term = g->term;
    const oc_binding *binding = &m->instance->bindings[term->id];
    bool is_omitted = term->kind == OC_TERM_LITERAL && term->literal.kind == OC_LITERAL_ABSENT;
    if (is_omitted || (!g->value && !term->is_optional))
        return is_omitted && !g->value && solve(m, g->next);
    if (term->has_no_type && term->kind != OC_TERM_NODE && term->kind != OC_TERM_OUTPUT)
        return solve_constant(m, g);
    if (binding->is_bound)
        return (are_alike(binding->value, g->value) ||
                (g->value &&
                 forgive(m, "'%s' is not the %s that it has elsewhere", g->value, term->source))) &&
               solve(m, g->next);
    bind(m, term, (oc_binding){.value = g->value});
    if (term->kind == OC_TERM_VALUE)
        return solve(m, g->next);
    if (term->kind == OC_TERM_CHOICE)
        return solve_choice(m, g);
    return term->product && oc_dtype_is_float(oc_value_dtype(g->value)) ? solve_product(m, g)
                                                                        : solve_node(m, g);
}

static bool is_matched(const matcher *m, const oc_node *node) {
    for (size_t i = 0; i < m->progress.node_count; i++)
        if (m->nodes[i].node == node)
            return true;
    return false;
}

/* A value that would have to stay for another reader, and so be computed beside the replacement.
 * A first node that only moves data may stay, since that computes nothing twice. */
static const oc_value *find_shared_value(const matcher *m) {
    const oc_formula *formula = m->rule->formula;
    for (size_t i = 0; i < m->progress.node_count; i++) {
        const oc_node *node = m->nodes[i].node;
        bool is_root = node == m->instance->root;
        bool only_fetches = oc_node_class(node) == OC_MOVEMENT &&
                            !is_matched(m, oc_value_producer(oc_node_input(node, 0)));
        if (!is_root && (!formula->builds_nodes || m->nodes[i].term->is_reused || only_fetches))
            continue;
        for (size_t index = 0; index < node->outputs.count; index++) {
            const oc_value *output = node->outputs.items[index];
            if (!output ||
                (is_root && index < formula->results.count && formula->results.items[index]))
                continue;
            OC_FOR_USES(use, output)
                if (!use->node || use->node->graph != node->graph || !is_matched(m, use->node))
                    return output;
        }
    }
    return NULL;
}

/* Half of any model is one difference away from some short rule of ours. */
static bool has_misses_to_tell(const oc_text_rule *rule, size_t fewest_nodes) {
    return !rule->is_shipped || rule->formula->matched_node_count >= fewest_nodes;
}

static bool accept(matcher *m) {
    const oc_terms *conditions = &m->rule->formula->conditions;
    if (m->progress.forgiven.format) {
        m->near_miss = m->near_miss.format ? m->near_miss : m->progress.forgiven;
        return m->forgives;
    }
    const oc_value *result = oc_node_output(m->instance->root, 0);
    for (size_t i = 0; i < conditions->count; i++)
        if (!oc_term_holds(m->instance, conditions->items[i]))
            return has_misses_to_tell(m->rule, 2) &&
                   refuse(m, "the match at '%s' fails the condition %s", result,
                          conditions->items[i]->source);
    const oc_value *shared = find_shared_value(m);
    return !shared || refuse(m, "'%s' has a reader outside the match%s", shared, "");
}

static bool search(matcher *m) {
    m->tries_left = MOST_TRIES;
    goal root = {solve_term, NULL, m->rule->formula->root, oc_node_output(m->instance->root, 0)};
    return solve(m, &root) || go_back(m, (progress){0});
}

bool oc_is_passed_over(const oc_instance *instance, const oc_term *term) {
    return term->is_matched && term->kind != OC_TERM_LITERAL && term->kind != OC_TERM_LIST &&
           !instance->bindings[term->id].is_bound;
}

bool oc_find_match(oc_instance *instance, const oc_text_rule *rule) {
    matcher m; /* its arrays are large, and are filled as they are used */
    m.instance = instance;
    m.rule = rule;
    m.forgives = false;
    m.progress = (progress){0};
    m.near_miss = (difference){0};
    if (search(&m))
        return true;
    if (m.tries_left < 0)
        return oc_decline(instance->rewriter, "there are too many ways to try");
    m.forgives = instance->rewriter->observer.declined && !instance->rewriter->trial &&
                 !m.near_miss.format && has_misses_to_tell(rule, 3);
    if (m.forgives)
        search(&m);
    return m.near_miss.format && oc_decline(instance->rewriter, m.near_miss.format,
                                            oc_value_name(m.near_miss.value), m.near_miss.detail);
}
