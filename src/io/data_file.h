/* Writes the data file beside a model. An existing file is never changed, so whenever saving stops,
 * the old model still has its old data, or the new model its new. */
#ifndef OC_IO_DATA_FILE_H
#define OC_IO_DATA_FILE_H

#include "io/tensors.h"

typedef struct {
    const char *path; /* NULL if no tensor went outside */
    bool is_created;  /* else a file with the same contents was there */
    bool is_numbered; /* since the plain name was taken */
} oc_data_file;

/* Moves tensors out of `model`, whose messages `writer` made, and makes them refer to the file.
 * Those that were external go, and large new ones if `with_new` is set. If the model would still
 * pass 2 GiB, all large ones go. */
bool oc_write_data_file(oc_tensor_writer *writer, const Onnx__ModelProto *model,
                        const char *model_path, bool with_new, oc_data_file *file, oc_error *error);

#endif
