/* NumPy's format for one array. */
#ifndef OC_IO_NPY_H
#define OC_IO_NPY_H

#include "io/file.h"
#include "onnxclean/datum.h"

/* `contents` live in `store`, which the tensor keeps alive. */
oc_tensor *oc_npy_read(oc_store *store, oc_string contents, oc_error *error);
bool oc_npy_can_hold(const oc_datum *datum);
bool oc_npy_write(oc_arena *arena, const oc_tensor *tensor, oc_sink *output, oc_error *error);

#endif
