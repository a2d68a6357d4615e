/* Splits text into tokens, and reads names, strings and numbers. */
#include "io/text/lexer.h"

#include "base/integer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 100, LONGEST_QUOTE = 40 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_within_line(char c) {
    return c != '\n';
}

static const char *skip(const char *at, const char *end, bool (*belongs)(char)) {
    while (at < end && belongs(*at))
        at++;
    return at;
}

static const char *skip_number(const char *at, const char *end) {
    at = skip(at, end, is_digit);
    if (at < end && *at == '.')
        at = skip(at + 1, end, is_digit);
    if (at < end && (*at == 'e' || *at == 'E')) {
        bool has_sign = end - at > 1 && (at[1] == '+' || at[1] == '-');
        at = skip(at + 1 + has_sign, end, is_digit);
    }
    return at;
}

/* NULL if the string is never closed. */
static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && end - at > 1)
            at++;
    }
    return NULL;
}

static oc_token token_between(oc_token_kind kind, const char *first, const char *past) {
    return (oc_token){kind, {first, (size_t)(past - first)}};
}

static oc_token scan(const char *at, const char *end) {
    at = skip(at, end, is_space);
    while (at < end && *at == '#')
        at = skip(skip(at, end, is_within_line), end, is_space);
    if (at == end)
        return token_between(OC_TOKEN_END, at, at);
    if (is_digit(*at)) {
        const char *past = skip_number(at, end);
        bool is_whole = past == skip(at, end, is_digit);
        return token_between(is_whole ? OC_TOKEN_INTEGER : OC_TOKEN_REAL, at, past);
    }
    if (is_word_part(*at))
        return token_between(OC_TOKEN_WORD, at, skip(at, end, is_word_part));
    const char *past = *at == '"' ? skip_string(at, end) : NULL;
    return past ? token_between(OC_TOKEN_STRING, at, past)
                : token_between(OC_TOKEN_MARK, at, at + 1);
}

void oc_lex_advance(oc_lexer *lexer) {
    lexer->past_previous =
        lexer->token.text.bytes ? lexer->token.text.bytes + lexer->token.text.size : lexer->start;
    lexer->token = lexer->following;
    lexer->following = scan(lexer->token.text.bytes + lexer->token.text.size, lexer->end);
}

oc_lexer oc_lexer_new(oc_arena *arena, const char *text, size_t size, oc_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t mark_size = strlen(byte_order_mark);
    text = oc_or_empty(text);
    oc_lexer lexer = {arena, error, text, text + size, .digits = {arena}, .first_line = 1};
    if (size >= mark_size && memcmp(text, byte_order_mark, mark_size) == 0)
        lexer.start += mark_size;
    lexer.following = scan(lexer.start, lexer.end);
    oc_lex_advance(&lexer);
    return lexer;
}

size_t oc_lex_line(const oc_lexer *lexer, oc_token token) {
    size_t line = lexer->first_line;
    for (const char *at = lexer->start; at < token.text.bytes; at++)
        line += *at == '\n';
    return line;
}

const char *oc_lex_text_since(const oc_lexer *lexer, oc_token first) {
    const char *start = first.text.bytes;
    char *text = oc_arena_substring(
        lexer->arena, start, (size_t)oc_clamp(lexer->past_previous - start, 0, 4 * LONGEST_QUOTE));
    for (char *at = text; *at; at++)
        *at = is_space(*at) ? ' ' : *at;
    return text;
}

void oc_lex_fail(oc_lexer *lexer, oc_token place, const char *format, ...) {
    if (lexer->has_failed)
        return;
    lexer->failed_line = oc_lex_line(lexer, place);
    lexer->failed_column = 1;
    for (const char *at = lexer->start; at < place.text.bytes; at++) {
        bool continues_character = (*at & 0xc0) == 0x80;
        lexer->failed_column = *at == '\n' ? 1 : lexer->failed_column + !continues_character;
    }
    va_list arguments;
    va_start(arguments, format);
    oc_fail(lexer->error, lexer->depth > DEEPEST ? OC_ERROR_LIMIT : OC_ERROR_MODEL, "%s",
            oc_arena_vformat(lexer->arena, format, arguments));
    va_end(arguments);
    lexer->has_failed = true;
    lexer->token = lexer->following = scan(lexer->end, lexer->end);
}

static const char *describe(oc_arena *arena, oc_token token) {
    unsigned char first = token.text.size ? (unsigned char)token.text.bytes[0] : 0;
    if (token.kind == OC_TOKEN_END)
        return "the end of the text";
    if (first == '"')
        return token.kind == OC_TOKEN_STRING ? "a string" : "a string that is never closed";
    if (first < ' ' || first > '~')
        return oc_arena_format(arena, "the byte 0x%02x", first);
    int size = token.text.size < LONGEST_QUOTE ? (int)token.text.size : LONGEST_QUOTE;
    return oc_arena_format(arena, "'%.*s'", size, token.text.bytes);
}

void oc_lex_expected(oc_lexer *lexer, const char *what) {
    oc_lex_fail(lexer, lexer->token, "expected %s but found %s", what,
                describe(lexer->arena, lexer->token));
}

void oc_lex_descend(oc_lexer *lexer) {
    if (++lexer->depth > DEEPEST)
        oc_lex_fail(lexer, lexer->token, "graphs, types or calls are nested more than %d deep",
                    DEEPEST);
}

void oc_lex_ascend(oc_lexer *lexer) {
    lexer->depth--;
}

