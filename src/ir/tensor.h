/* The inside of a tensor. Its maker fills in the elements; from then on it is immutable. */
#ifndef OC_IR_TENSOR_H
#define OC_IR_TENSOR_H

#include "base/account.h"
#include "ir/dtype.h"

struct oc_tensor {
    oc_shared shared;
    oc_dtype dtype;
    int64_t rank, count;
    void *data;          /* aligned and unpacked; NULL if only `stored` has the elements */
    void *_Atomic cache; /* what oc_tensor_data gives in that case */
    const void *stored;  /* the elements as they lie in a file, or NULL */
    oc_shared *keeper;   /* keeps alive whatever is pointed to and not owned */
    bool owns_data;
    oc_charge charge; /* if an executor made it */
    bool is_mapped;   /* `stored` lies in a mapped data file */
    /* The message it was loaded from, with all that the IR does not model. Only io reads it. */
    const void *source;
    bool source_is_sparse;
    int64_t dims[];
};

/* Fails for a negative size, and unless the nonzero sizes have a product that can be addressed. */
bool oc_element_count(int64_t rank, const int64_t *dims, int64_t *count, oc_error *error);

/* A maker that writes every element can spare the zeroing. */
typedef enum { OC_ZEROED, OC_UNFILLED } oc_filling;

oc_tensor *oc_tensor_allocate(oc_dtype dtype, int64_t rank, const int64_t *dims, oc_filling filling,
                              oc_error *error);
/* A tensor over elements in a file's form, which `keeper` keeps alive. Its maker sets `stored`
 * with oc_tensor_attach once it has checked their size against oc_tensor_bytes. */
oc_tensor *oc_tensor_new_stored(oc_dtype dtype, int64_t rank, const int64_t *dims,
                                const oc_shared *keeper, oc_error *error);
void oc_tensor_attach(oc_tensor *tensor, const void *stored);
/* The elements of `base`, which has `data`, from `first` on and in another shape. */
oc_tensor *oc_tensor_new_view(const oc_tensor *base, int64_t first, int64_t rank,
                              const int64_t *dims, oc_error *error);
/* Copies the text that a string tensor's elements point to, so that it depends on nothing else. */
bool oc_tensor_own_strings(oc_tensor *tensor, oc_error *error);

/* Convert a run of numeric elements from or to `dtype`. */
void oc_tensor_read(const oc_tensor *tensor, int64_t first, int64_t count, oc_dtype dtype,
                    void *elements);
void oc_tensor_write(oc_tensor *tensor, int64_t first, int64_t count, oc_dtype dtype,
                     const void *elements);
/* Fills `target`, which has as many elements. */
void oc_tensor_convert_into(oc_tensor *target, const oc_tensor *source);

/* Takes mapped elements out of the resident set, so that a model can be larger than memory. They
 * can still be read afterwards. */
void oc_tensor_evict(const oc_tensor *tensor);

bool oc_tensor_same_shape(const oc_tensor *a, const oc_tensor *b);
bool oc_string_equal(oc_string a, oc_string b);
/* Of the type, the shape and the elements. The second reads only a few of those. */
uint64_t oc_tensor_hash(const oc_tensor *tensor, uint64_t seed);
uint64_t oc_tensor_sample_hash(const oc_tensor *tensor, uint64_t seed);

#endif
