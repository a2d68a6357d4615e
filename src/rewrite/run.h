/* Running one pass, with its options, on one model. */
#ifndef OC_REWRITE_RUN_H
#define OC_REWRITE_RUN_H

#include "base/arena.h"
#include "onnxclean/importer.h"
#include "rewrite/record.h"

/* The value of one option. A pass's settings are an array in the order of its options. */
typedef struct {
    bool is_set;     /* by the user, and not by default */
    int64_t integer; /* also a bool, or the position of a choice */
    double real;
    OC_VECTOR(const char *) items;
} oc_setting;

/* A pass with its settings. Steps of a pipeline that say the same share one. */
typedef struct {
    const oc_pass *pass;
    const oc_setting *settings;
    const oc_rule *rules;     /* the pass's, with its text rules */
    const oc_profile *target; /* that its pipeline names, or NULL */
    size_t id;
} oc_invocation;

/* Hears a pass's notes, and why its rules declined. Each function may be NULL, and so is `node`
 * outside a rule. */
typedef struct {
    void *context;
    void (*note)(void *context, const char *text);
    void (*declined)(void *context, const oc_node *node, const char *reason);
    bool (*skips)(void *context,
                  const oc_pass *pass); /* whose rules are then not borrowed either */
    const oc_model *original;
    const struct oc_verifier *verifier; /* whose data a pass may rehearse on; or NULL */
} oc_pass_observer;

/* Ends in NULL. */
extern const oc_pass *const oc_builtin_passes[];

bool oc_check_pass_options(const oc_pass *pass, const oc_setting *settings,
                           const oc_profile *target, oc_error *error);
/* The pass has changed the model exactly if model->revision has. It does not validate the result,
 * and the error does not name the pass. After a failure the model is fit only to be freed. */
bool oc_run_pass(const oc_invocation *invocation, oc_model *model, oc_pass_observer observer,
                 oc_record *record, oc_error *error);

#endif
