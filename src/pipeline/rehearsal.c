/* Lends a pass the trials of verification, and runs the model on them with chosen values rounded.
 */
#include "onnxclean/rehearsal.h"

#include "rewrite/rewriter.h"
#include "verify/agree.h"
#include "verify/stand_ins.h"

#include <math.h>
#include <string.h>

typedef struct {
    oc_datum **inputs, **outputs;
} sample;

struct oc_rehearsal {
    oc_rewriter *rewriter;
    const oc_graph *graph;
    oc_dtype dtype;
    oc_verifier verifier; /* a copy that owns nothing */
    oc_tolerance tolerance;
    OC_VECTOR(sample) samples; /* the latest to differ comes first, as it will likely do so again */
    oc_rounder *rounder;
    void *context;
    oc_stand_ins stand_ins;
};

/* A conversion there and back would take many times as long as the model's layers. */
static inline float nearest(float number, oc_dtype dtype) {
    const float smallest_normal = 0x1p-14F, largest = 65504; /* of float16 */
    if (isnan(number))
        return number;
    /* Floats from 0.5 to 1 lie as far apart as the subnormals of float16. */
    if (dtype == OC_FLOAT16 && fabsf(number) < smallest_normal)
        return copysignf((fabsf(number) + 0.5F) - 0.5F, number);
    uint32_t step = 1U << (oc_significant_bits[OC_FLOAT] - oc_significant_bits[dtype]), bits = 0;
    memcpy(&bits, &number, sizeof bits);
    bits = (bits + step / 2 - !(bits & step)) & ~(step - 1);
    memcpy(&number, &bits, sizeof bits);
    return dtype == OC_FLOAT16 && fabsf(number) > largest ? copysignf(INFINITY, number) : number;
}

static bool round_datum(const oc_rehearsal *r, const oc_node *node, const oc_value *value,
                        oc_datum **datum, oc_error *error) {
    const oc_tensor *tensor = value && *datum ? oc_datum_tensor(*datum) : NULL;
    if (!tensor || tensor->dtype != OC_FLOAT || !r->rounder(r->context, node, value, tensor))
        return true;
    oc_tensor *rounded = oc_tensor_new(OC_FLOAT, tensor->rank, tensor->dims, NULL, error);
    if (rounded) {
        float *numbers = rounded->data;
        oc_tensor_read(tensor, 0, tensor->count, OC_FLOAT, numbers);
        for (int64_t i = 0; i < tensor->count; i++)
            numbers[i] = nearest(numbers[i], r->dtype);
    }
    oc_datum_release(*datum);
    *datum = oc_datum_adopting(rounded);
    return *datum != NULL;
}

static bool before_node(void *context, oc_visit *visit, oc_error *error) {
    oc_rehearsal *r = context;
    for (size_t i = 0; i < visit->node->inputs.count; i++)
        if (!round_datum(r, visit->node, oc_node_input(visit->node, i), &visit->inputs[i], error))
            return false;
    return oc_stand_in(&r->stand_ins, visit, error);
}

static bool after_node(void *context, oc_visit *visit, oc_error *error) {
    for (size_t i = 0; i < visit->node->outputs.count; i++)
        if (!round_datum(context, visit->node, oc_node_output(visit->node, i), &visit->outputs[i],
                         error))
            return false;
    return true;
}

static bool run(oc_rehearsal *r, oc_datum *const *inputs, oc_datum **outputs, oc_error *error) {
    oc_arena arena = {0};
    oc_scope scope = {.arena = &arena};
    for (size_t i = 0; i < r->graph->inputs.count; i++)
        oc_scope_bind(&scope, r->graph->inputs.items[i]->label.declared, inputs[i]);
    r->stand_ins = (oc_stand_ins){r->verifier.seed, &scope};
    oc_executor *executor = oc_executor_new(r->rewriter->model);
    oc_executor_watch(executor, (oc_watcher){r, before_node, after_node});
    oc_executor_set_limits(executor, r->verifier.limits);
    bool ran = oc_execute(executor, inputs, outputs, error);
    oc_executor_free(executor);
    r->stand_ins = (oc_stand_ins){0};
    oc_arena_clear(&arena);
    return ran;
}

