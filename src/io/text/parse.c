/* Reads a model, with its graphs, nodes, attributes and functions.
 *
 *     model     = [header] graph { [header] function }
 *     header    = "<" key ":" setting, ... ">"
 *     graph     = name "(" value, ... ")" "=>" "(" value, ... ")" [ "<" value, ... ">" ] nodes
 *     function  = name [ "<" name | attribute, ... ">" ] and the rest as for a graph
 *     value     = [type] name [ "=" tensor ]
 *     nodes     = "{" { [ "[" name "]" ] name, ... "=" operator "(" name, ... ")" } "}"
 *     operator  = [domain "."] name [":" overload]
 *     attribute = name [":" kind] "=" ( item | "[" item, ... "]" | "@" name )
 *
 * A node's attributes stand in "<" and ">", before or after its inputs. */
#include "io/text/parse.h"
#include "base/c_locale.h"

static Onnx__GraphProto *parse_graph(oc_lexer *lexer);

static oc_attr_kind parse_attr_kind(oc_lexer *lexer) {
    for (int kind = OC_ATTR_FLOAT; kind < OC_ATTR_KIND_COUNT; kind++)
        if (oc_lex_accept_word(lexer, oc_attr_spellings[kind].word))
            return (oc_attr_kind)kind;
    oc_lex_expected(lexer, "a kind of attribute, such as int or floats,");
    return OC_ATTR_UNDEFINED;
}

static oc_attr_kind list_of(oc_attr_kind item) {
    for (int kind = OC_ATTR_KIND_COUNT - 1; kind > 0; kind--)
        if (oc_attr_spellings[kind].item == item)
            return (oc_attr_kind)kind;
    return OC_ATTR_UNDEFINED;
}

/* A type, unless a name or data follows, which makes it a tensor. */
static oc_attr_kind parse_typed_item(oc_lexer *lexer, Onnx__AttributeProto *item) {
    oc_token place = lexer->token;
    Onnx__TypeProto *type = oc_parse_type(lexer);
    char *name = oc_token_is_name(lexer->token) ? oc_lex_name(lexer) : NULL;
    if (oc_lex_accept(lexer, '=') || name || oc_token_is(lexer->token, '{')) {
        item->t = oc_parse_tensor(lexer, place, type, name);
        return OC_ATTR_TENSOR;
    }
    item->tp = type;
    return OC_ATTR_TYPE;
}

static oc_attr_kind parse_any_item(oc_lexer *lexer, Onnx__AttributeProto *item, bool as_float) {
    oc_token_kind number = oc_lex_number_kind(lexer);
    if (oc_is_type_word(lexer->token.text))
        return parse_typed_item(lexer, item);
    if (oc_token_is_name(lexer->token) && oc_token_is(lexer->following, '(')) {
        item->g = parse_graph(lexer);
        return OC_ATTR_GRAPH;
    }
    if (lexer->token.kind == OC_TOKEN_STRING) {
        item->has_s = true;
        item->s = oc_lex_bytes(lexer);
        return OC_ATTR_STRING;
    }
    if (number == OC_TOKEN_INTEGER && !as_float) {
        item->has_i = true;
        item->i = oc_lex_int(lexer);
        return OC_ATTR_INT;
    }
    if (number == OC_TOKEN_END)
        oc_lex_expected(lexer, "the value of an attribute");
    item->has_f = true;
    item->f = (float)oc_lex_real(lexer, true);
    return OC_ATTR_FLOAT;
}

static oc_attr_kind parse_item(oc_lexer *lexer, Onnx__AttributeProto *item, oc_attr_kind wanted) {
    oc_token place = lexer->token;
    oc_attr_kind kind = parse_any_item(lexer, item, wanted == OC_ATTR_FLOAT);
    if (wanted != OC_ATTR_UNDEFINED && kind != wanted)
        oc_lex_fail(lexer, place, "expected a value of the kind %s but found one of the kind %s",
                    oc_attr_spellings[wanted].word, oc_attr_spellings[kind].word);
    return kind;
}

