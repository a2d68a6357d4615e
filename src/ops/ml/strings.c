/* The operators on strings. */
#include "ops/ml/column.h"

#include <utf8proc.h>

static char *append(char *text, oc_string string) {
    if (string.size)
        memcpy(text, string.bytes, string.size);
    return text + string.size;
}

static bool run_concat(oc_call *call, oc_tensor *y) {
    const oc_string *left = oc_input_broadcast(call, 0, OC_STRING, y->rank, y->dims);
    const oc_string *right = left ? oc_input_broadcast(call, 1, OC_STRING, y->rank, y->dims) : NULL;
    if (!right)
        return false;
    int64_t size = 0;
    for (int64_t i = 0; i < y->count; i++)
        if (!oc_checked_add(size, (int64_t)(left[i].size + right[i].size), &size))
            return oc_call_fail(call, "the strings are too long to join");
    char *text = oc_call_scratch(call, size, 1);
    if (!text)
        return false;
    for (int64_t i = 0; i < y->count; i++) {
        ((oc_string *)y->data)[i] = (oc_string){text, left[i].size + right[i].size};
        text = append(append(text, left[i]), right[i]);
    }
    return true;
}

typedef struct {
    oc_string delimiter; /* empty for any run of white space */
    int64_t most_splits; /* negative for no limit */
} splitter;

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The size of the separator that starts at `index`, or 0. */
static size_t separator_at(const splitter *s, oc_string text, size_t index) {
    size_t size = s->delimiter.size;
    if (size)
        return size <= text.size - index && !memcmp(text.bytes + index, s->delimiter.bytes, size)
                   ? size
                   : 0;
    while (index + size < text.size && is_space(text.bytes[index + size]))
        size++;
    return size;
}

/* Returns the number of parts, which go to `parts` unless that is NULL. */
static int64_t split(const splitter *s, oc_string text, oc_string *parts) {
    while (s->delimiter.size == 0 && text.size && is_space(text.bytes[text.size - 1]))
        text.size--;
    if (text.size == 0)
        return 0;
    size_t start = s->delimiter.size ? 0 : separator_at(s, text, 0);
    int64_t count = 0;
    for (size_t i = start; i < text.size && count != s->most_splits;) {
        size_t gap = separator_at(s, text, i);
        if (gap && parts)
            parts[count] = (oc_string){text.bytes + start, i - start};
        count += gap != 0;
        i += gap ? gap : 1;
        start = gap ? i : start;
    }
    if (parts)
        parts[count] = (oc_string){text.bytes + start, text.size - start};
    return count + 1;
}

static bool infer_split(oc_call *call) {
    oc_set_output_extended(call, oc_input_rank(call, 0), oc_dim_unknown());
    oc_start_from_input(call, 1);
    return true;
}

static bool run_split(oc_call *call) {
    const oc_string *delimiter = oc_attr_strings(oc_call_attr(call, "delimiter"));
    splitter s = {delimiter ? *delimiter : (oc_string){0}, oc_call_int(call, "maxsplit", -1)};
    const oc_tensor *x = oc_input(call, 0);
    const oc_string *texts = x->data;
    oc_tensor *counts = oc_output_shaped(call, 1, x->rank, x->dims);
    if (!counts)
        return false;
    int64_t *dims = OC_NEW_ARRAY(call->arena, int64_t, x->rank + 1);
    memcpy(dims, x->dims, (size_t)x->rank * sizeof *dims);
    for (int64_t i = 0; i < x->count; i++) {
        int64_t count = split(&s, texts[i], NULL);
        ((int64_t *)counts->data)[i] = count;
        dims[x->rank] = oc_max(dims[x->rank], count);
    }
    oc_tensor *y = oc_output_shaped(call, 0, x->rank + 1, dims);
    for (int64_t i = 0; y && i < x->count; i++)
        split(&s, texts[i], (oc_string *)y->data + i * dims[x->rank]);
    return y;
}

typedef enum { UNCHANGED, LOWER, UPPER } letter_case;

static utf8proc_int32_t letter_in(letter_case wanted, utf8proc_int32_t code) {
    enum { SHARP_S = 0xdf }; /* Unicode gives it no capital of one letter, but utf8proc does */
    if (wanted == LOWER)
        return utf8proc_tolower(code);
    return code == SHARP_S ? code : utf8proc_toupper(code);
}

