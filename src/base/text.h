/* Building, comparing and reading text. Nothing here depends on the locale. */
#ifndef OC_BASE_TEXT_H
#define OC_BASE_TEXT_H

#include "base/arena.h"

#include <string.h>

/* Text that grows in an arena. Start with `oc_text text = {arena}`. */
typedef struct {
    oc_arena *arena;
    char *bytes;
    size_t size, capacity;
} oc_text;

void oc_text_append(oc_text *text, const void *bytes, size_t size);
void oc_text_add(oc_text *text, const char *string);
void oc_text_format(oc_text *text, const char *format, ...) OC_PRINTF(2, 3);
/* What it holds so far, with a NUL at the end. */
const char *oc_text_string(const oc_text *text);

/* The same for free(), after which the arena is cleared. */
char *oc_text_finish(oc_text *text);

/* Most names differ in their first letter, and most domains are empty. */
static inline int oc_order(const char *a, const char *b) {
    return *a != *b || !*a ? (unsigned char)*a - (unsigned char)*b : strcmp(a, b);
}

static inline bool oc_same(const char *a, const char *b) {
    return oc_order(a, b) == 0;
}

static inline const char *oc_or_empty(const char *text) {
    return text ? text : "";
}

/* The ending for a noun that follows `count`. */
static inline const char *oc_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* `count` if the word is not among them. */
size_t oc_place_among(const char *const *words, size_t count, const char *word);
/* Both ignore the case of ASCII letters. strcasecmp would not pair I and i in Turkish. */
bool oc_same_letters(const char *a, const char *b);
bool oc_ends_with(const char *text, const char *ending);
bool oc_is_identifier(const char *text);
/* Spells control characters and bytes that are not UTF-8 as \xNN, so it is safe to show. */
const char *oc_escape(oc_arena *arena, const char *text);

/* True only if the whole text is the number. */
bool oc_parse_int(const char *text, int64_t *number);
bool oc_parse_real(const char *text, double *number);
/* The shortest decimal that reads back as `number`, or as the same float if `single`. */
const char *oc_format_real(oc_arena *arena, double number, bool single);

enum { OC_MOST_LISTED = 8 };

/* Finds the valid name that a mistyped one was meant to be. Start with `{.typed = ...}`. */
typedef struct {
    const char *typed, *nearest; /* the latter stays NULL if no name is near */
    size_t distance, count;
    const char *first[OC_MOST_LISTED];
} oc_suggestion;

void oc_suggestion_consider(oc_suggestion *suggestion, const char *valid);
/* "; did you mean 'NEAREST'?", or else the valid names if they are few, or else "". */
const char *oc_suggestion_text(oc_arena *arena, const oc_suggestion *suggestion);

#endif
