/* Runs a pass on an annotated model, which the text syntax cannot spell. Annotations are words such
 * as "x:INT4" for a datatype, "x@NCHW" for a layout and "x%{}" for sparsity. */
#ifndef OC_TESTS_PASSES_ANNOTATED_H
#define OC_TESTS_PASSES_ANNOTATED_H

#include "base/text.h"
#include "onnxclean/onnxclean.h"
#include "support.h"

#define WITH_QONNX                                                                                 \
    "<ir_version: 10, opset_import: [\"\" : 18, \"" OC_QONNX "\" : 1, \"" OC_CHANNELS_LAST         \
    "\" : 1]> g "
#define QONNX " " OC_QONNX "."
#define CHANNELS_LAST " " OC_CHANNELS_LAST "."

typedef struct {
    oc_value *value;
    char sign;
    const char *text;
} annotation_word;

static inline bool next_word(oc_arena *arena, const oc_model *model, const char **words,
                             annotation_word *word) {
    size_t size = strcspn(*words, " ");
    if (size == 0)
        return false;
    char *name = oc_arena_substring(arena, *words, size);
    *words += size + strspn(*words + size, " ");
    char *sign = name + strcspn(name, ":@%");
    *word = (annotation_word){NULL, *sign, sign + 1};
    *sign = '\0';
    for (oc_graph *g = oc_model_graph(model); g && !word->value; g = oc_graph_successor(g))
        word->value = oc_graph_find_value(g, name);
    ck_assert_msg(word->value, "there is no value '%s'", name);
    return true;
}

static inline oc_model *parse_annotated(const char *text, const char *words) {
    oc_arena arena = {0};
    oc_model *model = parse_model(text);
    for (annotation_word word; next_word(&arena, model, &words, &word);) {
        if (word.sign == ':')
            oc_value_set_datatype(word.value, oc_datatype_from_name(word.text));
        else if (word.sign == '@')
            oc_value_set_layout(word.value, word.text);
        else
            oc_value_set_sparsity(word.value, word.text);
    }
    oc_arena_clear(&arena);
    return model;
}

/* A word that ends with its sign says that nothing is known. */
static inline void assert_has(const oc_model *model, const char *words, const char *context) {
    oc_arena arena = {0};
    for (annotation_word word; next_word(&arena, model, &words, &word);) {
        const char *found = word.sign == ':'   ? oc_value_annotation(word.value, "finn_datatype")
                            : word.sign == '@' ? oc_value_layout(word.value)
                                               : oc_value_sparsity(word.value);
        ck_assert_msg(oc_same(oc_or_empty(found), word.text), "'%s' is '%s' and not '%s' in %s",
                      oc_value_name(word.value), oc_or_empty(found), word.text, context);
    }
    oc_arena_clear(&arena);
}

/* A second run must change nothing. */
static inline void assert_annotates(const char *pass, const char *text, const char *before,
                                    const char *after) {
    oc_error error = {0};
    oc_model *model = parse_annotated(text, before);
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    assert_ok(oc_pipeline_add_pass(pipeline, pass, &error), error);
    for (int run = 0; run < 2; run++) {
        oc_model *result = NULL;
        oc_report *report = oc_pipeline_run(pipeline, model, &result, &error);
        ck_assert_msg(report, "%s in %s", error.message, text);
        ck_assert_msg(run == 0 || !oc_report_changed(report), "%s does not settle", text);
        assert_has(result, after, text);
        oc_report_free(report);
        oc_model_free(model);
        model = result;
    }
    oc_model_free(model);
    oc_pipeline_free(pipeline);
}

#endif
