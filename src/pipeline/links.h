/* Which values of one model feed which inputs of another. */
#ifndef OC_PIPELINE_LINKS_H
#define OC_PIPELINE_LINKS_H

#include "ir/join.h"

/* Checks the links that are stated, or finds some if there are none, and adds the shared inputs. */
bool oc_complete_links(oc_arena *arena, const oc_model *first, const oc_model *second,
                       oc_links *links, oc_error *error);

#endif
