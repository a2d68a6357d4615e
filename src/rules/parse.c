/* Reads formulas, and refuses all that could be known to be wrong without a model.
 *
 *     body      = [ "<" name "=" literal, ... ">" ] names "=>" names "{" { statement } "}"
 *     statement = name, ... "=" term
 *     term      = name [ "?" ] | "@" name | number | string | "[" term, ... [ "..." ] "]"
 *               | [ domain "." ] Operator [ attributes ] "(" term, ... ")"
 *               | function "(" operand, ... ")" | "either" "(" term, ... ")"
 *     condition = [ "not" ] function "(" operand, ... ")"
 *     shape     = "[" ( size { "*" size } | name "..." ), ... "]" */
#include "base/c_locale.h"
#include "io/text/lexer.h"
#include "rules/formula.h"

typedef enum { MATCH, CONDITION, REPLACEMENT, BODY } side;

typedef struct {
    oc_lexer lexer;
    oc_arena *arena;
    oc_formula *formula;
    side side;
    oc_map values, parameters;
    oc_map assigned;                    /* the names that this side has given a meaning */
    OC_VECTOR(const char *) last_names; /* those of the latest statement */
} parser;

static oc_term *parse_term(parser *p);
static oc_term *parse_condition(parser *p);

/* It comes after its operands, and its text ends where the lexer stands. */
static oc_term *add_term(parser *p, oc_token start, oc_term term) {
    oc_lexer *lexer = &p->lexer;
    if (p->formula->terms.count == OC_LONGEST_FORMULA)
        oc_lex_fail(lexer, start, "a formula may have at most %d terms", OC_LONGEST_FORMULA);
    term.id = p->formula->terms.count;
    term.line = lexer->has_failed ? 0 : oc_lex_line(lexer, start);
    term.source = lexer->has_failed ? "" : oc_lex_text_since(lexer, start);
    term.is_matched = p->side == MATCH;
    bool is_made_of_numbers =
        term.kind != OC_TERM_VALUE && term.kind != OC_TERM_FUNCTION && term.kind != OC_TERM_CHOICE;
    for (size_t i = 0; i < term.operands.count; i++) {
        oc_term *operand = term.operands.items[i];
        if (operand) {
            operand->reader_count++;
            is_made_of_numbers &= operand->has_no_type;
        }
    }
    term.has_no_type = is_made_of_numbers;
    OC_PUSH(p->arena, p->formula->terms, OC_COPY_ARRAY(p->arena, oc_term, &term, 1));
    return p->formula->terms.items[term.id];
}

static oc_term *parse_value(parser *p) {
    oc_token start = p->lexer.token;
    const char *name = oc_lex_name(&p->lexer);
    bool is_optional = oc_lex_accept(&p->lexer, '?') && p->side == MATCH;
    oc_term *known = oc_map_get(&p->values, name);
    if (known)
        return known;
    if (p->side != MATCH)
        oc_lex_fail(&p->lexer, start, "'%s' is %s", name,
                    p->side == BODY ? "no input, and is not assigned above"
                                    : "no value of the match that is still there");
    oc_term *value = add_term(p, start, (oc_term){OC_TERM_VALUE, .is_optional = is_optional});
    if (!oc_same(name, "_"))
        oc_map_put(p->arena, &p->values, name, value);
    return value;
}

static oc_term *parse_parameter(parser *p, bool may_be_new) {
    oc_token start = p->lexer.token;
    oc_lex_accept(&p->lexer, '@');
    const char *name = oc_lex_name(&p->lexer);
    oc_term *parameter = oc_map_get(&p->parameters, name);
    if (parameter)
        return parameter;
    if (!may_be_new)
        oc_lex_fail(&p->lexer, start, "nothing before it binds '@%s'", name);
    parameter = add_term(p, start, (oc_term){OC_TERM_PARAMETER});
    parameter->source = name;
    if (!oc_same(name, "_"))
        oc_map_put(p->arena, &p->parameters, name, parameter);
    return parameter;
}

static oc_term *parse_literal(parser *p) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    oc_token_kind number = oc_lex_number_kind(lexer);
    oc_literal literal =
        number == OC_TOKEN_INTEGER ? oc_literal_of_integer(p->arena, oc_lex_int(lexer))
        : number == OC_TOKEN_REAL  ? oc_literal_of_real(p->arena, oc_lex_real(lexer, false))
                                   : (oc_literal){OC_LITERAL_TEXT, .text = oc_lex_string(lexer)};
    return add_term(p, start, (oc_term){OC_TERM_LITERAL, .literal = literal});
}

