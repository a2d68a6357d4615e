/* Reads and writes a value's datatype, layout and sparsity in the form that qonnx stores. */
#include "ir/annotation.h"

#include "base/text.h"
#include "ir/dtype.h"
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

bool oc_annotation_names_tensor(const char *key) {
    key = oc_or_empty(key);
    return !oc_same(key, OC_DATATYPE_KEY) && !oc_same(key, OC_LAYOUT_KEY) &&
           !oc_same(key, OC_SPARSITY_KEY);
}

static bool keeps_zeros(const oc_tensor *old, const oc_tensor *tensor) {
    bool keeps = oc_tensor_same_shape(old, tensor) && oc_dtype_is_numeric(old->dtype) &&
                 oc_dtype_is_numeric(tensor->dtype);
    for (int64_t i = 0; keeps && i < old->count; i++)
        keeps = oc_tensor_real(old, i) != 0 || oc_tensor_real(tensor, i) == 0;
    return keeps;
}

void oc_value_review_annotations(oc_value *value, const oc_tensor *tensor) {
    const oc_tensor *old = value->initializer;
    if (!oc_datatype_allows_tensor(oc_value_datatype(value), tensor))
        store(value, OC_DATATYPE_KEY, NULL);
    if (old && !oc_tensor_same_shape(old, tensor))
        store(value, OC_LAYOUT_KEY, NULL);
    if (old && oc_value_sparsity(value) && !keeps_zeros(old, tensor))
        store(value, OC_SPARSITY_KEY, NULL);
}

void oc_value_share_annotations(oc_value *from, oc_value *to) {
    static const char *const keys[] = {OC_DATATYPE_KEY, OC_LAYOUT_KEY, OC_SPARSITY_KEY};
    if (!oc_value_datatype(from).kind)
        store(from, OC_DATATYPE_KEY, oc_value_annotation(to, OC_DATATYPE_KEY));
    for (size_t i = 0; i < OC_COUNT(keys); i++)
        store(to, keys[i], oc_value_annotation(from, keys[i]));
}

void oc_value_rearrange_annotations(oc_value *value, int64_t rank, const int64_t *axes) {
    store(value, OC_SPARSITY_KEY, NULL);
    const char *old = oc_value_layout(value);
    if (!old || !*old)
        return;
    int64_t old_rank = (int64_t)strlen(old);
    char *layout = oc_arena_alloc(&value->graph->model->arena, (size_t)rank + 1);
    for (int64_t axis = 0; axis < rank; axis++) {
        layout[axis] = 'x';
        if (axes[axis] >= 0 && axes[axis] < old_rank)
            layout[axis] = old[axes[axis]];
    }
    oc_value_set_layout(value, layout);
}