static void add_sample(void *context, oc_datum *const *inputs) {
    oc_rehearsal *r = context;
    oc_arena *arena = &r->rewriter->arena;
    sample s = {OC_NEW_ARRAY(arena, oc_datum *, r->graph->inputs.count),
                OC_NEW_ARRAY(arena, oc_datum *, r->graph->outputs.count)};
    if (!run(r, inputs, s.outputs, &(oc_error){0}))
        return;
    for (size_t i = 0; i < r->graph->inputs.count; i++)
        s.inputs[i] = oc_datum_retain(inputs[i]);
    OC_PUSH(arena, r->samples, s);
}

oc_rehearsal *oc_rehearsal_new(oc_rewriter *rewriter, oc_dtype dtype, double rtol, double atol,
                               oc_rounder *rounder, void *context) {
    const oc_verifier *verifier = rewriter->observer.verifier;
    oc_rehearsal *r = OC_NEW(&rewriter->arena, oc_rehearsal);
    *r = (oc_rehearsal){rewriter, oc_model_graph(rewriter->model), dtype, .rounder = rounder,
                        .context = context};
    if (!verifier)
        return r;
    r->verifier = *verifier;
    r->verifier.wants_layers = false;
    r->tolerance = oc_loosen_tolerances(&(oc_session){verifier}, dtype, (oc_tolerance){rtol, atol});

    /* A lower precision is given more trials. */
    oc_model *original = oc_model_clone(oc_rewriter_original(rewriter));
    oc_model *present = oc_model_clone(rewriter->model);
    original->cancellation = present->cancellation = rewriter->model->cancellation;
    oc_model_record_precision(present, dtype, rtol, atol);
    oc_error error;
    if (!oc_list_trials(&r->verifier, original, present, (oc_trial_sink){r, add_sample}, &error))
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
    oc_model_free(original);
    oc_model_free(present);
    return r;
}

void oc_rehearsal_free(oc_rehearsal *rehearsal) {
    for (size_t i = 0; rehearsal && i < rehearsal->samples.count; i++) {
        oc_release_data(rehearsal->samples.items[i].inputs, rehearsal->graph->inputs.count);
        oc_release_data(rehearsal->samples.items[i].outputs, rehearsal->graph->outputs.count);
    }
}

size_t oc_rehearsal_sample_count(const oc_rehearsal *rehearsal) {
    return rehearsal->samples.count;
}

bool oc_rehearsal_has_own_data(const oc_rehearsal *rehearsal) {
    const oc_givens *settings = &rehearsal->verifier.settings;
    for (size_t i = 0; i < settings->items.count; i++)
        if (settings->items.items[i].datum)
            return true;
    return rehearsal->verifier.samples.count > 0;
}

/* As in verification, labels that flip count only on the user's own data. */
static bool may_flip(const oc_rehearsal *r, const oc_datum *got, const oc_difference *d,
                     double share) {
    const oc_tensor *tensor = oc_datum_tensor(got);
    return tensor && !oc_dtype_is_float(tensor->dtype) && !d->has_other_shape &&
           (!oc_rehearsal_has_own_data(r) ||
            (double)d->scores.differing <= share * oc_most_flipped * (double)d->scores.elements);
}

static const char *difference_on(oc_rehearsal *r, const sample *s, double share) {
    size_t count = r->graph->outputs.count;
    oc_datum **outputs = oc_scratch(r->rewriter, count, sizeof(oc_datum *));
    oc_error error;
    if (!run(r, s->inputs, outputs, &error))
        return oc_scratch_format(r->rewriter, "the model fails: %s", error.message);
    oc_verifier strict = {.rtol = share * r->tolerance.rtol, .atol = share * r->tolerance.atol};
    const char *found = NULL;
    for (size_t i = 0; i < count && !found; i++) {
        oc_difference d = {0};
        if (!oc_agree(&(oc_session){&strict}, s->outputs[i], outputs[i], &d) &&
            !may_flip(r, outputs[i], &d, share))
            found = oc_scratch_format(r->rewriter, "output '%s' %s",
                                      oc_value_name(oc_graph_output(r->graph, i)), d.how.message);
    }
    oc_release_data(outputs, count);
    return found;
}

const char *oc_rehearse(oc_rehearsal *rehearsal, double share, oc_rounder *rounder, void *context) {
    rehearsal->rounder = rounder;
    rehearsal->context = context;
    sample *samples = rehearsal->samples.items;
    for (size_t i = 0; i < rehearsal->samples.count; i++) {
        sample s = samples[i];
        const char *found = difference_on(rehearsal, &s, share);
        if (found) {
            samples[i] = samples[0];
            samples[0] = s;
            return found;
        }
    }
    return NULL;
}