static bool accept_ellipsis(oc_lexer *lexer) {
    if (!oc_lex_accept(lexer, '.'))
        return false;
    oc_lex_expect(lexer, '.');
    oc_lex_expect(lexer, '.');
    return true;
}

static oc_term *parse_number(parser *p) {
    oc_token start = p->lexer.token;
    if (oc_token_is(start, '@'))
        return parse_parameter(p, p->side == MATCH || p->side == BODY);
    if (oc_lex_number_kind(&p->lexer) == OC_TOKEN_END)
        oc_lex_expected(&p->lexer, "a number or an '@' name");
    return parse_literal(p);
}

static oc_term *parse_list(parser *p) {
    oc_token start = p->lexer.token;
    oc_term list = {OC_TERM_LIST};
    OC_FOR_ITEMS(&p->lexer, "[]") {
        if (list.runs_on)
            oc_lex_expected(&p->lexer, "']'");
        list.runs_on = list.operands.count == 1 && accept_ellipsis(&p->lexer);
        if (!list.runs_on)
            OC_PUSH(p->arena, list.operands, parse_number(p));
    }
    return add_term(p, start, list);
}

/* A size binds its name only where it stands alone, in a shape that has to hold. */
static oc_term *parse_size(parser *p, bool may_bind) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    oc_term size = {OC_TERM_LIST};
    size_t first_new = p->formula->terms.count;
    do {
        bool is_alone = size.operands.count == 0 && !oc_token_is(lexer->following, '*');
        bool is_number = oc_lex_number_kind(lexer) == OC_TOKEN_INTEGER;
        oc_term *factor = is_number ? parse_literal(p) : parse_parameter(p, may_bind && is_alone);
        size.binds_size |= !is_number && factor->id >= first_new;
        OC_PUSH(p->arena, size.operands, factor);
    } while (!size.binds_size && oc_lex_accept(lexer, '*'));
    size.runs_on = size.operands.count == 1 && accept_ellipsis(lexer);
    return add_term(p, start, size);
}

static oc_term *parse_shape(parser *p, bool may_bind) {
    oc_token start = p->lexer.token;
    oc_term shape = {OC_TERM_LIST};
    OC_FOR_ITEMS(&p->lexer, "[]") {
        oc_term *size = parse_size(p, may_bind);
        if (size->runs_on && shape.runs_on)
            oc_lex_fail(&p->lexer, start, "a shape may have '...' only once");
        shape.runs_on |= size->runs_on;
        OC_PUSH(p->arena, shape.operands, size);
    }
    return add_term(p, start, shape);
}

static oc_term *parse_word(parser *p, char letter) {
    oc_token start = p->lexer.token;
    const char *word = oc_lex_name(&p->lexer);
    if (letter == 't' && !oc_dtype_from_name(word))
        oc_lex_fail(&p->lexer, start, "there is no element type '%s'", word);
    if (letter == 'd' && !oc_datatype_from_name(word).kind)
        oc_lex_fail(&p->lexer, start, "there is no datatype '%s'", word);
    return add_term(p, start,
                    (oc_term){OC_TERM_LITERAL, .literal = {OC_LITERAL_TEXT, .text = word}});
}

static oc_term *parse_function_operand(parser *p, char letter, bool is_negated) {
    oc_token start = p->lexer.token;
    switch (letter) {
    case 'c': return parse_condition(p);
    case 's': return parse_shape(p, !is_negated);
    case 'd':
    case 't':
    case 'w': return parse_word(p, letter);
    case 'n':
        return start.kind == OC_TOKEN_STRING ? parse_literal(p)
               : oc_token_is(start, '[')     ? parse_list(p)
                                             : parse_number(p);
    case 'v': return parse_value(p);
    default: return parse_term(p);
    }
}

