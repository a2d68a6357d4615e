/* Sets of numbers as profiles spell them: 3, 1..4, 2.., ..-1, even, fractional, power_of_two. */
#ifndef OC_IMPORTERS_NUMBERS_H
#define OC_IMPORTERS_NUMBERS_H

#include "base/arena.h"

typedef struct {
    double lowest, highest;
    enum { OC_ANY_NUMBER, OC_EVEN_NUMBER, OC_FRACTIONAL_NUMBER, OC_POWER_OF_TWO } kind;
} oc_number_span;

typedef OC_VECTOR(oc_number_span) oc_number_set;

/* False if the text is none of those. */
bool oc_number_set_add(oc_arena *arena, oc_number_set *numbers, const char *text);
bool oc_number_set_has(const oc_number_set *numbers, double number);

#endif
