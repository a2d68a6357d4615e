/* Pipelines: passes found by name, run in order on a copy of a model, and verified. */
#ifndef ONNXCLEAN_PIPELINE_H
#define ONNXCLEAN_PIPELINE_H

#include "onnxclean/pass.h"
#include "onnxclean/verify.h"

OC_BEGIN_API

typedef struct oc_registry oc_registry;
typedef struct oc_pipeline oc_pipeline;
typedef struct oc_report oc_report;

/* A new registry holds the built-in passes. */
oc_registry *oc_registry_new(void);
void oc_registry_free(oc_registry *registry);
/* The pass is not copied, and must outlive every pipeline and report that uses it. */
bool oc_registry_add(oc_registry *registry, const oc_pass *pass, oc_error *error);
/* NULL past the last. */
const oc_pass *oc_registry_pass(const oc_registry *registry, size_t index);
const oc_pass *oc_registry_find(const oc_registry *registry, const char *name, oc_error *error);

/* The pipelines that are compiled into the library; NULL past the last. */
const char *oc_shipped_pipeline_name(size_t index);
const char *oc_shipped_pipeline_text(const char *name, oc_error *error);

/* An empty pipeline. The registry must outlive it; NULL stands for the built-in passes. */
oc_pipeline *oc_pipeline_new(const oc_registry *registry);
void oc_pipeline_free(oc_pipeline *pipeline);

/* These three append steps and check them in full. After a failure the pipeline is fit only to be
 * freed. `name` is a file, or else a shipped pipeline. Text can include only shipped ones. */
bool oc_pipeline_add_file(oc_pipeline *pipeline, const char *name, oc_error *error);
bool oc_pipeline_add_text(oc_pipeline *pipeline, const char *yaml, size_t size, oc_error *error);
/* `spec` is NAME or NAME:KEY=VALUE,KEY=VALUE. A list is KEY=A,B, or has its key again.
 * A backslash makes the next character plain. */
bool oc_pipeline_add_pass(oc_pipeline *pipeline, const char *spec, oc_error *error);
/* Appends what --for runs: the steps that make a model fit an importer or a target file, and a
 * check that fails with OC_ERROR_UNFIT or OC_ERROR_MISCOMPUTED if it does not. */
bool oc_pipeline_add_target(oc_pipeline *pipeline, const char *target, oc_error *error);
/* A dimension's name and its size, such as "8", or an input's and its shape, such as "1x3x8x8". */
typedef struct {
    const char *name, *text;
    bool is_shape;
} oc_given_size;
/* Appends SetInputShapes with these, if there are any. */
bool oc_pipeline_add_sizes(oc_pipeline *pipeline, size_t count, const oc_given_size *sizes,
                           oc_error *error);
/* That of the last file or text to have one, or "". */
const char *oc_pipeline_description(const oc_pipeline *pipeline);

/* Leaves out every step that runs this pass. */
bool oc_pipeline_skip(oc_pipeline *pipeline, const char *pass, oc_error *error);
/* Has the passes leave alone the nodes with this name or with an output of this name. */
void oc_pipeline_keep(oc_pipeline *pipeline, const char *node);
/* Ends each run after this many rewrites, for bisecting. A change of opset is not cut short. */
void oc_pipeline_stop_after(oc_pipeline *pipeline, size_t rewrites);

typedef enum { OC_VERIFY_FINAL, OC_VERIFY_EACH, OC_VERIFY_OFF } oc_verify_mode;

/* A file's `verify` settings take effect as it is added, so override them afterwards. */
void oc_pipeline_set_verify_mode(oc_pipeline *pipeline, oc_verify_mode mode);
oc_verifier *oc_pipeline_verifier(oc_pipeline *pipeline);

typedef enum {
    OC_MESSAGE_NOTE,     /* what the user should know; each comes once, and is in the report */
    OC_MESSAGE_PROGRESS, /* a pass has finished, or a comparison begins or ends */
    OC_MESSAGE_DECLINED, /* why a pass left a node alone */
} oc_message_kind;

/* The text may quote a model's names, so escape it for where it is shown. */
typedef void oc_message_handler(void *context, oc_message_kind kind, const char *text);
void oc_pipeline_on_message(oc_pipeline *pipeline, oc_message_handler *handler, void *context);
/* Saves the time that it takes to find out why rules do not apply. */
void oc_pipeline_omit_declines(oc_pipeline *pipeline);
/* Has the runs that are under way fail with OC_ERROR_CANCELLED at their next node. It may be called
 * from the handler, from another thread or from a signal handler. Later runs are not affected. */
void oc_pipeline_cancel(oc_pipeline *pipeline);

/* Several threads may run one pipeline, each on a model of its own.
 * Transforms a clone of `original`, which goes to `result`. The caller frees it and the report.
 * A mismatch is no failure: it gives a report, and sets `result` to NULL as a failure does. */
oc_report *oc_pipeline_run(const oc_pipeline *pipeline, oc_model *original, oc_model **result,
                           oc_error *error);

void oc_report_free(oc_report *report);
oc_verdict oc_report_verdict(const oc_report *report);
/* As for a comparison. After a mismatch it starts with the first pass that went wrong. */
const char *oc_report_reason(const oc_report *report);
/* The name of that pass, or NULL. */
const char *oc_report_culprit(const oc_report *report);
/* NULL if verification was off. */
const oc_comparison *oc_report_comparison(const oc_report *report);
/* Whether any pass changed the model. */
bool oc_report_changed(const oc_report *report);
/* These two return text that is safe to show, for free(): a few lines, and the whole as JSON. */
char *oc_report_summary(const oc_report *report);
char *oc_report_json(const oc_report *report);

OC_END_API
#endif
