/* Assertions on what inference finds. */
#include "support.h"

#include "base/text.h"
#include "ir/type.h"

static const oc_value *find_anywhere(const oc_model *model, const char *name) {
    const oc_value *value = NULL;
    for (oc_graph *graph = oc_model_graph(model); graph && !value;
         graph = oc_graph_successor(graph))
        value = oc_graph_find_value(graph, name);
    ck_assert_msg(value, "there is no value '%s' in the model", name);
    return value;
}

void assert_infers(const char *text, const char *value, const char *type) {
    oc_arena arena = {0};
    oc_error error = {0};
    oc_model *model = parse_model(text);
    ck_assert_msg(oc_model_infer(model, &error), "%s\nin %s", error.message, text);
    const char *inferred = oc_type_describe(&arena, oc_value_type(find_anywhere(model, value)));
    ck_assert_msg(oc_same(inferred, type), "'%s' is %s and not %s\nin %s", value, inferred, type,
                  text);
    oc_model_free(model);
    oc_arena_clear(&arena);
}

void assert_inference_fails(const char *text, const char *message_part) {
    oc_error error = {0};
    oc_model *model = parse_model(text);
    ck_assert_msg(!oc_model_infer(model, &error), "inference accepts %s", text);
    assert_contains(error.message, message_part);
    oc_model_free(model);
}
