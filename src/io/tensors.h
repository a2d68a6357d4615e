/* Between tensors and their messages: dense, sparse and external. */
#ifndef OC_IO_TENSORS_H
#define OC_IO_TENSORS_H

#include "base/map.h"
#include "io/wire.h"
#include "ir/tensor.h"

typedef OC_VECTOR(const char *) oc_paths;

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weights are used as they lie in files");

typedef struct {
    oc_store *store;        /* holds the messages, and is kept alive by each tensor */
    const char *path;       /* of the file that the messages are from, or NULL */
    oc_map data_files;      /* the contents of each that has been read, by location */
    oc_paths data_paths;    /* the same by real path */
    oc_audience audience;   /* of the file and of those */
    size_t densified_bytes; /* what the sparse tensors have grown to */
} oc_tensor_reader;

/* The message becomes the tensor's `source`. */
oc_tensor *oc_read_tensor(oc_tensor_reader *reader, Onnx__TensorProto *proto, oc_error *error);
oc_tensor *oc_read_sparse_tensor(oc_tensor_reader *reader, Onnx__SparseTensorProto *proto,
                                 oc_error *error);
/* Points raw_data to the tensor's `size` bytes in its data file. It stays marked as external. */
bool oc_read_external_data(oc_tensor_reader *reader, Onnx__TensorProto *proto, size_t size,
                           oc_error *error);

typedef struct {
    Onnx__TensorProto *proto;
    bool was_external;
    bool is_new;           /* not from any file */
    bool is_needed_inside; /* other programs fail on it in a data file */
} oc_written_tensor;

/* Messages are written with their data inside, and listed so that it can be moved out later. */
typedef struct {
    oc_arena *arena;
    OC_VECTOR(oc_written_tensor) written;
    bool is_plain;  /* whether to forget how and where the source stored the elements */
    bool needs_raw; /* or only that they were in typed fields, which cannot be moved out */
} oc_tensor_writer;

/* The messages borrow the tensor's elements. The second needs a tensor that was read as sparse. */
Onnx__TensorProto *oc_write_tensor(oc_tensor_writer *writer, const oc_tensor *tensor);
Onnx__SparseTensorProto *oc_write_sparse_tensor(oc_tensor_writer *writer, const oc_tensor *tensor);
/* Marks those that were written since there were `first`. */
void oc_keep_inside(oc_tensor_writer *writer, size_t first);

#endif