static bool advance_if(oc_lexer *lexer, bool condition) {
    if (condition)
        oc_lex_advance(lexer);
    return condition;
}

bool oc_lex_accept(oc_lexer *lexer, char mark) {
    return advance_if(lexer, oc_token_is(lexer->token, mark));
}

bool oc_lex_accept_word(oc_lexer *lexer, const char *word) {
    return advance_if(lexer, oc_spells(lexer->token.text, word));
}

void oc_lex_expect(oc_lexer *lexer, char mark) {
    if (!oc_lex_accept(lexer, mark))
        oc_lex_expected(lexer, oc_arena_format(lexer->arena, "'%c'", mark));
}

bool oc_lex_open(oc_lexer *lexer, const char *brackets) {
    oc_lex_expect(lexer, brackets[0]);
    return !lexer->has_failed && !oc_lex_accept(lexer, brackets[1]);
}

bool oc_lex_continue(oc_lexer *lexer, const char *brackets) {
    if (oc_lex_accept(lexer, ','))
        return true;
    if (!oc_lex_accept(lexer, brackets[1]))
        oc_lex_expected(lexer, oc_arena_format(lexer->arena, "',' or '%c'", brackets[1]));
    return false;
}

/* A backslash only takes the meaning off the next byte: "\n" is the letter n. */
ProtobufCBinaryData oc_lex_bytes(oc_lexer *lexer) {
    oc_string quoted = lexer->token.text;
    ProtobufCBinaryData bytes = {0, oc_arena_alloc(lexer->arena, quoted.size + 1)};
    if (!advance_if(lexer, lexer->token.kind == OC_TOKEN_STRING)) {
        oc_lex_expected(lexer, "a string");
        return bytes;
    }
    for (size_t i = 1; i + 1 < quoted.size; i++) {
        i += quoted.bytes[i] == '\\';
        bytes.data[bytes.len++] = (uint8_t)quoted.bytes[i];
    }
    return bytes;
}

char *oc_lex_string(oc_lexer *lexer) {
    oc_token place = lexer->token;
    ProtobufCBinaryData bytes = oc_lex_bytes(lexer);
    if (memchr(bytes.data, '\0', bytes.len))
        oc_lex_fail(lexer, place, "a name holds a NUL byte");
    return (char *)bytes.data;
}

char *oc_lex_name(oc_lexer *lexer) {
    oc_token token = lexer->token;
    if (advance_if(lexer, token.kind == OC_TOKEN_WORD))
        return oc_arena_substring(lexer->arena, token.text.bytes, token.text.size);
    if (token.kind != OC_TOKEN_STRING)
        oc_lex_expected(lexer, "a name");
    return oc_lex_string(lexer);
}

char *oc_lex_dotted_name(oc_lexer *lexer, char **last) {
    oc_text path = {lexer->arena};
    char *name = oc_lex_name(lexer);
    for (; oc_lex_accept(lexer, '.'); name = oc_lex_name(lexer))
        oc_text_format(&path, "%s%s", path.size ? "." : "", name);
    if (last)
        *last = name;
    else
        oc_text_format(&path, "%s%s", path.size ? "." : "", name);
    return (char *)oc_text_string(&path);
}

oc_token_kind oc_lex_number_kind(const oc_lexer *lexer) {
    oc_token token = oc_token_is(lexer->token, '-') ? lexer->following : lexer->token;
    if (token.kind == OC_TOKEN_WORD && oc_is_number_word(token.text))
        return OC_TOKEN_REAL;
    return token.kind == OC_TOKEN_INTEGER || token.kind == OC_TOKEN_REAL ? token.kind
                                                                         : OC_TOKEN_END;
}

static const char *read_digits(oc_lexer *lexer, bool may_be_real) {
    oc_token_kind kind = oc_lex_number_kind(lexer);
    bool is_negative = oc_lex_accept(lexer, '-');
    if (kind == OC_TOKEN_END || (kind == OC_TOKEN_REAL && !may_be_real)) {
        oc_lex_expected(lexer, may_be_real ? "a number" : "an integer");
        return "0";
    }
    lexer->digits.size = 0;
    oc_text_append(&lexer->digits, "-", is_negative);
    oc_text_append(&lexer->digits, lexer->token.text.bytes, lexer->token.text.size);
    oc_lex_advance(lexer);
    return lexer->digits.bytes;
}

static void refuse_number(oc_lexer *lexer, oc_token place, const char *type) {
    oc_lex_fail(lexer, place, "%.*s is not a valid %s", LONGEST_QUOTE, lexer->digits.bytes, type);
}

int64_t oc_lex_int(oc_lexer *lexer) {
    oc_token place = lexer->token;
    int64_t number = 0;
    if (!oc_parse_int(read_digits(lexer, false), &number))
        refuse_number(lexer, place, "int64");
    return number;
}

uint64_t oc_lex_natural(oc_lexer *lexer) {
    oc_token place = lexer->token;
    const char *digits = read_digits(lexer, false);
    errno = 0;
    uint64_t number = strtoull(digits, NULL, 10);
    if (errno != 0 || digits[0] == '-')
        refuse_number(lexer, place, "uint64");
    return number;
}

double oc_lex_real(oc_lexer *lexer, bool single) {
    oc_token place = lexer->token;
    const char *digits = read_digits(lexer, true);
    char *rest = NULL;
    errno = 0;
    double number = single ? strtof(digits, &rest) : strtod(digits, &rest);
    if ((errno == ERANGE && isinf(number)) || *rest != '\0')
        refuse_number(lexer, place, single ? "float" : "double");
    return number;
}
