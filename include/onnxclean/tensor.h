/* Tensors: immutable, reference-counted and safe to share between models and threads. */
#ifndef ONNXCLEAN_TENSOR_H
#define ONNXCLEAN_TENSOR_H

#include "onnxclean/error.h"

OC_BEGIN_API

/* Element types, numbered as in ONNX. */
typedef enum {
    OC_UNDEFINED,
    OC_FLOAT,
    OC_UINT8,
    OC_INT8,
    OC_UINT16,
    OC_INT16,
    OC_INT32,
    OC_INT64,
    OC_STRING,
    OC_BOOL,
    OC_FLOAT16,
    OC_DOUBLE,
    OC_UINT32,
    OC_UINT64,
    OC_COMPLEX64,
    OC_COMPLEX128,
    OC_BFLOAT16,
    OC_FLOAT8E4M3FN,
    OC_FLOAT8E4M3FNUZ,
    OC_FLOAT8E5M2,
    OC_FLOAT8E5M2FNUZ,
    OC_UINT4,
    OC_INT4,
    OC_FLOAT4E2M1,
    OC_FLOAT8E8M0,
    OC_UINT2,
    OC_INT2,
    OC_FLOAT6E2M3,
    OC_FLOAT6E3M2,
} oc_dtype;

/* An element of a string tensor, or a string attribute. It may hold NULs. */
typedef struct {
    const char *bytes;
    size_t size;
} oc_string;

/* The name in ONNX's text syntax, such as "float16", and back (OC_UNDEFINED if there is none). */
const char *oc_dtype_name(oc_dtype dtype);
oc_dtype oc_dtype_from_name(const char *name);
/* Bytes per element in memory, where a type narrower than a byte takes a whole one. */
size_t oc_dtype_size(oc_dtype dtype);
/* Bits per element in a file. */
int oc_dtype_bits(oc_dtype dtype);
bool oc_dtype_is_float(oc_dtype dtype);
bool oc_dtype_is_integer(oc_dtype dtype);
bool oc_dtype_is_signed(oc_dtype dtype);

/* Copies row-major `elements` of the tensor's own type, or holds zeros if that is NULL. */
oc_tensor *oc_tensor_new(oc_dtype dtype, int64_t rank, const int64_t *dims, const void *elements,
                         oc_error *error);
/* Rounds `elements` to a numeric `dtype`. */
oc_tensor *oc_tensor_new_from_reals(oc_dtype dtype, int64_t rank, const int64_t *dims,
                                    const double *elements, oc_error *error);
/* The same elements as `dtype`, aligned and unpacked: the tensor itself, retained, if it is that
 * already, and else a copy. */
oc_tensor *oc_tensor_new_converted(const oc_tensor *tensor, oc_dtype dtype, oc_error *error);
/* Changes `count` elements, the `first` of the tensor's and those after it, or returns false. It is
 * called for several blocks at once, on other threads. */
typedef bool oc_block_editor(const void *context, int64_t first, int64_t count, double *elements);
/* A copy as `edit` leaves it, rounded to the tensor's own type. It fails with OC_ERROR_UNSUPPORTED
 * if `edit` refuses or the elements are no numbers. */
oc_tensor *oc_tensor_new_edited(const oc_tensor *tensor, oc_block_editor *edit, const void *context,
                                oc_error *error);
oc_tensor *oc_tensor_retain(const oc_tensor *tensor);
void oc_tensor_release(oc_tensor *tensor);

oc_dtype oc_tensor_dtype(const oc_tensor *tensor);
int64_t oc_tensor_rank(const oc_tensor *tensor);
const int64_t *oc_tensor_dims(const oc_tensor *tensor);
int64_t oc_tensor_count(const oc_tensor *tensor);
/* The bytes its elements take in a file. */
size_t oc_tensor_bytes(const oc_tensor *tensor);

/* The elements, aligned and unpacked. Mapped weights may have to be copied for that, so the first
 * call returns NULL if there is no memory for them. */
const void *oc_tensor_data(const oc_tensor *tensor);
/* One element, converted; 0 for a string or a complex number. These never copy the tensor. */
int64_t oc_tensor_int(const oc_tensor *tensor, int64_t index);
double oc_tensor_real(const oc_tensor *tensor, int64_t index);
/* Converts all elements in that way into the caller's array. */
void oc_tensor_reals(const oc_tensor *tensor, double *elements);
/* The same type, shape and bits. */
bool oc_tensor_equal(const oc_tensor *a, const oc_tensor *b);

OC_END_API
#endif
