/* What `check --for` shows. */
#ifndef OC_CLI_CHECK_FOR_H
#define OC_CLI_CHECK_FOR_H

#include "cli/cli.h"
#include "importers/findings.h"

typedef struct {
    const oc_profile *profile;
    oc_findings findings;
    oc_prognosis prognosis; /* only if there are findings */
} oc_diagnosis;

/* After oc_model_infer. */
oc_diagnosis oc_cli_diagnose(oc_cli *cli, const oc_profile *profile, oc_model *model);
void oc_cli_print_diagnosis(oc_cli *cli, const oc_diagnosis *diagnosis);
json_t *oc_cli_diagnosis_json(oc_cli *cli, const oc_diagnosis *diagnosis);

#endif
