/* RegexFullMatch. The pattern is in RE2's syntax, of which PCRE2 reads a superset. PCRE2
 * backtracks where RE2 does not, so its work on each string is limited. */
#include "ops/call.h"
#include "ops/ml/families.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { BASE_STEPS = 1000000, STEPS_PER_BYTE = 100, HEAP_KIBIBYTES = 256 * 1024 };

static const char *explain(oc_call *call, int code) {
    enum { SIZE = 256 };
    PCRE2_UCHAR *message = oc_arena_alloc(call->arena, SIZE);
    pcre2_get_error_message(code, message, SIZE);
    return (const char *)message;
}

static pcre2_code *compile(oc_call *call) {
    const oc_string *given = oc_attr_strings(oc_call_attr(call, "pattern"));
    oc_string pattern = given ? *given : (oc_string){"", 0};
    uint32_t options = PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_DOLLAR_ENDONLY |
                       PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
    int code = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *regex =
        pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.size, options, &code, &offset, NULL);
    if (!regex)
        oc_call_fail(call, "the pattern is not valid at byte %zu: %s", offset, explain(call, code));
    return regex;
}

static bool match_all(oc_call *call, const pcre2_code *regex, pcre2_match_data *data,
                      pcre2_match_context *context) {
    const oc_string *texts = oc_input(call, 0)->data;
    oc_tensor *y = oc_output(call, 0);
    pcre2_set_heap_limit(context, HEAP_KIBIBYTES);
    for (int64_t i = 0; y && i < y->count; i++) {
        int64_t steps = BASE_STEPS + STEPS_PER_BYTE * (int64_t)texts[i].size;
        pcre2_set_match_limit(context, (uint32_t)oc_min(steps, UINT32_MAX));
        int result = pcre2_match(regex, (PCRE2_SPTR)oc_or_empty(texts[i].bytes), texts[i].size, 0,
                                 0, data, context);
        bool is_not_utf8 = result <= PCRE2_ERROR_UTF8_ERR1 && result >= PCRE2_ERROR_UTF8_ERR21;
        if (result < 0 && result != PCRE2_ERROR_NOMATCH && !is_not_utf8)
            return oc_fail(call->error, OC_ERROR_LIMIT,
                           "the pattern takes too much work on element %" PRId64 ": %s", i,
                           explain(call, result));
        ((uint8_t *)y->data)[i] = result >= 0;
    }
    return y;
}

static bool run_full_match(oc_call *call) {
    pcre2_code *regex = compile(call);
    if (!regex)
        return false;
    pcre2_match_data *data = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    bool ok = data && context ? match_all(call, regex, data, context)
                              : oc_fail(call->error, OC_ERROR_LIMIT, "there is no memory to match");
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    pcre2_code_free(regex);
    return ok;
}

const oc_op oc_regex_ops[] = {
    {"RegexFullMatch", oc_infer_same_shape, run_full_match},
    {0},
};