static bool change_case(oc_call *call, letter_case wanted, oc_string *string) {
    oc_text changed = {call->arena};
    for (size_t i = 0; i < string->size;) {
        utf8proc_int32_t code = 0;
        utf8proc_uint8_t encoded[4];
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)string->bytes + i,
                                                 (utf8proc_ssize_t)(string->size - i), &code);
        if (size <= 0)
            return oc_call_fail(call, "a string is not valid UTF-8");
        i += (size_t)size;
        size = utf8proc_encode_char(letter_in(wanted, code), encoded);
        oc_text_append(&changed, encoded, (size_t)size);
    }
    *string = (oc_string){changed.bytes, changed.size};
    return true;
}

static bool change_all(oc_call *call, letter_case wanted, oc_column *column) {
    if (wanted == UNCHANGED)
        return true;
    const char *locale = oc_call_string(call, "locale", "");
    if (strncmp(locale, "tr", 2) == 0 || strncmp(locale, "az", 2) == 0)
        return oc_call_unsupported(call, "the letter cases of the locale '%s' are not known",
                                   locale);
    oc_string *strings = OC_COPY_ARRAY(call->arena, oc_string, column->items, column->count);
    column->items = strings;
    for (int64_t i = 0; i < column->count; i++)
        if (!change_case(call, wanted, &strings[i]))
            return false;
    return true;
}

/* Where no word is left, the result is one empty string. */
static bool infer_normalizer(oc_call *call) {
    int64_t rank = oc_input_rank(call, 0);
    const oc_dim *given = oc_input_dims(call, 0);
    oc_dim dims[2] = {oc_dim_of(1)};
    if (!oc_expect_rank(call, 0, 1, 2))
        return false;
    if (rank == 2 && oc_dim_differs(given[0], dims[0]))
        return oc_call_fail(call, "the input must have a single row");
    dims[rank - 1] = oc_column_of_attr(call, "stopwords").count
                         ? oc_dim_unknown()
                         : oc_dim_max(given[rank - 1], oc_dim_of(1));
    oc_set_output_shape(call, 0, rank, dims);
    return true;
}

static const int64_t *find_stop_words(oc_call *call, oc_column words) {
    oc_column stop_words = oc_column_of_attr(call, "stopwords");
    bool folds = stop_words.dtype == OC_STRING && !oc_call_int(call, "is_case_sensitive", 0);
    if (folds && !(change_all(call, LOWER, &stop_words) && change_all(call, LOWER, &words)))
        return NULL;
    return oc_column_find(call, stop_words, words);
}

static bool run_normalizer(oc_call *call) {
    static const char *const actions[] = {"NONE", "LOWER", "UPPER", NULL};
    oc_column words = oc_column_of_tensor("the input", oc_input(call, 0));
    const int64_t *found = find_stop_words(call, words);
    int action = UNCHANGED;
    if (!found || !oc_call_choice(call, "case_change_action", actions, &action) ||
        !change_all(call, (letter_case)action, &words))
        return false;
    int64_t kept = 0;
    for (int64_t i = 0; i < words.count; i++)
        kept += found[i] == OC_NOT_FOUND;
    int64_t rank = oc_input_rank(call, 0);
    const int64_t dims[] = {1, oc_max(kept, 1)};
    oc_tensor *y = oc_output_shaped(call, 0, rank, dims + 2 - rank);
    for (int64_t i = 0, next = 0; y && i < words.count; i++)
        if (found[i] == OC_NOT_FOUND)
            oc_column_put(y, next++, words, i);
    return y;
}

/* ONNX defines RegexFullMatch by RE2, and other engines read the same patterns differently, such as
 * `\s` and the classes of scripts. */
static bool refuse_regex(oc_call *call) {
    return oc_call_unsupported(call, "there is no kernel for RegexFullMatch");
}

const oc_operator oc_string_ops[] = {
    OC_OP("RegexFullMatch", OC_UNARY, oc_infer_same_shape, refuse_regex, 0),
    OC_OP("StringConcat", OC_BROADCASTING, oc_infer_broadcast, run_concat, 0),
    OC_OP("StringNormalizer", OC_OTHER, infer_normalizer, run_normalizer, 0),
    OC_OP("StringSplit", OC_OTHER, infer_split, run_split, 0, OC_OPEN(oc_open_delimiter)),
    {0},
};
