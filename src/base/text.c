#include "base/text.h"

#include "base/c_locale.h"
#include "onnxclean/program.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

static void reserve(oc_text *text, size_t extra) {
    if (text->size + extra < text->capacity)
        return;
    text->capacity = 2 * (text->size + extra) + 32;
    char *larger = oc_arena_alloc(text->arena, text->capacity);
    text->bytes = text->size ? memcpy(larger, text->bytes, text->size) : larger;
}

void oc_text_append(oc_text *text, const void *bytes, size_t size) {
    reserve(text, size);
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void oc_text_add(oc_text *text, const char *string) {
    oc_text_append(text, string, strlen(string));
}

void oc_text_format(oc_text *text, const char *format, ...) {
    locale_t previous = oc_enter_c_locale();
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    reserve(text, size);
    va_start(arguments, format);
    vsnprintf(text->bytes + text->size, size + 1, format, arguments);
    va_end(arguments);
    text->size += size;
    oc_leave_c_locale(previous);
}

const char *oc_text_string(const oc_text *text) {
    return oc_or_empty(text->bytes);
}

char *oc_text_finish(oc_text *text) {
    char *copy = memcpy(oc_alloc(text->size + 1), oc_text_string(text), text->size);
    oc_arena_clear(text->arena);
    return copy;
}

size_t oc_place_among(const char *const *words, size_t count, const char *word) {
    size_t place = 0;
    while (place < count && !oc_same(words[place], word))
        place++;
    return place;
}

static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool oc_ends_with(const char *text, const char *ending) {
    size_t size = strlen(text);
    size_t ending_size = strlen(ending);
    for (size_t i = 1; i <= ending_size; i++)
        if (i > size || lower(text[size - i]) != lower(ending[ending_size - i]))
            return false;
    return true;
}

bool oc_same_letters(const char *a, const char *b) {
    return strlen(a) == strlen(b) && oc_ends_with(a, b);
}

bool oc_is_identifier(const char *text) {
    for (const char *c = text; *c; c++) {
        bool letter = (lower(*c) >= 'a' && lower(*c) <= 'z') || *c == '_';
        if (!letter && (c == text || *c < '0' || *c > '9'))
            return false;
    }
    return *text != '\0';
}

static bool is_harmless(utf8proc_int32_t code) {
    utf8proc_category_t category = utf8proc_category(code);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
           category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

const char *oc_escape(oc_arena *arena, const char *text) {
    oc_text escaped = {arena};
    const char *end = text + strlen(text);
    while (text < end) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, end - text, &code);
        if (size > 0 && is_harmless(code)) {
            oc_text_append(&escaped, text, (size_t)size);
            text += size;
        } else {
            oc_text_format(&escaped, "\\x%02x", (unsigned char)*text++);
        }
    }
    return oc_text_string(&escaped);
}

bool oc_parse_int(const char *text, int64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

bool oc_parse_real(const char *text, double *number) {
    char *end = NULL;
    locale_t previous = oc_enter_c_locale();
    *number = strtod(text, &end);
    oc_leave_c_locale(previous);
    return end != text && *end == '\0';
}

const char *oc_format_real(oc_arena *arena, double number, bool single) {
    char text[40] = "nan";
    locale_t previous = oc_enter_c_locale();
    for (int digits = single ? FLT_DIG : DBL_DIG; !isnan(number) && digits <= DBL_DECIMAL_DIG;
         digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (single ? strtof(text, NULL) == (float)number : strtod(text, NULL) == number)
            break;
    }
    oc_leave_c_locale(previous);
    return oc_arena_string(arena, text);
}

/* Edit distance between the starts of two names, with no regard to case. */
static size_t distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1];
    size_t width = strnlen(b, LONGEST);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < LONGEST && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t substituted = diagonal + (lower(a[i]) != lower(b[j - 1]));
            size_t shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = substituted < shifted ? substituted : shifted;
        }
    }
    return row[width];
}

static bool holds_letters_of(const char *whole, const char *part) {
    enum { SHORTEST = 4 };
    size_t size = strlen(part);
    for (; size >= SHORTEST && *whole; whole++)
        if (strncasecmp(whole, part, size) == 0)
            return true;
    return false;
}

static bool has_letters_swapped(const char *a, const char *b) {
    while (*a && lower(*a) == lower(*b))
        a++, b++;
    return a[0] && b[0] && lower(a[0]) == lower(b[1]) && lower(a[1]) == lower(b[0]) &&
           oc_same_letters(a + 2, b + 2);
}

/* Two edits in five letters at most, or a name of which only a part was typed. */
static bool is_near(const char *typed, const char *valid, size_t edits) {
    size_t longest = strlen(typed) > strlen(valid) ? strlen(typed) : strlen(valid);
    bool is_one_letter_off = edits == 1 && strlen(typed) != strlen(valid);
    return is_one_letter_off || (edits * 5 <= longest * 2 && edits <= 4) ||
           has_letters_swapped(typed, valid) || holds_letters_of(valid, typed);
}

void oc_suggestion_consider(oc_suggestion *suggestion, const char *valid) {
    size_t listed = suggestion->count < OC_MOST_LISTED ? suggestion->count : OC_MOST_LISTED;
    if (oc_place_among(suggestion->first, listed, valid) == listed &&
        suggestion->count++ < OC_MOST_LISTED)
        suggestion->first[listed] = valid;
    size_t edits = distance(suggestion->typed, valid);
    if ((!suggestion->nearest || edits < suggestion->distance) &&
        is_near(suggestion->typed, valid, edits)) {
        suggestion->nearest = valid;
        suggestion->distance = edits;
    }
}

const char *oc_suggestion_text(oc_arena *arena, const oc_suggestion *suggestion) {
    if (suggestion->nearest)
        return oc_arena_format(arena, "; did you mean '%s'?", suggestion->nearest);
    size_t count = suggestion->count > OC_MOST_LISTED ? 0 : suggestion->count;
    oc_text text = {arena};
    for (size_t i = 0; i < count; i++)
        oc_text_format(&text, "%s'%s'",
                       i == 0           ? count == 1 ? "; there is only " : "; there are "
                       : i + 1 == count ? " and "
                                        : ", ",
                       suggestion->first[i]);
    return oc_text_string(&text);
}

size_t oc_suggest_name(oc_error *error, const char *typed, const char *const *names) {
    oc_suggestion suggestion = {typed, .distance = SIZE_MAX};
    for (; *names; names++)
        oc_suggestion_consider(&suggestion, *names);
    oc_arena arena = {0};
    oc_fail(error, error->status, "%s%s", oc_arena_string(&arena, error->message),
            oc_suggestion_text(&arena, &suggestion));
    oc_arena_clear(&arena);
    return suggestion.distance;
}
