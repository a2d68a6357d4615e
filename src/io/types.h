/* Between types and their messages. */
#ifndef OC_IO_TYPES_H
#define OC_IO_TYPES_H

#include "io/wire.h"
#include "ir/graph.h"

/* A negative size is read as unknown, and counted in `negative_sizes`. */
const oc_type *oc_read_type(oc_model *model, const Onnx__TypeProto *proto, size_t *negative_sizes);
/* Denotations and all else that types do not model come from `source`, which may be NULL. */
Onnx__TypeProto *oc_write_type(oc_arena *arena, const oc_type *type, const Onnx__TypeProto *source);

#endif
