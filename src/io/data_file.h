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

/* Which tensors of 1 KiB or more join those that were external. Only the last moves any that are
 * needed inside. */
typedef enum { OC_MOVE_AS_LOADED, OC_MOVE_NEW_TOO, OC_MOVE_ALL, OC_MOVE_AT_ANY_COST } oc_exodus;

/* Moves tensors out of `model`, whose messages `writer` made, and makes them refer to the file.
 * While the model would still pass 2 GiB, more of them go. The file is no more readable than the
 * model's, and is on disk before that replaces another. */
bool oc_write_data_file(oc_tensor_writer *writer, const Onnx__ModelProto *model,
                        const oc_sink *model_output, oc_exodus exodus, oc_data_file *file,
                        oc_error *error);

#endif
