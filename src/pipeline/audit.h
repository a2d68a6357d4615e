/* Has what each pass did checked, and decides what follows from a check that did not pass. */
#ifndef OC_PIPELINE_AUDIT_H
#define OC_PIPELINE_AUDIT_H

#include "verify/verify.h"

/* Start with the first two fields. */
typedef struct {
    oc_arena *arena;
    const oc_verifier *verifier;
    oc_ledger ledger;
    oc_model *before; /* a copy of the model that the next pass is given, or NULL */
    oc_comparison *mismatch;
} oc_audit;

typedef enum {
    OC_PASS_STANDS,
    OC_PASS_TO_REDO, /* from `before`, with the vetoes that were added */
    OC_PASS_IS_WRONG,
} oc_ruling;

oc_ruling oc_audit_pass(oc_audit *audit, const char *pass, oc_model *after, const oc_record *record,
                        oc_map *vetoes);

#endif
