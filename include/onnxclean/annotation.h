/* What hardware flows note about a value: its datatype, its layout and its sparsity. Each is an
 * entry of its quantization annotation, under qonnx's key and in qonnx's spelling. */
#ifndef ONNXCLEAN_ANNOTATION_H
#define ONNXCLEAN_ANNOTATION_H

#include "onnxclean/tensor.h"

OC_BEGIN_API

typedef enum {
    OC_DATATYPE_NONE,
    OC_DATATYPE_FLOAT, /* FLOAT32 and FLOAT16, which say nothing of the numbers */
    OC_DATATYPE_UINT,  /* BINARY is that of one bit */
    OC_DATATYPE_INT,
    OC_DATATYPE_BIPOLAR,
    OC_DATATYPE_TERNARY,
    OC_DATATYPE_FIXED,
    OC_DATATYPE_MINIFLOAT,
    /* An integer, or a minifloat, times a scale that is not recorded. They have no bounds. qonnx
     * lacks the second, which is named like its minifloat and stored as FLOAT32. */
    OC_DATATYPE_SCALED_INT,
    OC_DATATYPE_SCALED_MINIFLOAT,
} oc_datatype_kind;

/* The numbers that a tensor may hold, whatever its element type. Pass it by value. Zeroed, it is
 * none. Fields that its kind does not use are 0. */
typedef struct {
    oc_datatype_kind kind;
    int32_t bits;                /* all of them, the sign's too */
    int32_t integer_bits;        /* of a fixed-point type */
    int32_t exponent_bits, bias; /* of a minifloat */
} oc_datatype;

enum { OC_DATATYPE_MOST_BITS = 1000, OC_DATATYPE_NAME_SIZE = 48 };

/* These three give none where there is no such type. `name` may be NULL. */
oc_datatype oc_datatype_from_name(const char *name);
oc_datatype oc_datatype_integer(int64_t bits, bool is_signed);
oc_datatype oc_datatype_minifloat(int64_t exponent_bits, int64_t mantissa_bits, int64_t bias);
/* The narrowest UINT or INT that holds every integer from `lowest` to `highest`, but TERNARY for
 * -1 to 1. FLOAT32 if that takes more than 64 bits. */
oc_datatype oc_datatype_spanning(double lowest, double highest);
/* Writes a name such as "INT4" or "FIXED<8,3>", "" for none, and returns `buffer`. */
const char *oc_datatype_name(oc_datatype type, char buffer[OC_DATATYPE_NAME_SIZE]);

bool oc_datatype_equal(oc_datatype a, oc_datatype b);
bool oc_datatype_is_integer(oc_datatype type);
bool oc_datatype_is_signed(oc_datatype type);
/* False, with infinite bounds, for none, FLOAT32, FLOAT16 and the scaled types. */
bool oc_datatype_bounds(oc_datatype type, double *lowest, double *highest);
/* A type without bounds allows everything. */
bool oc_datatype_allows(oc_datatype type, double number);
bool oc_datatype_allows_tensor(oc_datatype type, const oc_tensor *tensor);

/* None if it has no datatype, or one that cannot be read. Setting none removes it. */
oc_datatype oc_value_datatype(const oc_value *value);
void oc_value_set_datatype(oc_value *value, oc_datatype type);

/* A letter for each axis, such as "NCHW", in memory of the model. "" is a layout noted as unknown.
 * NULL if it has none, or one that is no list of letters. Setting NULL removes it. */
const char *oc_value_layout(const oc_value *value);
void oc_value_set_layout(oc_value *value, const char *letters);

/* The text of a Python dictionary, such as "{'dw': {'kernel_shape': [3, 3]}}", or NULL. */
const char *oc_value_sparsity(const oc_value *value);
void oc_value_set_sparsity(oc_value *value, const char *text);

/* Finds the datatype of every value without changing the model, after oc_model_infer. `types` is
 * the caller's, has room for oc_model_value_ids, and is filled by value id. None of them is none.
 * Unless `allow_scaled` is set, a node's result is FLOAT32 where it would be of a scaled type. */
void oc_model_infer_datatypes(const oc_model *model, bool allow_scaled, oc_datatype *types);

OC_END_API
#endif
