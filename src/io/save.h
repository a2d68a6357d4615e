/* The form in which things are saved, and for whom: those alone who can read their model. */
#ifndef OC_IO_SAVE_H
#define OC_IO_SAVE_H

#include "io/access.h"
#include "onnxclean/datum.h"
#include "onnxclean/model.h"

/* How a file holds a tensor's elements. */
typedef enum {
    OC_STORED_RAW,
    OC_STORED_TYPED, /* in float_data and the like */
    OC_STORED_EXTERNAL,
    OC_STORED_SPARSE,
} oc_storage;

/* As it was loaded, or else as plain storage saves it. A new tensor is raw. */
oc_storage oc_tensor_storage(const oc_tensor *tensor, bool is_plain);

/* Those who can read the files that the model was loaded from. */
oc_audience oc_model_audience(const oc_model *model);

bool oc_datum_save_for(const oc_datum *datum, const char *path, oc_audience audience,
                       oc_error *error);

/* As a saved file would have it. */
const char *oc_saved_producer_name(const oc_model *model);

#endif
