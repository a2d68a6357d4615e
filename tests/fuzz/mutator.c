/* Mutates a model or a formula a word at a time. Changed bytes would rarely get past the parser and
 * the schemas, and so would not reach the passes and the kernels. */
#include "base/random.h"
#include "base/text.h"
#include "ir/dtype.h"
#include "ir/schema.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

typedef enum { NUMBER, DTYPE, OPERATOR, NAME, STRING } word_kind;

typedef struct {
    word_kind kind;
    const char *start, *end, *text;
} word;

typedef struct {
    oc_arena arena;
    oc_random random;
    const char *text;
    OC_VECTOR(word) words;
} editor;

static size_t below(editor *e, size_t limit) {
    return oc_random_bits(&e->random) % limit;
}

#define ANY(e, array) (array)[below(e, OC_COUNT(array))]

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.' || c == '?';
}

static word_kind kind_of(const char *text, const char *after) {
    if (*text == '"')
        return STRING;
    if (isdigit((unsigned char)*text) || *text == '-')
        return NUMBER;
    if (oc_dtype_from_name(text))
        return DTYPE;
    after += strspn(after, " ");
    return isupper((unsigned char)*text) && (*after == '(' || *after == '<') ? OPERATOR : NAME;
}

static void split(editor *e) {
    for (const char *start = e->text, *end = NULL; *start; start = end) {
        const char *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
        end = quote ? quote + 1 : start + 1;
        if (!quote && !is_in_word(*start))
            continue;
        while (!quote && is_in_word(*end))
            end++;
        const char *text = oc_arena_substring(&e->arena, start, (size_t)(end - start));
        OC_PUSH(&e->arena, e->words, (word){kind_of(text, end), start, end, text});
    }
}

/* Gives `fallback` if there is none. */
static const word *any_word(editor *e, word_kind kind, const word *fallback) {
    size_t seen = 0;
    for (size_t i = 0; i < e->words.count; i++)
        if (e->words.items[i].kind == kind && below(e, ++seen) == 0)
            fallback = &e->words.items[i];
    return fallback;
}

static const char *splice(editor *e, const char *start, const char *end, const char *text) {
    return oc_arena_format(&e->arena, "%.*s%s%s", (int)(start - e->text), e->text, text, end);
}

static const char *any_integer(editor *e) {
    static const int64_t edges[] = {INT8_MAX,  UINT8_MAX, INT32_MAX, UINT32_MAX,
                                    1LL << 61, 1LL << 62, INT64_MAX};
    static const int64_t small[] = {0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 8, -1, -1, -2, -3};
    uint64_t edge = (uint64_t)ANY(e, edges) + below(e, 2);
    int64_t number = below(e, 3) ? ANY(e, small) : (int64_t)(below(e, 2) ? edge : 0 - edge);
    return oc_arena_format(&e->arena, "%" PRId64, number);
}

static const char *any_real(editor *e) {
    static const char *const reals[] = {"0.0",  "-0.0", "1.0",   "-1.0",  "0.5", "2.5",  "1e10",
                                        "1e19", "3e38", "-3e38", "1e-38", "inf", "-inf", "nan"};
    return ANY(e, reals);
}

static const char *list_of(editor *e, size_t count, const char *(*item)(editor *)) {
    oc_text text = {&e->arena};
    for (size_t i = 0; i < count; i++)
        oc_text_format(&text, "%s%s", i ? "," : "", item(e));
    return oc_text_string(&text);
}

static const char *any_name(editor *e) {
    return below(e, 8) ? any_word(e, NAME, e->words.items)->text : "\"\"";
}

static const char *any_string(editor *e) {
    return any_word(e, STRING, e->words.items)->text;
}

/* Another word that could stand in this one's place. */
static const char *variant_of(editor *e, const word *w) {
    switch (w->kind) {
    case NUMBER:
        if (below(e, 6) == 0)
            return below(e, 2) ? "N" : any_word(e, NUMBER, w)->text;
        return strchr(w->text, '.') || below(e, 8) == 0 ? any_real(e) : any_integer(e);
    case DTYPE: return oc_dtype_name((oc_dtype)(1 + below(e, OC_DTYPE_COUNT - 1)));
    case OPERATOR: return oc_schemas[below(e, oc_schema_count)].op_type;
    case NAME: return any_name(e);
    default: return any_string(e);
    }
}

/* Each edit gives the whole new text, or NULL if it does not apply to the word. */

static const char *replace(editor *e, const word *w) {
    return splice(e, w->start, w->end, variant_of(e, w));
}

/* Types and sizes that have to agree still do afterwards. */
static const char *replace_all(editor *e, const word *w) {
    if (w->kind != NUMBER && w->kind != DTYPE)
        return NULL;
    const char *variant = variant_of(e, w), *copied = e->text;
    oc_text text = {&e->arena};
    for (const word *other = e->words.items; other < e->words.items + e->words.count; other++) {
        if (!oc_same(other->text, w->text))
            continue;
        oc_text_format(&text, "%.*s%s", (int)(other->start - copied), copied, variant);
        copied = other->end;
    }
    oc_text_add(&text, copied);
    return oc_text_string(&text);
}

static const char *resize_list(editor *e, const word *w) {
    if (!*w->end || !strchr(",)]}", *w->end))
        return NULL;
    if (below(e, 2))
        return splice(e, w->start, w->end + (*w->end == ','), "");
    return splice(e, w->end, w->end, oc_arena_format(&e->arena, ",%s", variant_of(e, w)));
}

