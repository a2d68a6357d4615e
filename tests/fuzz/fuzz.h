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
/* Runs it. The result of a valid model must be valid, and any result must load once saved. */
oc_verdict transform(oc_pipeline *pipeline, oc_model *model, oc_verify_mode mode);
/* Reads the text to its end, so that the sanitizers see it. */
void hear_message(void *context, oc_message_kind kind, const char *text);
/* Off unless the model runs within the limits, or the verifier would search long for inputs. */
oc_verify_mode affordable_mode(oc_model *model);
/* The shipped `simplify`, read once. */
oc_pipeline *simplify_pipeline(void);

/* The caller frees these three. `graph` is in the text syntax, without a header. */
oc_model *parse_graph(int opset, const char *graph);
oc_model *small_model(void);
/* Parses the input from its first line that starts with '<', and cuts that off `size`. Gives the
 * small model if there is none to be read. */
oc_model *take_model(const uint8_t *data, size_t *size);
/* Gives `end` if it is not there. */
const char *find_mark(const char *start, const char *end, const char *mark);

/* A temporary folder, for the readers that take a path. Clearing it also ends the paths. */
const char *scratch_path(const char *name);
const char *write_scratch_file(const char *name, const void *bytes, size_t size);
void clear_scratch_folder(void);

#endif
