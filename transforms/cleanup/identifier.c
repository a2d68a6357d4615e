#include "identifier.h"

#include <string.h>

/* Each word has a space on either side. A word of several languages stands once. */
static const char *const keywords[] = {
    /* C */
    " _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 _Decimal32 _Decimal64 _Generic "
    "_Imaginary _Noreturn _Pragma _Static_assert _Thread_local NULL alignas alignof asm auto bool "
    "break case char const constexpr continue default do double else enum extern false float for "
    "goto if inline int long nullptr register restrict return short signed sizeof static "
    "static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned "
    "void volatile while ",
    /* C++ */
    " and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield "
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq ",
    /* Rust */
    " _ Self abstract as async await become box crate dyn final fn gen impl in let loop macro "
    "match mod move mut override priv pub ref self super trait type unsafe unsized use where "
    "yield ",
    /* Python */
    " False None True assert def del elif except finally from global import is lambda nonlocal "
    "pass raise with ",
};

static bool is_keyword(const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < OC_COUNT(keywords); i++)
        for (const char *at = strstr(keywords[i], name); at; at = strstr(at + 1, name))
            if (at[-1] == ' ' && at[size] == ' ')
                return true;
    return false;
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* As at the "M" of "MatMul", "conv2Mul" and "RMSMul". `c` is not the first character. */
static bool starts_word(const char *c) {
    return is_upper(*c) && (is_lower(c[-1]) || (c[-1] != '_' && is_lower(c[1])));
}

const char *oc_identifier_for(oc_rewriter *rewriter, const char *name, const char *kind,
                              oc_name_style style) {
    bool snake_case = style.snake_case;
    char *spelled = oc_scratch(rewriter, (snake_case ? 2 : 1) * strlen(name) + 1, 1);
    size_t size = 0;
    bool has_gap = false;
    for (const char *c = name; *c; c++) {
        if (!is_upper(*c) && !is_lower(*c) && !is_digit(*c) &&
            (*c != '_' || style.inner_underscores)) {
            has_gap = true;
            continue;
        }
        bool separates = size > 0 && (has_gap || (snake_case && starts_word(c)));
        if (separates && spelled[size - 1] != '_' && *c != '_')
            spelled[size++] = '_';
        spelled[size++] = (char)(snake_case && is_upper(*c) ? *c - 'A' + 'a' : *c);
        has_gap = false;
    }
    if (size == 0)
        return kind;
    if (is_digit(spelled[0]) || (style.inner_underscores && is_keyword(spelled)))
        return oc_scratch_format(rewriter, "%s_%s", kind, spelled);
    return is_keyword(spelled) ? oc_scratch_format(rewriter, "%s_", spelled) : spelled;
}
