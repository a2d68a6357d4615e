/* Saving what is made from a model, for those alone who can read that. */
#ifndef OC_IO_SAVE_H
#define OC_IO_SAVE_H

#include "io/access.h"
#include "onnxclean/datum.h"
#include "onnxclean/model.h"

/* Those who can read the files that the model was loaded from. */
oc_audience oc_model_audience(const oc_model *model);

bool oc_datum_save_for(const oc_datum *datum, const char *path, oc_audience audience,
                       oc_error *error);

#endif
