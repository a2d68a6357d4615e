/* For a program around the library: checking what its user typed, and ending without loss. */
#ifndef ONNXCLEAN_PROGRAM_H
#define ONNXCLEAN_PROGRAM_H

#include "onnxclean/pass.h"

OC_BEGIN_API

/* Reads text as a pipeline does. A truth value and the position of a choice go to `integer`. */
bool oc_option_parse(const oc_option *option, const char *text, int64_t *integer, double *real,
                     oc_error *error);
/* What it expects, and its default, for free(). */
char *oc_option_describe(const oc_option *option);
/* Ends the message with the nearest of the names, which end in NULL, and returns its distance. If
 * none is near, that is SIZE_MAX, and a few names are all listed. */
size_t oc_suggest_name(oc_error *error, const char *typed, const char *const *names);
/* The position of the main graph's input with this name. */
bool oc_model_find_input(const oc_model *model, const char *name, size_t *index, oc_error *error);

/* Fails where oc_model_save would refuse the path's ending. */
bool oc_check_name_to_save(const char *path, oc_error *error);
/* oc_model_save, which asks `confirm` once all is written, and then renames or fails with it. */
typedef bool oc_confirmation(void *context, oc_error *error);
bool oc_model_save_if(oc_model *model, const char *path, oc_confirmation *confirm, void *context,
                      oc_error *error);

/* Called in place of abort() where there is no memory for bookkeeping, that of Jansson in the whole
 * process included. It must not return. Set it before any thread starts. */
void oc_on_exhaustion(void (*handler)(void));
/* Those of this thread's unfinished saves. Safe in a signal handler. */
void oc_remove_temporary_files(void);

OC_END_API
#endif
