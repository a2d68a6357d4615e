/* Reads and writes a value's datatype, layout and sparsity in the form that qonnx stores. */
#include "ir/annotation.h"

#include "base/text.h"
#include "ir/graph.h"

/* Writing what is there already is no edit, so that a pipeline can settle. */
static void store(oc_value *value, const char *key, const char *text) {
    const char *old = oc_value_annotation(value, key);
    if (old && text ? !oc_same(old, text) : old != text)
        oc_value_set_annotation(value, key, text);
}

oc_datatype oc_value_datatype(const oc_value *value) {
    return oc_datatype_from_name(oc_value_annotation(value, OC_DATATYPE_KEY));
}

void oc_value_set_datatype(oc_value *value, oc_datatype type) {
    char name[OC_DATATYPE_NAME_SIZE];
    bool reads_back = oc_datatype_equal(type, oc_datatype_from_name(oc_datatype_name(type, name)));
    const char *text = reads_back ? name : "FLOAT32";
    store(value, OC_DATATYPE_KEY, type.kind ? text : NULL);
}

static bool is_letter(char c) {
    return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

static bool skip(const char **text, char wanted) {
    *text += strspn(*text, " ");
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

const char *oc_value_layout(const oc_value *value) {
    const char *text = oc_value_annotation(value, OC_LAYOUT_KEY);
    if (!text || !skip(&text, '['))
        return NULL;
    char *letters = oc_arena_alloc(&value->graph->model->arena, strlen(text) / strlen("'N'") + 1);
    size_t count = 0;
    while (skip(&text, '\'') || skip(&text, '"')) {
        if (!is_letter(text[0]) || text[1] != text[-1])
            return NULL;
        letters[count++] = text[0];
        text += 2;
        if (!skip(&text, ','))
            break;
    }
    return skip(&text, ']') && text[strspn(text, " ")] == '\0' ? letters : NULL;
}

void oc_value_set_layout(oc_value *value, const char *letters) {
    oc_arena arena = {0};
    oc_text list = {&arena};
    oc_text_add(&list, "[");
    /* qonnx evaluates this text, so nothing but letters may get into it. */
    for (const char *c = oc_or_empty(letters); *c; c++)
        oc_text_format(&list, "%s'%c'", c == letters ? "" : ", ", is_letter(*c) ? *c : 'x');
    oc_text_add(&list, "]");
    store(value, OC_LAYOUT_KEY, letters ? oc_text_string(&list) : NULL);
    oc_arena_clear(&arena);
}

const char *oc_value_sparsity(const oc_value *value) {
    return oc_value_annotation(value, OC_SPARSITY_KEY);
}

void oc_value_set_sparsity(oc_value *value, const char *text) {
    store(value, OC_SPARSITY_KEY, text);
}
