/* The vocabulary that the parser and the printer share. */
#ifndef OC_IO_TEXT_SYNTAX_H
#define OC_IO_TEXT_SYNTAX_H

#include "io/text/text.h"
#include "ir/dtype.h"

/* Whether a type can start with it. */
bool oc_is_type_word(oc_string word);
/* Whether it is inf, infinity or nan, in any case. */
bool oc_is_number_word(oc_string word);
/* False if it names no element type. "undefined" names one. */
bool oc_dtype_of_word(oc_string word, oc_dtype *dtype);

static inline bool oc_spells(oc_string text, const char *word) {
    return strlen(word) == text.size && memcmp(text.bytes, word, text.size) == 0;
}

/* The type of the numbers that a tensor is written in, which is that of its typed field. Complex
 * numbers are pairs, narrow floats are bit patterns, and 2- and 4-bit types are packed bytes. */
oc_dtype oc_written_dtype(oc_dtype dtype);

#endif
