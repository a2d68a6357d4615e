/* Makes models of a trial's directives. */
#ifndef OC_TESTS_MODELS_H
#define OC_TESTS_MODELS_H

#include "case_file.h"

#include "onnxclean/model.h"

/* The trial's own model, or that of a `gives` or a `compare`. An error has the line in the case's
 * file. */
oc_model *model_of(oc_arena *arena, const trial *t, directive graph, oc_error *error);
/* `text` is what follows `given`. */
bool annotate(oc_arena *arena, oc_model *model, const char *text, oc_error *error);
/* The first with this name, at any depth. */
oc_value *find_value(const oc_model *model, const char *name, oc_error *error);

#endif
