/* How a file holds a tensor's elements. */
#ifndef OC_IO_STORAGE_H
#define OC_IO_STORAGE_H

#include "onnxclean/tensor.h"

typedef enum {
    OC_STORED_RAW,
    OC_STORED_TYPED, /* in float_data and the like */
    OC_STORED_EXTERNAL,
    OC_STORED_SPARSE,
} oc_storage;

/* As it was loaded, or else as plain storage saves it. A new tensor is raw. */
oc_storage oc_tensor_storage(const oc_tensor *tensor, bool is_plain);

#endif
