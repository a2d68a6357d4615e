/* What the program needs of saving, beyond the public API. */
#ifndef OC_IO_SAVE_H
#define OC_IO_SAVE_H

#include "io/access.h"
#include "onnxclean/datum.h"
#include "onnxclean/model.h"

/* Those who can read the files that the model was loaded from. */
oc_audience oc_model_audience(const oc_model *model);

/* A step that comes when all is written, just before the rename. If it fails, so does the save. */
typedef struct {
    bool (*run)(void *context, oc_error *error);
    void *context;
} oc_last_step;

bool oc_model_save_with(oc_model *model, const char *path, oc_last_step step, oc_error *error);
bool oc_datum_save_for(const oc_datum *datum, const char *path, oc_audience audience,
                       oc_error *error);

#endif
