/* Puts in the header and the signature that a case leaves out, and the annotations that the text
 * syntax cannot spell. */
#include "models.h"

#include "io/text/lexer.h"
#include "onnxclean/annotation.h"
#include "onnxclean/graph.h"

/* Each is NULL where it is left out. `rest` starts with the breaks of all lines before it. */
typedef struct {
    const char *opset, *header, *signature, *rest;
} parts;

/* The text from the current token to the bracket that closes the next one to open. */
static const char *take_through(oc_lexer *lexer, const char *brackets) {
    const char *start = lexer->token.text.bytes, *end = start;
    for (int depth = 0; lexer->token.kind != OC_TOKEN_END;) {
        oc_token token = lexer->token;
        end = token.text.bytes + token.text.size;
        oc_lex_advance(lexer);
        depth += oc_token_is(token, brackets[0]);
        if (oc_token_is(token, brackets[1]) && --depth == 0)
            break;
    }
    return oc_arena_substring(lexer->arena, start, (size_t)(end - start));
}

/* Initializers start with '<' too, but not with a key and a colon. */
static bool sees_header(oc_lexer lexer) {
    return oc_lex_accept(&lexer, '<') && oc_token_is(lexer.following, ':');
}

static parts split(oc_arena *arena, directive graph) {
    oc_error unused;
    oc_lexer lexer = oc_lexer_new(arena, graph.text, strlen(graph.text), &unused);
    parts p = {0};
    if (oc_same(graph.word, "gives"))
        oc_lex_accept_word(&lexer, "exactly");
    if (oc_same(graph.word, "compare"))
        oc_lex_accept_word(&lexer, "unrelated");
    if (oc_lex_accept_word(&lexer, "opset")) {
        p.opset = oc_arena_substring(arena, lexer.token.text.bytes, lexer.token.text.size);
        oc_lex_advance(&lexer);
    }
    oc_text rest = {arena};
    for (size_t line = 1; line < graph.line; line++)
        oc_text_add(&rest, "\n");
    for (const char *c = graph.text; c < lexer.token.text.bytes; c++)
        oc_text_add(&rest, *c == '\n' ? "\n" : " ");
    oc_text_add(&rest, lexer.token.text.bytes);
    p.rest = oc_text_string(&rest);
    if (sees_header(lexer))
        p.header = take_through(&lexer, "<>");
    if (oc_token_is_name(lexer.token)) {
        const char *inputs = take_through(&lexer, "()");
        p.signature = oc_arena_format(arena, "%s %s", inputs, take_through(&lexer, "()"));
    }
    return p;
}

oc_model *model_of(oc_arena *arena, const trial *t, directive graph, oc_error *error) {
    parts own = split(arena, graph), model = split(arena, t->model);
    const char *opset = own.opset ? own.opset : model.opset ? model.opset : t->opset.text;
    const char *header = own.header ? "" : own.opset ? NULL : model.header;
    if (!header && !opset) {
        oc_fail(error, OC_ERROR_USAGE, "the model needs a header or an opset");
        return NULL;
    }
    if (!header)
        header = oc_arena_format(arena, "<ir_version: 10, opset_import: [\"\" : %s%s%s]>", opset,
                                 t->imports.word ? ", " : "", oc_or_empty(t->imports.text));
    const char *signature = own.signature || own.header ? "" : oc_or_empty(model.signature);
    const char *implied = single_spaced(arena, oc_arena_format(arena, "%s %s", header, signature));
    const char *text = oc_arena_format(arena, "%s%s", implied, own.rest);
    return oc_model_parse(text, strlen(text), error);
}

oc_value *find_value(const oc_model *model, const char *name, oc_error *error) {
    oc_value *value = NULL;
    for (oc_graph *g = oc_model_graph(model); g && !value; g = oc_graph_successor(g))
        value = oc_graph_find_value(g, name);
    if (!value)
        oc_fail(error, OC_ERROR_USAGE, "there is no value '%s'", name);
    return value;
}

bool annotate(oc_arena *arena, oc_model *model, const char *text, oc_error *error) {
    text = single_spaced(arena, text);
    const char *kind = next_word(arena, &text);
    oc_value *value = find_value(model, next_word(arena, &text), error);
    if (!value)
        return false;
    if (oc_same(kind, "datatype") && oc_datatype_from_name(text).kind != OC_DATATYPE_NONE)
        oc_value_set_datatype(value, oc_datatype_from_name(text));
    else if (oc_same(kind, "layout"))
        oc_value_set_layout(value, oc_same(text, "none") ? "" : text);
    else if (oc_same(kind, "sparsity"))
        oc_value_set_sparsity(value, text);
    else
        return oc_fail(error, OC_ERROR_USAGE, "there is no %s '%s'", kind, text);
    return true;
}
