/* The tokens of the text syntax, and the leaves of its grammar.
 *
 * The first error is kept and the text then seems to end, so that every loop stops and no caller
 * has to check. What is read after an error is zero or empty, and never NULL. */
#ifndef OC_IO_TEXT_LEXER_H
#define OC_IO_TEXT_LEXER_H

#include "io/text/syntax.h"

typedef enum {
    OC_TOKEN_END,
    OC_TOKEN_MARK, /* any other single byte */
    OC_TOKEN_WORD,
    OC_TOKEN_STRING,
    OC_TOKEN_INTEGER,
    OC_TOKEN_REAL,
} oc_token_kind;

typedef struct {
    oc_token_kind kind;
    oc_string text;
} oc_token;

typedef struct {
    oc_arena *arena;
    oc_error *error;
    const char *start, *end;
    oc_token token, following;
    oc_text digits; /* the last number read, with its sign and a NUL */
    int depth;
    const char *past_previous; /* the end of the token before */
    size_t first_line, failed_line, failed_column;
    bool has_failed;
} oc_lexer;

oc_lexer oc_lexer_new(oc_arena *arena, const char *text, size_t size, oc_error *error);
void oc_lex_advance(oc_lexer *lexer);

size_t oc_lex_line(const oc_lexer *lexer, oc_token token);
/* The text from that token to the last one that was read. */
const char *oc_lex_text_since(const oc_lexer *lexer, oc_token first);

/* The message does not tell the place, which the lexer keeps. */
void oc_lex_fail(oc_lexer *lexer, oc_token place, const char *format, ...) OC_PRINTF(3, 4);
/* Fails with "expected WHAT but found" the current token. */
void oc_lex_expected(oc_lexer *lexer, const char *what);
/* Brackets whatever can hold its like, to bound the recursion. */
void oc_lex_descend(oc_lexer *lexer);
void oc_lex_ascend(oc_lexer *lexer);

static inline bool oc_token_is(oc_token token, char mark) {
    return token.kind == OC_TOKEN_MARK && token.text.bytes[0] == mark;
}

static inline bool oc_token_is_name(oc_token token) {
    return token.kind == OC_TOKEN_WORD || token.kind == OC_TOKEN_STRING;
}

/* These step over the token if it is the one named. */
bool oc_lex_accept(oc_lexer *lexer, char mark);
bool oc_lex_accept_word(oc_lexer *lexer, const char *word);
void oc_lex_expect(oc_lexer *lexer, char mark);

/* Steps through a list with commas between its items, in brackets such as "[]". */
bool oc_lex_open(oc_lexer *lexer, const char *brackets);
bool oc_lex_continue(oc_lexer *lexer, const char *brackets);

#define OC_FOR_ITEMS(lexer, brackets)                                                              \
    for (bool more = oc_lex_open(lexer, brackets); more; more = oc_lex_continue(lexer, brackets))

ProtobufCBinaryData oc_lex_bytes(oc_lexer *lexer);
char *oc_lex_string(oc_lexer *lexer);
/* A word or a string. */
char *oc_lex_name(oc_lexer *lexer);
/* Names with dots between them, joined. If `last` is not NULL the last name goes there instead. */
char *oc_lex_dotted_name(oc_lexer *lexer, char **last);

/* The kind of the number that comes next, after any minus sign; else OC_TOKEN_END. */
oc_token_kind oc_lex_number_kind(const oc_lexer *lexer);
int64_t oc_lex_int(oc_lexer *lexer);
uint64_t oc_lex_natural(oc_lexer *lexer);
/* Rounds once, to a float if `single`. The thread's locale must be "C". */
double oc_lex_real(oc_lexer *lexer, bool single);

#endif
