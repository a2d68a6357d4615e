/* The inside of a pipeline: a tree of steps whose names and options have all been checked. */
#ifndef OC_PIPELINE_PIPELINE_H
#define OC_PIPELINE_PIPELINE_H

#include "base/text.h"
#include "onnxclean/pipeline.h"
#include "onnxclean/plugin.h"
#include "pipeline/options.h"
#include "verify/verify.h"

typedef OC_VECTOR(struct oc_pipeline_step *) oc_pipeline_steps;

/* What a step can be besides a pass. */
typedef enum {
    OC_REPEAT,
    OC_SETTLE,
    OC_TRY,
    OC_INCLUDE,
    OC_RULES,
    OC_STEP_WORD_COUNT
} oc_step_word;
static const char *const oc_step_words[] = {"repeat", "settle", "try", "include", "rules"};

typedef struct oc_pipeline_step {
    size_t id;
    const oc_invocation *invocation; /* NULL for a step with a body, which has these: */
    oc_pipeline_steps body;
    oc_step_word word;
    const oc_profile *target;
    const char *place; /* the file and line */
} oc_pipeline_step;

struct oc_pipeline {
    oc_arena arena;
    const oc_registry *registry;
    oc_registry *own_registry;
    const char *description;
    oc_pipeline_steps steps;
    size_t step_count; /* at every depth */
    OC_VECTOR(const oc_invocation *) invocations;
    OC_VECTOR(oc_profile *) targets;
    OC_VECTOR(const oc_pass *) skipped;
    OC_VECTOR(const char *) kept;
    size_t most_rewrites;
    oc_verify_mode verify_mode;
    oc_verifier *verifier;
    oc_message_handler *handler;
    void *handler_context;
    bool omits_declines;
    _Atomic size_t cancellations;
};

struct oc_registry {
    oc_arena arena;
    OC_VECTOR(const oc_pass *) passes;
    OC_VECTOR(const oc_operator *) operators;
};

/* `what` is the subject of the message. */
bool oc_check_abi(int abi, const char *what, oc_error *error);

/* The text of a pipeline. */
typedef struct {
    const char *label;    /* for messages */
    const char *identity; /* the same however the pipeline was reached */
    const char *folder;   /* "" or ending in a slash; NULL for a shipped pipeline */
    const char *bytes;
    size_t size;
} oc_source;

/* The whole of a file, or a little more than YAML may have. `what` is for the message. */
bool oc_source_read(oc_arena *arena, const char *what, const char *path, oc_source *source,
                    oc_error *error);
/* Looks for the file in `folder` unless that is NULL, and then among the shipped pipelines. */
bool oc_source_find(oc_arena *arena, const char *folder, const char *name, oc_source *source,
                    oc_error *error);

/* Fails with the nearest of the passes and of the names that the suggestion has seen already. */
bool oc_refuse_pass_name(const oc_registry *registry, oc_suggestion *suggestion, oc_error *error);

oc_pipeline_step *oc_pipeline_new_step(oc_pipeline *pipeline, oc_pipeline_steps *steps);
void oc_pipeline_append_new(oc_pipeline *pipeline, oc_pipeline_steps *steps,
                            oc_invocation invocation);
/* Completes the settings with their defaults, has the pass check them, and appends the step. */
bool oc_pipeline_append(oc_pipeline *pipeline, oc_pipeline_steps *steps, const oc_pass *pass,
                        oc_setting *settings, const oc_profile *target, oc_error *error);
/* For both, the target must outlive the pipeline. The second appends a shipped pipeline, less its
 * CheckImporter. */
bool oc_pipeline_add_pass_for(oc_pipeline *pipeline, const char *spec, const oc_profile *target,
                              oc_error *error);
bool oc_pipeline_add_unchecked(oc_pipeline *pipeline, const char *name, const oc_profile *target,
                               oc_error *error);
/* The pass that a --pass spec names, with the settings that it gives. */
const oc_pass *oc_read_pass_spec(oc_arena *arena, const oc_registry *registry, const char *spec,
                                 oc_setting **settings, oc_error *error);

/* What the checks of the passes have come to. Start with the first two fields. */
typedef struct {
    oc_arena *arena;
    const oc_verifier *verifier;
    oc_ledger ledger;
    oc_model *before; /* a copy of the model that the next pass is given, or NULL */
    oc_comparison *mismatch;
    oc_map annotators; /* the pass of another tool that last brought in each false datatype */
} oc_audit;

typedef enum {
    OC_PASS_STANDS,
    OC_PASS_TO_REDO, /* from `before`, with the vetoes that were added */
    OC_PASS_IS_WRONG,
} oc_ruling;

oc_ruling oc_audit_pass(oc_audit *audit, const char *pass, oc_model *after, const oc_record *record,
                        oc_map *vetoes);

/* How each oc_verify_mode is spelled. It ends in NULL. */
extern const char *const oc_verify_modes[];

#endif
