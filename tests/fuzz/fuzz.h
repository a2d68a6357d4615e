/* What the fuzz targets share. A target aborts when the library breaks one of its promises. */
#ifndef OC_TESTS_FUZZ_H
#define OC_TESTS_FUZZ_H

#include "onnxclean/model.h"
#include "onnxclean/pipeline.h"

/* Each target defines this, and libFuzzer or replay.c calls it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void require(bool holds, const char *promise, const char *detail);
/* Passes `ok` on. A failure must have come with a status and a message. Clears the error. */
bool succeeded(bool ok, oc_error *error);

/* If the model can be written in that format, the file loads, and is written the same again. */
void check_binary_round_trip(oc_model *model);
void check_text_round_trip(oc_model *model);

/* The limits of every run: a millisecond or so. */
enum { MOST_WORK = 1 << 19, MOST_MEMORY = 1 << 20, MOST_ITERATIONS = 16 };

/* One whose folding and verification keep to small limits. */
oc_pipeline *new_pipeline(void);
/* Gives the result for the caller to free, or NULL. That of a valid model must be valid. */
oc_model *run_pipeline(oc_pipeline *pipeline, oc_model *model, oc_verify_mode mode);
/* The shipped `simplify`, read once. */
oc_pipeline *simplify_pipeline(void);

#endif
