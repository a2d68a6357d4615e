/* How a file holds a tensor's elements. */
#ifndef OC_IO_STORAGE_H
#define OC_IO_STORAGE_H

#include "onnxclean/model.h"

typedef enum {
    OC_STORED_RAW,
    OC_STORED_TYPED, /* in float_data and the like */
    OC_STORED_EXTERNAL,
    OC_STORED_SPARSE,
} oc_storage;

/* As the model would save it, were there no limit on a file's size. A new tensor is raw. */
oc_storage oc_tensor_storage(const oc_model *model, const oc_tensor *tensor);

#endif
