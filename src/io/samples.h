/* The user's own data: one .npz file, or folders as ONNX's tests have them. */
#ifndef OC_IO_SAMPLES_H
#define OC_IO_SAMPLES_H

#include "base/arena.h"
#include "onnxclean/datum.h"

/* Data for one run, by the names of the inputs. */
typedef struct {
    OC_VECTOR(const char *) names;
    OC_VECTOR(oc_datum *) data;
} oc_sample;

typedef void oc_sample_taker(void *context, const char *label, const oc_sample *sample);

/* Lends each sample at `path` to `take`. The model tells which input a numbered file is for. */
bool oc_load_samples(const char *path, const oc_model *model, oc_sample_taker *take, void *context,
                     oc_error *error);

#endif