static oc_term *parse_function(parser *p, bool is_condition, bool is_negated) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    oc_suggestion suggestion = {.typed = oc_lex_name(lexer)};
    oc_term call = {OC_TERM_FUNCTION, .is_negated = is_negated};
    for (const oc_formula_function *each = oc_formula_functions; each->name; each++)
        if (!each->build == is_condition && oc_same(each->name, suggestion.typed))
            call.function = each;
    if (!call.function) {
        for (const oc_formula_function *each = oc_formula_functions; each->name; each++)
            if (!each->build == is_condition)
                oc_suggestion_consider(&suggestion, each->name);
        oc_lex_fail(lexer, start, "there is no condition '%s'%s", suggestion.typed,
                    oc_suggestion_text(p->arena, &suggestion));
        return add_term(p, start, call);
    }
    const char *letters = call.function->operands;
    size_t fewest = strcspn(letters, "+");
    OC_FOR_ITEMS(lexer, "()") {
        size_t index = call.operands.count < fewest ? call.operands.count : fewest - 1;
        OC_PUSH(p->arena, call.operands, parse_function_operand(p, letters[index], is_negated));
    }
    if (call.operands.count < fewest || (call.operands.count > fewest && !letters[fewest]))
        oc_lex_fail(lexer, start, "'%s' takes %zu operand%s", suggestion.typed, fewest,
                    oc_plural(fewest));
    return add_term(p, start, call);
}

static oc_term *parse_condition(parser *p) {
    oc_token start = p->lexer.token;
    oc_term *condition = parse_function(p, true, oc_lex_accept_word(&p->lexer, "not"));
    condition->source = p->lexer.has_failed ? "" : oc_lex_text_since(&p->lexer, start);
    return condition;
}

static void parse_attributes(parser *p, oc_term *node) {
    oc_lexer *lexer = &p->lexer;
    if (node->attrs.count > 0 || !oc_token_is(lexer->token, '<'))
        return;
    OC_FOR_ITEMS(lexer, "<>") {
        const char *name = oc_lex_name(lexer);
        if (oc_lex_accept(lexer, ':'))
            oc_lex_name(lexer); /* its kind, which the operator tells */
        oc_lex_expect(lexer, '=');
        oc_token start = lexer->token;
        oc_term *value = parse_term(p);
        if (!value->has_no_type || (p->side == MATCH && value->kind == OC_TERM_NODE))
            oc_lex_fail(lexer, start, "an attribute is a number, a string, a list or an '@' name");
        value->reader_count++;
        OC_PUSH(p->arena, node->attrs, (oc_term_attr){name, value});
    }
}

static oc_term *parse_node(parser *p) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    oc_term node = {OC_TERM_NODE, .output_count = 1};
    char *op_type = NULL;
    node.domain = oc_lex_dotted_name(lexer, &op_type);
    node.domain = oc_same(node.domain, "ai.onnx") ? "" : node.domain;
    node.op_type = op_type;
    parse_attributes(p, &node);
    OC_FOR_ITEMS(lexer, "()") {
        oc_token place = lexer->token;
        bool is_omitted =
            oc_token_is(place, ',') || (place.kind == OC_TOKEN_STRING && !*oc_lex_string(lexer));
        if (place.kind == OC_TOKEN_STRING && !is_omitted)
            oc_lex_fail(lexer, place, "a string can only be an attribute");
        OC_PUSH(p->arena, node.operands,
                is_omitted ? add_term(p, place, (oc_term){OC_TERM_LITERAL}) : parse_term(p));
    }
    parse_attributes(p, &node);
    const char *fault = oc_conform_to_schema(p->arena, &node, p->side != MATCH);
    if (fault)
        oc_lex_fail(lexer, start, "%s", fault);
    p->formula->matched_node_count += p->side == MATCH;
    p->formula->builds_nodes |= p->side != MATCH;
    return add_term(p, start, node);
}

static bool is_builder(oc_token word) {
    for (const oc_formula_function *each = oc_formula_functions; each->name; each++)
        if (each->build && oc_spells(word.text, each->name))
            return true;
    return false;
}

static oc_term *parse_choice(parser *p) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    oc_term choice = {OC_TERM_CHOICE};
    oc_lex_name(lexer);
    OC_FOR_ITEMS(lexer, "()")
        OC_PUSH(p->arena, choice.operands, parse_term(p));
    if (p->side != MATCH || choice.operands.count < 2)
        oc_lex_fail(lexer, start, "'either' stands in a match, and takes two operands or more");
    return add_term(p, start, choice);
}

static oc_term *parse_call(parser *p) {
    oc_lexer *lexer = &p->lexer;
    bool is_choice = oc_token_is(lexer->following, '(') && oc_spells(lexer->token.text, "either");
    bool is_function = oc_token_is(lexer->following, '(') && is_builder(lexer->token);
    if (is_function && p->side == MATCH)
        oc_lex_fail(lexer, lexer->token, "a match holds only operators, and no functions");
    oc_lex_descend(lexer);
    oc_term *call = is_choice     ? parse_choice(p)
                    : is_function ? parse_function(p, false, false)
                                  : parse_node(p);
    oc_lex_ascend(lexer);
    return call;
}

