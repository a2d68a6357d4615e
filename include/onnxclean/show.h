/* What the commands print, as lines to read or as JSON. */
#ifndef ONNXCLEAN_SHOW_H
#define ONNXCLEAN_SHOW_H

#include "onnxclean/diff.h"
#include "onnxclean/importer.h"
#include "onnxclean/ranges.h"

OC_BEGIN_API

typedef enum { OC_TONE_PLAIN, OC_TONE_BAD, OC_TONE_GOOD, OC_TONE_WARY, OC_TONE_NOTE } oc_tone;

/* `put` gets a line, or a whole JSON document, with no final newline and with all that a
 * terminal would act on escaped. A note is no part of the result, and may come beside JSON too. */
typedef struct {
    void (*put)(void *context, oc_tone tone, const char *text);
    void *context;
    bool is_json, is_quiet, is_verbose;
} oc_display;

void oc_show_line(const oc_display *display, oc_tone tone, const char *format, ...) OC_PRINTF(3, 4);

/* Verbose adds the graph, the renamed nodes, a finding's places, and each channel. */
void oc_show_model(const oc_display *display, const oc_model *model);
void oc_show_diff(const oc_display *display, const oc_diff *diff);
void oc_show_diagnosis(const oc_display *display, const oc_diagnosis *diagnosis, const char *title);
void oc_show_ranges(const oc_display *display, const oc_range_analysis *analysis);
bool oc_show_cost(const oc_display *display, const oc_model *model, bool counts_zeros,
                  oc_error *error);
/* The one with this name in full, or a list of all if that is NULL. */
bool oc_show_passes(const oc_display *display, const oc_registry *registry, const char *name,
                    oc_error *error);
bool oc_show_pipelines(const oc_display *display, const char *name, oc_error *error);

void oc_show_comparison(const oc_display *display, const oc_comparison *comparison);
/* Parts of that, never as JSON: a line for each output if there were samples, and for each layer
 * that was measured. `comparison` may be NULL. */
void oc_show_scores(const oc_display *display, const oc_comparison *comparison);
void oc_show_layers(const oc_display *display, const oc_comparison *comparison);
void oc_show_report(const oc_display *display, const oc_report *report);
/* Fails unless the path ends in ".json" or ".html", and has the runs measure what a page shows. */
bool oc_pipeline_expect_report(oc_pipeline *pipeline, const char *path, oc_error *error);
/* A page with drawings if the path ends in ".html", and else JSON. The models are those of the run.
 * A new file is no more readable than the original. */
bool oc_report_save(const oc_report *report, const oc_model *original, const oc_model *result,
                    const char *title, const char *path, oc_error *error);

typedef struct {
    const char *folder;
    const char *format; /* "npy" or "pb"; NULL for the first, where it can hold a named output */
    size_t numbered;    /* these outputs go to output_0 and so on, and the rest to value_NAME */
    const char *const *sources; /* the file that each input came from, or NULL */
} oc_output_files;

/* Saves what oc_execute gave, no more readable than the model and the sources, and lists it. */
bool oc_save_outputs(const oc_display *display, const oc_model *model, oc_datum *const *outputs,
                     oc_output_files files, oc_error *error);

OC_END_API
#endif
