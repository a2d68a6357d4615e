/* JSON that stays valid whatever bytes a model's names hold. */
#ifndef OC_BASE_JSON_H
#define OC_BASE_JSON_H

#include <jansson.h>

/* Text that is not UTF-8 is escaped. NULL becomes null. */
json_t *oc_json_text(const char *text);
json_t *oc_json_texts(const char *const *texts, size_t count);
/* Null where it is not finite, as JSON has no infinity. */
json_t *oc_json_real(double number);
/* Takes over the reference, and returns plain ASCII for free(). Reals read back exactly. */
char *oc_json_finish(json_t *json);

#endif