/* Unless its kind is stated, a list is of the kind of its first item. */
static oc_attr_kind parse_list(oc_lexer *lexer, Onnx__AttributeProto *attr, oc_attr_kind stated) {
    oc_token place = lexer->token;
    oc_attr_kind kind = oc_attr_spellings[stated].item;
    if (stated != OC_ATTR_UNDEFINED && stated == kind)
        oc_lex_expected(lexer, "a single value");
    OC_FOR_ITEMS(lexer, "[]") {
        Onnx__AttributeProto item = ONNX__ATTRIBUTE_PROTO__INIT;
        kind = parse_item(lexer, &item, kind);
        switch (kind) {
        case OC_ATTR_FLOAT: OC_APPEND(lexer, attr, floats, item.f); break;
        case OC_ATTR_INT: OC_APPEND(lexer, attr, ints, item.i); break;
        case OC_ATTR_STRING: OC_APPEND(lexer, attr, strings, item.s); break;
        case OC_ATTR_TENSOR: OC_APPEND(lexer, attr, tensors, item.t); break;
        case OC_ATTR_GRAPH: OC_APPEND(lexer, attr, graphs, item.g); break;
        default: OC_APPEND(lexer, attr, type_protos, item.tp);
        }
    }
    if (kind == OC_ATTR_UNDEFINED)
        oc_lex_fail(lexer, place, "an empty list needs a kind, as in 'axes: ints = []'");
    return list_of(kind);
}

static Onnx__AttributeProto *parse_attribute(oc_lexer *lexer) {
    Onnx__AttributeProto *attr = OC_MESSAGE(lexer, attribute_proto);
    attr->name = oc_lex_name(lexer);
    oc_attr_kind kind = oc_lex_accept(lexer, ':') ? parse_attr_kind(lexer) : OC_ATTR_UNDEFINED;
    oc_lex_expect(lexer, '=');
    if (oc_lex_accept(lexer, '@'))
        attr->ref_attr_name = oc_lex_name(lexer);
    else if (oc_token_is(lexer->token, '['))
        kind = parse_list(lexer, attr, kind);
    else
        kind = parse_item(lexer, attr, kind);
    attr->has_type = kind != OC_ATTR_UNDEFINED;
    attr->type = (Onnx__AttributeProto__AttributeType)kind;
    return attr;
}

