#ifndef OC_IO_SUCCESSOR_H
#define OC_IO_SUCCESSOR_H

#include "onnxclean/model.h"

/* Loads what another tool has made of `model`. It is saved as that would be: for the same readers,
 * with external data if that had any, and never over that data. */
oc_model *oc_model_load_successor(const oc_model *model, const void *bytes, size_t size,
                                  oc_error *error);

/* For a model that has taken in `other`. It is saved only for those who can read both, and never
 * over the data of either. */
bool oc_model_join_origins(oc_model *model, const oc_model *other, oc_error *error);

#endif
