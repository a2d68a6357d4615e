/* The words of the text syntax. */
#include "io/text/syntax.h"

bool oc_dtype_of_word(oc_string word, oc_dtype *dtype) {
    for (int i = 0; i < OC_DTYPE_COUNT; i++) {
        if (oc_spells(word, oc_dtype_name((oc_dtype)i))) {
            *dtype = (oc_dtype)i;
            return true;
        }
    }
    return false;
}

bool oc_is_type_word(oc_string word) {
    static const char *const containers[] = {"seq", "map", "optional", "sparse_tensor", "opaque"};
    for (size_t i = 0; i < OC_COUNT(containers); i++)
        if (oc_spells(word, containers[i]))
            return true;
    oc_dtype dtype = OC_UNDEFINED;
    return oc_dtype_of_word(word, &dtype);
}

bool oc_is_number_word(oc_string word) {
    char lowered[sizeof "infinity"] = "";
    if (word.size >= sizeof lowered)
        return false;
    for (size_t i = 0; i < word.size; i++)
        lowered[i] = (char)(word.bytes[i] | ('a' - 'A'));
    return oc_same(lowered, "inf") || oc_same(lowered, "infinity") || oc_same(lowered, "nan");
}

oc_dtype oc_written_dtype(oc_dtype dtype) {
    switch (dtype) {
    case OC_COMPLEX64: return OC_FLOAT;
    case OC_COMPLEX128: return OC_DOUBLE;
    case OC_FLOAT16:
    case OC_BFLOAT16: return OC_UINT16;
    case OC_INT8: return OC_INT8;
    default: return oc_dtype_size(dtype) == 1 ? OC_UINT8 : dtype;
    }
}