static void parse_node_attributes(oc_lexer *lexer, Onnx__NodeProto *node) {
    if (node->n_attribute == 0 && oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>")
            OC_APPEND(lexer, node, attribute, parse_attribute(lexer));
}

/* An omitted operand is "", or nothing before a comma. Nothing after the last comma is no operand.
 */
static char **parse_operands(oc_lexer *lexer, size_t *count) {
    OC_VECTOR(char *) names = {0};
    do {
        if (oc_token_is_name(lexer->token))
            OC_PUSH(lexer->arena, names, oc_lex_name(lexer));
        else if (oc_token_is(lexer->token, ','))
            OC_PUSH(lexer->arena, names, oc_arena_string(lexer->arena, ""));
    } while (oc_lex_accept(lexer, ','));
    *count = names.count;
    return names.items;
}

static Onnx__NodeProto *parse_node(oc_lexer *lexer) {
    Onnx__NodeProto *node = OC_MESSAGE(lexer, node_proto);
    if (oc_lex_accept(lexer, '[')) {
        node->name = oc_token_is_name(lexer->token) ? oc_lex_name(lexer) : NULL;
        oc_lex_expect(lexer, ']');
    }
    node->output = parse_operands(lexer, &node->n_output);
    if (!oc_lex_accept(lexer, '='))
        oc_lex_expected(lexer, node->n_output ? "',' or '='" : "a node or '}'");
    char *domain = oc_lex_dotted_name(lexer, &node->op_type);
    node->domain = *domain ? domain : NULL;
    if (oc_lex_accept(lexer, ':'))
        node->overload = oc_lex_name(lexer);
    parse_node_attributes(lexer, node);
    oc_lex_expect(lexer, '(');
    node->input = parse_operands(lexer, &node->n_input);
    if (!oc_lex_accept(lexer, ')'))
        oc_lex_expected(lexer, "',' or ')'");
    parse_node_attributes(lexer, node);
    return node;
}

static Onnx__ValueInfoProto *parse_value(oc_lexer *lexer) {
    Onnx__ValueInfoProto *value = OC_MESSAGE(lexer, value_info_proto);
    if (oc_parse_sees_type(lexer) || oc_token_is(lexer->following, '[') ||
        oc_token_is_name(lexer->following))
        value->type = oc_parse_type(lexer);
    value->name = oc_lex_name(lexer);
    return value;
}

/* An input or an inner value. Data makes it an initializer too, or for an inner value instead. */
static void parse_declaration(oc_lexer *lexer, Onnx__GraphProto *graph, bool is_input) {
    oc_token place = lexer->token;
    Onnx__ValueInfoProto *value = parse_value(lexer);
    bool has_data = oc_lex_accept(lexer, '=');
    if (has_data)
        OC_APPEND(lexer, graph, initializer,
                  oc_parse_tensor(lexer, place, value->type, value->name));
    if (is_input)
        OC_APPEND(lexer, graph, input, value);
    else if (!has_data)
        OC_APPEND(lexer, graph, value_info, value);
}

/* All that follows the name of a graph, or the attributes of a function. */
static void parse_body(oc_lexer *lexer, Onnx__GraphProto *graph) {
    if (!oc_token_is(lexer->token, '='))
        OC_FOR_ITEMS(lexer, "()")
            parse_declaration(lexer, graph, true);
    if (!oc_lex_accept(lexer, '=') || !oc_lex_accept(lexer, '>'))
        oc_lex_expected(lexer, "'=>'");
    OC_FOR_ITEMS(lexer, "()")
        OC_APPEND(lexer, graph, output, parse_value(lexer));
    if (oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>")
            parse_declaration(lexer, graph, false);
    oc_lex_expect(lexer, '{');
    while (!lexer->has_failed && !oc_lex_accept(lexer, '}'))
        OC_APPEND(lexer, graph, node, parse_node(lexer));
}

static Onnx__GraphProto *parse_graph(oc_lexer *lexer) {
    Onnx__GraphProto *graph = OC_MESSAGE(lexer, graph_proto);
    oc_lex_descend(lexer);
    if (!oc_token_is_name(lexer->token))
        oc_lex_expected(lexer, "a graph");
    graph->name = oc_lex_name(lexer);
    parse_body(lexer, graph);
    oc_lex_ascend(lexer);
    return graph;
}

static Onnx__OperatorSetIdProto **parse_imports(oc_lexer *lexer, size_t *count) {
    OC_VECTOR(Onnx__OperatorSetIdProto *) imports = {0};
    OC_FOR_ITEMS(lexer, "[]") {
        Onnx__OperatorSetIdProto *import = OC_MESSAGE(lexer, operator_set_id_proto);
        import->domain = oc_lex_string(lexer);
        oc_lex_expect(lexer, ':');
        import->has_version = true;
        import->version = oc_lex_int(lexer);
        OC_PUSH(lexer->arena, imports, import);
    }
    *count = imports.count;
    return imports.items;
}

static bool accept_key(oc_lexer *lexer, const char *key) {
    if (!oc_lex_accept_word(lexer, key))
        return false;
    oc_lex_expect(lexer, ':');
    return true;
}

static bool accept_string(oc_lexer *lexer, const char *key, char **string) {
    return accept_key(lexer, key) && (*string = oc_lex_string(lexer));
}

static void parse_function_setting(oc_lexer *lexer, Onnx__FunctionProto *function) {
    if (accept_key(lexer, "opset_import"))
        function->opset_import = parse_imports(lexer, &function->n_opset_import);
    else if (!accept_string(lexer, "domain", &function->domain) &&
             !accept_string(lexer, "overload", &function->overload) &&
             !accept_string(lexer, "doc_string", &function->doc_string))
        oc_lex_expected(lexer, "domain, opset_import, overload or doc_string");
}

/* A function keeps the names of its inputs and outputs apart from their types. */
static char **take_names(oc_lexer *lexer, Onnx__FunctionProto *function,
                         Onnx__ValueInfoProto **values, size_t count) {
    char **names = OC_NEW_ARRAY(lexer->arena, char *, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = values[i]->name;
        if (values[i]->type)
            OC_APPEND(lexer, function, value_info, values[i]);
    }
    return names;
}

static void parse_function_body(oc_lexer *lexer, Onnx__FunctionProto *function) {
    oc_token place = lexer->token;
    Onnx__GraphProto body = ONNX__GRAPH_PROTO__INIT;
    parse_body(lexer, &body);
    if (body.n_initializer)
        oc_lex_fail(lexer, place, "a function cannot have initializers; use Constant nodes");
    function->n_input = body.n_input;
    function->input = take_names(lexer, function, body.input, body.n_input);
    function->n_output = body.n_output;
    function->output = take_names(lexer, function, body.output, body.n_output);
    take_names(lexer, function, body.value_info, body.n_value_info);
    function->n_node = body.n_node;
    function->node = body.node;
}

static void parse_function_attribute(oc_lexer *lexer, Onnx__FunctionProto *function) {
    if (oc_token_is(lexer->following, ':') || oc_token_is(lexer->following, '='))
        OC_APPEND(lexer, function, attribute_proto, parse_attribute(lexer));
    else
        OC_APPEND(lexer, function, attribute, oc_lex_name(lexer));
}

static Onnx__FunctionProto *parse_function(oc_lexer *lexer) {
    Onnx__FunctionProto *function = OC_MESSAGE(lexer, function_proto);
    if (oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>")
            parse_function_setting(lexer, function);
    else if (!oc_token_is_name(lexer->token))
        oc_lex_expected(lexer, "a function or the end of the text");
    function->name = oc_lex_name(lexer);
    if (oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>")
            parse_function_attribute(lexer, function);
    parse_function_body(lexer, function);
    return function;
}

static void parse_model_setting(oc_lexer *lexer, Onnx__ModelProto *model) {
    if (accept_key(lexer, "ir_version")) {
        model->has_ir_version = true;
        model->ir_version = oc_lex_int(lexer);
    } else if (accept_key(lexer, "model_version")) {
        model->has_model_version = true;
        model->model_version = oc_lex_int(lexer);
    } else if (accept_key(lexer, "opset_import")) {
        model->opset_import = parse_imports(lexer, &model->n_opset_import);
    } else if (accept_key(lexer, "metadata_props")) {
        OC_FOR_ITEMS(lexer, "[]")
            OC_APPEND(lexer, model, metadata_props, oc_parse_entry(lexer));
    } else if (!accept_string(lexer, "producer_name", &model->producer_name) &&
               !accept_string(lexer, "producer_version", &model->producer_version) &&
               !accept_string(lexer, "domain", &model->domain) &&
               !accept_string(lexer, "doc_string", &model->doc_string)) {
        oc_lex_expected(lexer, "a model's setting, such as ir_version or opset_import,");
    }
}

static Onnx__ModelProto *parse_model(oc_lexer *lexer) {
    Onnx__ModelProto *model = OC_MESSAGE(lexer, model_proto);
    if (oc_token_is(lexer->token, '<'))
        OC_FOR_ITEMS(lexer, "<>")
            parse_model_setting(lexer, model);
    model->graph = parse_graph(lexer);
    while (lexer->token.kind != OC_TOKEN_END)
        OC_APPEND(lexer, model, functions, parse_function(lexer));
    return model;
}

Onnx__ModelProto *oc_text_parse(oc_arena *arena, const char *text, size_t size, oc_error *error) {
    locale_t previous = oc_enter_c_locale();
    oc_lexer lexer = oc_lexer_new(arena, text, size, error);
    Onnx__ModelProto *model = parse_model(&lexer);
    oc_leave_c_locale(previous);
    if (lexer.has_failed)
        oc_fail_within(error, "line %zu, column %zu", lexer.failed_line, lexer.failed_column);
    return lexer.has_failed ? NULL : model;
}
