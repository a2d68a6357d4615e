/* A run's report as one page of HTML, which has no scripts and loads nothing. */
#ifndef OC_VIEW_PAGE_H
#define OC_VIEW_PAGE_H

#include "pipeline/report.h"

/* `result` is NULL after a mismatch. `title` names the model. */
const char *oc_report_page(oc_arena *arena, const oc_report *report, const oc_model *original,
                           const oc_model *result, const char *title);

#endif
