/* A cure is promised only once it has been tried: the importer's pipeline runs in memory, and its
 * result is checked by the same rules. */
#include "base/text.h"
#include "importers/findings.h"
#include "onnxclean/model.h"
#include "onnxclean/pipeline.h"

#include <inttypes.h>

static oc_prognosis try_pipeline(oc_arena *arena, const oc_profile *profile, oc_model *model,
                                 oc_sizing sizing) {
    oc_error error;
    oc_model *result = NULL;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    const char *text = oc_shipped_pipeline_text(profile->name, &error);
    if (text && (!sizing.pass || oc_pipeline_add_pass(pipeline, sizing.pass, &error)) &&
        oc_pipeline_add_text(pipeline, text, strlen(text), &error) &&
        oc_pipeline_skip(pipeline, "CheckImporter", &error)) {
        oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
        oc_report_free(oc_pipeline_run(pipeline, model, &result, &error));
    }
    oc_prognosis prognosis = {sizing.options};
    if (result && oc_model_infer(result, &error))
        prognosis.remaining = oc_find_faults(arena, profile, result);
    else
        prognosis.failure = oc_arena_string(arena, error.message);
    oc_model_free(result);
    oc_pipeline_free(pipeline);
    return prognosis;
}

static size_t places_left(const oc_prognosis *prognosis, const oc_finding *finding) {
    if (prognosis->failure)
        return finding->places.count;
    for (size_t i = 0; i < prognosis->remaining.count; i++) {
        const oc_finding *left = prognosis->remaining.items[i];
        if (left->rule == finding->rule && oc_same(left->reason, finding->reason))
            return left->places.count;
    }
    return 0;
}

static void add_input(oc_text *pass, oc_text *options, const oc_value *input, int64_t size) {
    oc_text tried = {pass->arena}, shown = {pass->arena};
    bool is_open = false;
    for (int64_t axis = 0; axis < oc_value_rank(input); axis++) {
        int64_t number = axis == 0 ? 1 : size;
        bool is_fixed = oc_dim_is_number(oc_value_dim(input, axis), &number);
        is_open |= !is_fixed;
        const char *digits = oc_arena_format(tried.arena, "%" PRId64, number);
        oc_text_format(&tried, "%s%s", axis ? "x" : "", digits);
        oc_text_format(&shown, "%s%s", axis ? "x" : "", is_fixed ? digits : "N");
    }
    if (!is_open)
        return;
    oc_text_add(pass, pass->size ? ",shapes=" : "SetInputShapes:shapes=");
    for (const char *c = oc_value_name(input); *c; c++)
        oc_text_format(pass, "\\%c", *c);
    oc_text_format(pass, "=%s", tried.bytes);
    oc_text_format(options, "%s--shape %s=%s", options->size ? " " : "", oc_value_name(input),
                   shown.bytes);
}

/* Takes 1 for an open batch and `size` for other open sizes. The texts are "" if there are none. */
static oc_sizing sample_sizing(oc_arena *arena, const oc_graph *graph, int64_t size) {
    oc_text pass = {arena}, options = {arena};
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (!oc_value_initializer(oc_graph_input(graph, i)))
            add_input(&pass, &options, oc_graph_input(graph, i), size);
    return (oc_sizing){oc_text_string(&pass), oc_text_string(&options)};
}

/* The user's sizes are not known, so it takes the first of a few with which the model runs. */
static oc_prognosis try_sample_sizes(oc_arena *arena, const oc_profile *profile, oc_model *model) {
    static const int64_t sizes[] = {32, 1, 224, 512};
    oc_prognosis prognosis = {.failure = "no size is open"};
    const char *previous = "";
    for (size_t i = 0; prognosis.failure && i < OC_COUNT(sizes); i++) {
        oc_sizing sizing = sample_sizing(arena, oc_model_graph(model), sizes[i]);
        if (oc_same(sizing.pass, previous))
            break;
        previous = sizing.pass;
        prognosis = try_pipeline(arena, profile, model, sizing);
    }
    return prognosis;
}

static size_t count_faulty_places(const oc_prognosis *prognosis) {
    size_t count = 0;
    for (size_t i = 0; i < prognosis->remaining.count; i++)
        if (prognosis->remaining.items[i]->rule->effect != OC_EFFECT_CAUTION)
            count += prognosis->remaining.items[i]->places.count;
    return prognosis->failure ? SIZE_MAX : count;
}

oc_prognosis oc_find_cures(oc_arena *arena, const oc_profile *profile, oc_model *model,
                           const oc_findings *findings, oc_sizing sizing) {
    oc_prognosis plain = try_pipeline(arena, profile, model, (oc_sizing){0}), best = plain;
    if (sizing.pass) {
        best = try_pipeline(arena, profile, model, sizing);
    } else if (count_faulty_places(&plain) > 0) {
        oc_prognosis sized = try_sample_sizes(arena, profile, model);
        if (count_faulty_places(&sized) < count_faulty_places(&plain))
            best = sized;
    }
    for (size_t i = 0; i < findings->count; i++) {
        oc_finding *finding = findings->items[i];
        size_t left = places_left(&best, finding);
        if (left > 0)
            finding->cure = left < finding->places.count ? OC_CURE_PARTIAL : OC_CURE_NONE;
        else
            finding->cure = places_left(&plain, finding) ? OC_CURE_FIXED_SIZES : OC_CURE_PIPELINE;
    }
    return best;
}
