/* Verifies a model against two that run in turn. It goes by the names that the user is told, and
 * shares no code with the joining. */
#ifndef OC_VERIFY_CHAIN_H
#define OC_VERIFY_CHAIN_H

#include "ir/join.h"
#include "verify/verify.h"

typedef struct oc_chain {
    oc_model *first, *second;
    oc_links links;
    size_t rename_count;
    const oc_rename *renames; /* of the second's inputs and outputs */
} oc_chain;

/* As oc_confirm, with the ledger of what was done to the two before they were joined. */
oc_comparison *oc_verify_chain(const oc_verifier *verifier, const oc_chain *chain, oc_model *merged,
                               oc_ledger ledger, oc_error *error);

/* Fails unless `merged` has the inputs and outputs that the chain has. */
bool oc_chain_fits(const oc_chain *chain, const oc_model *merged, oc_error *error);

typedef bool oc_stage_runner(void *context, oc_model *model, oc_datum **inputs, oc_datum **outputs);
/* As oc_execute on `merged`, of which it reads only the names of the inputs. */
bool oc_chain_run(const oc_chain *chain, const oc_model *merged, oc_stage_runner *run,
                  void *context, oc_datum *const *inputs, oc_datum **outputs);

#endif