static oc_term *parse_term(parser *p) {
    oc_lexer *lexer = &p->lexer;
    oc_token next = lexer->following;
    if (oc_token_is(lexer->token, '['))
        return parse_list(p);
    if (lexer->token.kind == OC_TOKEN_STRING)
        return parse_literal(p);
    if (oc_token_is(lexer->token, '@') || oc_lex_number_kind(lexer) != OC_TOKEN_END)
        return parse_number(p);
    if (oc_token_is(next, '(') || oc_token_is(next, '<') || oc_token_is(next, '.'))
        return parse_call(p);
    return parse_value(p);
}

static void assign(parser *p, oc_token place, const char *name, oc_term *term) {
    if (oc_map_get(&p->assigned, name))
        oc_lex_fail(&p->lexer, place, "'%s' is assigned twice", name);
    if (p->side == MATCH && oc_map_get(&p->values, name))
        oc_lex_fail(&p->lexer, place, "'%s' is read before it is assigned", name);
    if (oc_same(name, "_"))
        return;
    oc_map_put(p->arena, &p->assigned, name, term);
    oc_map_put(p->arena, &p->values, name, term);
}

static oc_term *parse_statement(parser *p) {
    oc_lexer *lexer = &p->lexer;
    oc_token start = lexer->token;
    p->last_names.count = 0;
    if (!oc_token_is(lexer->following, '=') && !oc_token_is(lexer->following, ','))
        oc_lex_expected(lexer, "a statement, such as 'y = Relu(x)',");
    do
        OC_PUSH(p->arena, p->last_names, oc_lex_name(lexer));
    while (oc_lex_accept(lexer, ','));
    oc_lex_expect(lexer, '=');
    size_t first_new = p->formula->terms.count;
    oc_term *term = parse_term(p);
    size_t count = p->last_names.count;
    bool is_call = term->kind == OC_TERM_NODE && term->id >= first_new;
    const oc_schema *schema = is_call ? oc_newest_schema(term->domain, term->op_type) : NULL;
    if (schema ? !oc_schema_output(schema, count - 1) : !is_call && count > 1)
        oc_lex_fail(lexer, start, "%s has no %zu results", term->source, count);
    if (is_call)
        term->output_count = count;
    assign(p, start, p->last_names.items[0], term);
    for (size_t i = 1; i < count; i++) {
        oc_term output = {OC_TERM_OUTPUT, .index = i};
        OC_PUSH(p->arena, output.operands, term);
        assign(p, start, p->last_names.items[i], add_term(p, start, output));
    }
    oc_lex_accept(lexer, ';');
    return term;
}

static void begin_side(parser *p, side which, oc_passage passage, oc_error *error) {
    p->side = which;
    p->assigned = (oc_map){0};
    p->lexer = oc_lexer_new(p->arena, passage.text, strlen(passage.text), error);
    p->lexer.first_line = passage.line;
}

static oc_term *parse_statements(parser *p) {
    oc_term *last = NULL;
    do
        last = parse_statement(p);
    while (p->lexer.token.kind != OC_TOKEN_END && !oc_token_is(p->lexer.token, '}'));
    return last;
}

/* A statement that leads nowhere is most likely the trace of a mistyped name. */
static bool expect_all_read(parser *p, size_t first, const oc_term *last) {
    oc_lexer *lexer = &p->lexer;
    if (lexer->token.kind != OC_TOKEN_END)
        oc_lex_expected(lexer, "a statement");
    for (size_t id = first; !lexer->has_failed && id < p->formula->terms.count; id++) {
        const oc_term *term = p->formula->terms.items[id];
        if ((term->kind == OC_TERM_NODE || term->kind == OC_TERM_CHOICE) && term != last &&
            term->reader_count == 0) {
            oc_lex_fail(lexer, lexer->token, "nothing reads the result of %s", term->source);
            lexer->failed_line = term->line;
        }
    }
    return !lexer->has_failed;
}

static void take_results(parser *p, size_t count, const char *const *names) {
    for (size_t i = 0; i < count; i++) {
        oc_term *result = oc_map_get(&p->assigned, names[i]);
        if (!result && !oc_same(names[i], "_"))
            oc_lex_fail(&p->lexer, (oc_token){.text = {p->lexer.start}},
                        "the replacement does not assign '%s'", names[i]);
        if (result)
            result->reader_count++;
        OC_PUSH(p->arena, p->formula->results, result);
    }
}

