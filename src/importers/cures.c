/* A cure is promised only once it has been tried: the importer's pipeline runs in memory, and its
 * result is checked by the same rules. */
#include "base/text.h"
#include "importers/findings.h"
#include "pipeline/pipeline.h"

#include <inttypes.h>

typedef OC_VECTOR(oc_given_size) size_list;

static const char *options_for(oc_arena *arena, const oc_profile *profile, const char *pipeline,
                               size_list sizes) {
    oc_text text = {arena};
    if (profile->is_file && pipeline == profile->pipeline)
        oc_text_format(&text, "--for %s", profile->name);
    else
        oc_text_format(&text, "-p %s", pipeline);
    for (size_t i = 0; i < sizes.count; i++)
        oc_text_format(&text, " --%s %s=%s", sizes.items[i].is_shape ? "shape" : "dim",
                       sizes.items[i].name, sizes.items[i].text);
    return text.bytes;
}

/* It frees the pipeline, and gives NULL after a failure. */
static oc_model *run_unverified(oc_pipeline *pipeline, bool is_set_up, oc_model *model,
                                oc_error *error) {
    oc_model *result = NULL;
    oc_cancellation cancellation = model->cancellation;
    oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    if (is_set_up)
        oc_report_free(oc_pipeline_run(pipeline, model, &result, error));
    model->cancellation = cancellation;
    oc_pipeline_free(pipeline);
    return result;
}

const char *oc_why_opset_stays(oc_arena *arena, const oc_profile *profile, oc_model *model) {
    oc_error error;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    bool is_set_up = oc_pipeline_add_pass_for(pipeline, "ChooseOpset", profile, &error);
    oc_model *result = run_unverified(pipeline, is_set_up, model, &error);
    const char *failure = result ? NULL : oc_arena_string(arena, error.message);
    oc_model_free(result);
    return failure;
}

bool oc_fits_after_pass(const oc_profile *profile, oc_model *model, const char *spec) {
    oc_error error;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_model *result =
        run_unverified(pipeline, oc_pipeline_add_pass(pipeline, spec, &error), model, &error);
    bool fits = result && oc_profile_distance(profile, result).faulty_places == 0;
    oc_model_free(result);
    return fits;
}

static oc_prognosis try_pipeline(oc_arena *arena, const oc_profile *profile, const char *name,
                                 oc_model *model, size_list sizes) {
    oc_error error;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    bool is_set_up = oc_pipeline_add_sizes(pipeline, sizes.count, sizes.items, &error) &&
                     oc_pipeline_add_unchecked(pipeline, name, profile, &error);
    oc_model *result = run_unverified(pipeline, is_set_up, model, &error);
    oc_prognosis prognosis = {options_for(arena, profile, name, sizes)};
    if (result && oc_model_infer(result, &error))
        prognosis.remaining = oc_find_faults(arena, profile, result);
    else
        prognosis.failure = oc_arena_string(arena, error.message);
    oc_model_free(result);
    return prognosis;
}

static size_t places_left(const oc_prognosis *prognosis, const oc_importer_finding *finding) {
    if (prognosis->failure)
        return finding->places.count;
    for (size_t i = 0; i < prognosis->remaining.count; i++) {
        const oc_importer_finding *left = prognosis->remaining.items[i];
        if (left->rule == finding->rule && oc_same(left->reason, finding->reason))
            return left->places.count;
    }
    return 0;
}

/* Takes `batch` for an open first axis, and `size` for other open ones. */
static size_list sample_sizes(oc_arena *arena, const oc_graph *graph, const char *batch,
                              const char *size) {
    size_list sizes = {0};
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        const oc_value *input = oc_graph_input(graph, i);
        oc_text shape = {arena};
        bool is_open = false;
        for (int64_t axis = 0, number = 0; axis < oc_value_rank(input); axis++) {
            bool is_fixed = oc_dim_is_number(oc_value_dim(input, axis), &number);
            is_open |= !is_fixed;
            const char *open = axis ? size : batch;
            oc_text_format(&shape, "%s%s", axis ? "x" : "",
                           is_fixed ? oc_arena_format(arena, "%" PRId64, number) : open);
        }
        if (is_open && !oc_value_initializer(input))
            OC_PUSH(arena, sizes, (oc_given_size){oc_value_name(input), shape.bytes, true});
    }
    return sizes;
}

