/* Text for comparing models and tensors, and for showing them when they differ. */
#ifndef OC_TESTS_DESCRIBE_H
#define OC_TESTS_DESCRIBE_H

#include "base/arena.h"

const char *describe_tensor(oc_arena *arena, const oc_tensor *tensor);
/* Inner values are numbered as they come up, and their types and the nodes' names are left out.
 * The order of attributes and of imports does not show. */
const char *describe_model(oc_arena *arena, const oc_model *model);
/* The same with the names of all values and nodes. */
const char *describe_named_model(oc_arena *arena, const oc_model *model);

#endif
