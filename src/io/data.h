/* Between data and ONNX's messages for them: tensors, sequences, optionals and maps. */
#ifndef OC_IO_DATA_H
#define OC_IO_DATA_H

#include "io/tensors.h"
#include "ir/datum.h"
#include "onnxclean/datum.h"

/* A file does not say which message it holds, so `type` does. NULL means a tensor. */
oc_datum *oc_decode_datum(oc_tensor_reader *tensors, oc_string contents, const oc_type *type,
                          oc_error *error);
/* The message lives in the writer's arena, and borrows from the datum. */
ProtobufCMessage *oc_encode_datum(oc_tensor_writer *writer, const oc_datum *datum);

#endif
