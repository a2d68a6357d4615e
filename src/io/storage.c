/* Reads a tensor's form from the message that it was loaded from. */
#include "io/storage.h"

#include "io/tensors.h"

oc_storage oc_tensor_storage(const oc_tensor *tensor, bool is_plain) {
    if (tensor->source_is_sparse)
        return OC_STORED_SPARSE;
    const Onnx__TensorProto *proto = is_plain ? NULL : tensor->source;
    if (proto && proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return OC_STORED_EXTERNAL;
    bool is_typed = tensor->dtype == OC_STRING || (proto && !proto->has_raw_data);
    return is_typed ? OC_STORED_TYPED : OC_STORED_RAW;
}
