/* Sets of numbers. */
#include "importers/condition.h"

#include "base/text.h"

#include <math.h>

static bool parse_span(oc_arena *arena, const char *text, oc_number_span *span) {
    const char *dots = strstr(text, "..");
    if (!dots)
        return oc_parse_real(text, &span->lowest) && oc_parse_real(text, &span->highest);
    const char *lowest = oc_arena_substring(arena, text, (size_t)(dots - text));
    const char *highest = dots + 2;
    return (!*lowest || oc_parse_real(lowest, &span->lowest)) &&
           (!*highest || oc_parse_real(highest, &span->highest)) && span->lowest <= span->highest;
}

bool oc_number_set_add(oc_arena *arena, oc_number_set *numbers, const char *text) {
    oc_number_span span = {-INFINITY, INFINITY};
    if (oc_same(text, "even"))
        span.kind = OC_EVEN_NUMBER;
    else if (oc_same(text, "fractional"))
        span.kind = OC_FRACTIONAL_NUMBER;
    else if (oc_same(text, "power_of_two"))
        span.kind = OC_POWER_OF_TWO;
    else if (!parse_span(arena, text, &span))
        return false;
    OC_PUSH(arena, *numbers, span);
    return true;
}

static bool span_has(oc_number_span span, double number) {
    switch (span.kind) {
    case OC_EVEN_NUMBER: return fmod(number, 2) == 0;
    case OC_FRACTIONAL_NUMBER: return number != floor(number);
    case OC_POWER_OF_TWO: return frexp(number, &(int){0}) == 0.5;
    default: return span.lowest <= number && number <= span.highest;
    }
}

bool oc_number_set_has(const oc_number_set *numbers, double number) {
    for (size_t i = 0; i < numbers->count; i++)
        if (span_has(numbers->items[i], number))
            return true;
    return false;
}