static bool parse_match(parser *p, oc_passage match, oc_error *error) {
    begin_side(p, MATCH, match, error);
    oc_token start = p->lexer.token;
    p->formula->root = parse_statements(p);
    if (p->formula->root->kind != OC_TERM_NODE)
        oc_lex_fail(&p->lexer, start, "a match ends in an operator, as in 'y = Relu(x)'");
    return expect_all_read(p, 0, p->formula->root);
}

static bool parse_conditions(parser *p, oc_passage passage, oc_error *error) {
    begin_side(p, CONDITION, passage, error);
    do
        OC_PUSH(p->arena, p->formula->conditions, parse_condition(p));
    while (oc_lex_accept(&p->lexer, ',') || oc_lex_accept_word(&p->lexer, "and") ||
           p->lexer.token.kind != OC_TOKEN_END);
    return !p->lexer.has_failed;
}

/* Terms lie above their operands, so one sweep from the last reaches all that they are made from.
 */
static void mark_reused(const oc_formula *formula, size_t first_of_replacement) {
    for (size_t i = 0; i < formula->results.count; i++)
        if (formula->results.items[i])
            formula->results.items[i]->is_reused = true;
    for (size_t id = formula->terms.count; id-- > 0;) {
        const oc_term *term = formula->terms.items[id];
        bool only_asks = term->function && term->function->holds;
        for (size_t i = 0; !only_asks && i < term->operands.count; i++)
            if (term->operands.items[i] && (term->is_reused || id >= first_of_replacement))
                term->operands.items[i]->is_reused = true;
    }
}

static bool parse_replacement(parser *p, oc_passage replace, oc_error *error) {
    size_t count = p->last_names.count;
    const char **names = OC_COPY_ARRAY(p->arena, const char *, p->last_names.items, count);
    for (size_t i = 0; i < count; i++)
        oc_map_put(p->arena, &p->values, names[i], NULL);
    size_t first = p->formula->terms.count;
    begin_side(p, REPLACEMENT, replace, error);
    parse_statements(p);
    take_results(p, count, names);
    mark_reused(p->formula, first);
    return expect_all_read(p, first, NULL);
}

oc_formula *oc_parse_rule(oc_arena *arena, oc_passage match, size_t condition_count,
                          const oc_passage *conditions, oc_passage replace, size_t *line,
                          oc_error *error) {
    locale_t previous = oc_enter_c_locale();
    parser p = {.arena = arena, .formula = OC_NEW(arena, oc_formula)};
    bool ok = parse_match(&p, match, error);
    for (size_t i = 0; ok && i < condition_count; i++)
        ok = parse_conditions(&p, conditions[i], error);
    ok = ok && parse_replacement(&p, replace, error);
    oc_leave_c_locale(previous);
    *line = p.lexer.failed_line;
    if (!ok)
        error->status = OC_ERROR_USAGE;
    return ok ? p.formula : NULL;
}

const oc_formula *oc_parse_body(oc_arena *arena, const char *text, oc_error *error) {
    locale_t previous = oc_enter_c_locale();
    parser p = {.arena = arena, .formula = OC_NEW(arena, oc_formula)};
    oc_lexer *lexer = &p.lexer;
    begin_side(&p, BODY, (oc_passage){text, 1}, error);
    if (oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>") {
            oc_term *parameter = parse_parameter(&p, true);
            oc_lex_expect(lexer, '=');
            parameter->literal = parse_literal(&p)->literal;
        }
    OC_FOR_ITEMS(lexer, "()") {
        oc_token start = lexer->token;
        const char *name = oc_lex_name(lexer);
        OC_PUSH(arena, p.formula->inputs, add_term(&p, start, (oc_term){OC_TERM_VALUE}));
        assign(&p, start, name, p.formula->inputs.items[p.formula->inputs.count - 1]);
    }
    oc_lex_expect(lexer, '=');
    oc_lex_expect(lexer, '>');
    OC_VECTOR(const char *) outputs = {0};
    OC_FOR_ITEMS(lexer, "()")
        OC_PUSH(arena, outputs, oc_lex_name(lexer));
    oc_lex_expect(lexer, '{');
    parse_statements(&p);
    oc_lex_expect(lexer, '}');
    take_results(&p, outputs.count, outputs.items);
    bool ok = expect_all_read(&p, 0, NULL) ||
              oc_fail_within(error, "line %zu of its body", lexer->failed_line);
    if (!ok)
        error->status = OC_ERROR_USAGE;
    oc_leave_c_locale(previous);
    return ok ? p.formula : NULL;
}
