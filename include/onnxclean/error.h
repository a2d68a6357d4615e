/* Errors are values. A function that can fail returns false or NULL and fills in an oc_error. */
#ifndef ONNXCLEAN_ERROR_H
#define ONNXCLEAN_ERROR_H

#include "onnxclean/api.h"

OC_BEGIN_API

typedef enum {
    OC_OK,
    OC_ERROR_USAGE,       /* a bad argument, option or pipeline */
    OC_ERROR_FILE,        /* a file cannot be read or written */
    OC_ERROR_MODEL,       /* the model is invalid, or refuses the data it was given */
    OC_ERROR_UNSUPPORTED, /* valid ONNX that the library cannot handle */
    OC_ERROR_LIMIT,       /* past a limit on size, depth or work */
    OC_ERROR_CANCELLED,   /* by oc_pipeline_cancel */
    OC_ERROR_MISCOMPUTED, /* an importer would take the model, and compute wrong values */
    OC_ERROR_UNFIT,       /* the model cannot be made to fit a target */
} oc_status;

/* The message is one line. It may quote a model's names, so escape it for where it is shown. */
typedef struct {
    oc_status status;
    char message[1024];
} oc_error;

/* Both return false, so that `return oc_fail(...)` ends a failing function. */
bool oc_fail(oc_error *error, oc_status status, const char *format, ...) OC_PRINTF(3, 4);
/* Puts "CONTEXT: " before the message. */
bool oc_fail_within(oc_error *error, const char *format, ...) OC_PRINTF(2, 3);

OC_END_API
#endif