static const char *change_opset(editor *e, const word *w) {
    if (w->kind != STRING || w->end[strspn(w->end, " ")] != ':' ||
        w + 1 == e->words.items + e->words.count)
        return NULL;
    return splice(e, w[1].start, w[1].end, oc_arena_format(&e->arena, "%zu", 1 + below(e, 28)));
}

/* Gives "float[2] w" or "float[2] w = {1, 2}" a new shape, with elements to match. */
static const char *remake_tensor(editor *e, const word *w) {
    if (w->kind != DTYPE)
        return NULL;
    const char *name = *w->end == '[' ? w->end + strcspn(w->end, "]") : w->end - 1;
    if (!*name++)
        return NULL;
    oc_text text = {&e->arena};
    size_t count = 1, rank = below(e, 2) ? below(e, 2) : below(e, 6);
    for (size_t axis = 0; axis < rank; axis++) {
        size_t size = below(e, rank == 1 ? 9 : 4);
        oc_text_format(&text, "%c%zu%s", axis ? ',' : '[', size, axis + 1 == rank ? "]" : "");
        count *= size;
    }
    const char *open = name + strcspn(name, "{,)>"), *close = strchr(open, '}');
    if (*open != '{' || !close)
        return splice(e, w->end, name, oc_text_string(&text));
    bool is_real = oc_same(w->text, "float") || oc_same(w->text, "double");
    oc_text_format(&text, "%.*s{%s", (int)(open - name), name,
                   list_of(e, count, is_real ? any_real : any_integer));
    return splice(e, w->end, close, oc_text_string(&text));
}

static const char *any_attribute(editor *e, const oc_schema *schema) {
    const oc_attr *attr = &schema->attrs[below(e, schema->attr_count)].value;
    bool is_real = attr->kind == OC_ATTR_FLOAT || attr->kind == OC_ATTR_FLOATS;
    bool is_string = attr->kind == OC_ATTR_STRING || attr->kind == OC_ATTR_STRINGS;
    const char *(*item)(editor *) = is_real ? any_real : is_string ? any_string : any_integer;
    if (attr->kind < OC_ATTR_FLOATS)
        return oc_arena_format(&e->arena, "%s=%s", attr->name, item(e));
    return oc_arena_format(&e->arena, "%s=[%s]", attr->name, list_of(e, 1 + below(e, 4), item));
}

static const char *add_attribute(editor *e, const word *w) {
    const char *dot = strrchr(w->text, '.');
    const oc_schema *schema = NULL;
    for (size_t i = 0, seen = 0; w->kind == OPERATOR && i < oc_schema_count; i++)
        if (oc_same(oc_schemas[i].op_type, dot ? dot + 1 : w->text) && below(e, ++seen) == 0)
            schema = &oc_schemas[i];
    if (!schema || schema->attr_count == 0)
        return NULL;
    const char *open = w->end + strspn(w->end, " ");
    const char *text =
        oc_arena_format(&e->arena, "<%s%c", any_attribute(e, schema), *open == '<' ? ',' : '>');
    return splice(e, open, open + (*open == '<'), text);
}

/* Makes "y = Op(x)" into "v = Op(x) y = Other(v, ...)". */
static const char *add_node(editor *e, const word *w) {
    const char *end = w->kind == OPERATOR ? strchr(w->end, ')') : NULL;
    const oc_schema *schema = &oc_schemas[below(e, oc_schema_count)];
    if (!end || w == e->words.items || *schema->domain)
        return NULL;
    const char *inner = oc_arena_format(&e->arena, "v%zu", below(e, 100));
    oc_text text = {&e->arena};
    oc_text_format(&text, "%s=%.*s %s=%s", inner, (int)(end + 1 - w->start), w->start, w[-1].text,
                   schema->op_type);
    if (schema->attr_count && below(e, 2))
        oc_text_format(&text, "<%s>", any_attribute(e, schema));
    oc_text_format(&text, "(%s", inner);
    for (size_t i = 1; i < schema->fewest_inputs; i++)
        oc_text_format(&text, ",%s", below(e, 2) ? inner : any_name(e));
    return splice(e, w[-1].start, end, oc_text_string(&text));
}

static const char *edit(editor *e) {
    static const char *(*const edits[])(editor *, const word *) = {
        replace, replace_all, resize_list, change_opset, remake_tensor, add_attribute, add_node};
    enum { ATTEMPTS = 32 };
    const char *(*chosen)(editor *, const word *) = ANY(e, edits);
    const char *text = NULL;
    for (int i = 0; !text && e->words.count && i < ATTEMPTS; i++)
        text = chosen(e, &e->words.items[below(e, e->words.count)]);
    return text;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    editor e = {.random = {seed}};
    e.text = oc_arena_substring(&e.arena, (const char *)data, size);
    split(&e);
    const char *text = below(&e, 10) < WORD_EDITS_IN_TEN ? edit(&e) : NULL;
    size_t length = text ? strlen(text) : SIZE_MAX;
    if (text && length <= most)
        memcpy(data, text, size = length); // NOLINT(bugprone-not-null-terminated-result): bytes
    else
        size = LLVMFuzzerMutate(data, size, most);
    oc_arena_clear(&e.arena);
    return size;
}