/* The user's sizes are not known, so it takes the first of a few with which the model runs. */
static oc_prognosis try_sample_sizes(oc_arena *arena, const oc_profile *profile, const char *name,
                                     oc_model *model) {
    static const char *const samples[] = {"32", "1", "224", "512"};
    const oc_graph *graph = oc_model_graph(model);
    oc_prognosis prognosis = {options_for(arena, profile, name, (size_list){0}), "no size is open"};
    for (size_t i = 0; prognosis.failure && i < OC_COUNT(samples); i++) {
        size_list sizes = sample_sizes(arena, graph, "1", samples[i]);
        if (oc_same(options_for(arena, profile, name, sizes), prognosis.options))
            break;
        prognosis = try_pipeline(arena, profile, name, model, sizes);
    }
    prognosis.options = options_for(arena, profile, name, sample_sizes(arena, graph, "N", "N"));
    return prognosis;
}

oc_prognosis oc_prognosis_of_sizes(oc_arena *arena, const oc_profile *profile, oc_model *model) {
    return try_sample_sizes(arena, profile, profile->pipeline, model);
}

static size_t count_faulty_places(const oc_prognosis *prognosis) {
    size_t count = 0;
    for (size_t i = 0; i < prognosis->remaining.count; i++)
        if (prognosis->remaining.items[i]->rule->effect != OC_EFFECT_CAUTION)
            count += prognosis->remaining.items[i]->places.count;
    return prognosis->failure ? SIZE_MAX : count;
}

/* What one pipeline does with the sizes as they are, and with those that serve it best. */
typedef struct {
    oc_prognosis plain, best;
} trial;

static trial try_sizes(oc_arena *arena, const oc_profile *profile, const char *name,
                       oc_model *model, size_list given) {
    oc_prognosis plain = try_pipeline(arena, profile, name, model, (size_list){0});
    if (given.count > 0)
        return (trial){plain, try_pipeline(arena, profile, name, model, given)};
    oc_prognosis sized =
        count_faulty_places(&plain) > 0 ? try_sample_sizes(arena, profile, name, model) : plain;
    return (trial){plain,
                   count_faulty_places(&sized) < count_faulty_places(&plain) ? sized : plain};
}

oc_prognosis oc_find_cures(oc_arena *arena, const oc_profile *profile, oc_model *model,
                           const oc_importer_findings *findings, size_t count,
                           const oc_given_size *sizes) {
    size_list given = {(oc_given_size *)sizes, count};
    trial chosen = try_sizes(arena, profile, profile->pipeline, model, given);
    if (profile->other_pipeline && count_faulty_places(&chosen.best) > 0) {
        trial other = try_sizes(arena, profile, profile->other_pipeline, model, given);
        if (count_faulty_places(&other.best) < count_faulty_places(&chosen.best))
            chosen = other;
    }
    oc_prognosis plain = chosen.plain, best = chosen.best;
    for (size_t i = 0; i < findings->count; i++) {
        oc_importer_finding *finding = findings->items[i];
        size_t left = places_left(&best, finding);
        if (left > 0)
            finding->cure = left < finding->places.count ? OC_CURE_PARTIAL : OC_CURE_NONE;
        else
            finding->cure = places_left(&plain, finding) ? OC_CURE_FIXED_SIZES : OC_CURE_PIPELINE;
        if (finding->cure != OC_CURE_NONE)
            finding->options = finding->cure == OC_CURE_PIPELINE ? plain.options : best.options;
    }
    return best;
}
