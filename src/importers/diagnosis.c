/* Whether a model is valid as it stands, can run, and suits an importer. */
#include "importers/findings.h"
#include "ir/graph.h"

#include <stdlib.h>

oc_diagnosis *oc_diagnosis_new(oc_model *model, const oc_profile *profile, size_t count,
                               const oc_given_size *sizes) {
    oc_diagnosis *d = oc_alloc(sizeof *d);
    oc_arena *arena = &d->arena;
    oc_error error;
    bool is_sound = oc_model_validate(model, &error) && oc_model_infer(model, &error);
    for (size_t i = 0; i < model->notes.count; i++)
        OC_PUSH(arena, *(model->notes.items[i].kind == OC_DEFECT ? &d->defects : &d->notes),
                oc_arena_string(arena, model->notes.items[i].text));
    if (profile && oc_profile_is_outdated(profile))
        OC_PUSH(arena, d->notes,
                oc_arena_format(arena, "the newest %s that is known is %s", profile->name,
                                profile->described));
    if (!is_sound)
        OC_PUSH(arena, d->defects, oc_arena_string(arena, error.message));
    d->profile = is_sound ? profile : NULL;
    if (d->profile)
        d->findings = oc_find_faults(arena, profile, model);
    if (d->findings.count > 0)
        d->prognosis = oc_find_cures(arena, profile, model, &d->findings, count, sizes);
    return d;
}

void oc_diagnosis_free(oc_diagnosis *diagnosis) {
    if (diagnosis)
        oc_arena_clear(&diagnosis->arena);
    free(diagnosis);
}

bool oc_diagnosis_accepts(const oc_diagnosis *diagnosis) {
    return diagnosis->defects.count == 0 && oc_count_faults(&diagnosis->findings) == 0;
}

const char *oc_diagnosis_defect(const oc_diagnosis *diagnosis, size_t index) {
    return index < diagnosis->defects.count ? diagnosis->defects.items[index] : NULL;
}

static const oc_importer_finding *finding_at(const oc_diagnosis *diagnosis, size_t index) {
    static const oc_importer_finding none = {0};
    return index < diagnosis->findings.count ? diagnosis->findings.items[index] : &none;
}

const char *oc_diagnosis_finding(const oc_diagnosis *diagnosis, size_t index, oc_effect *effect) {
    const oc_importer_finding *found = finding_at(diagnosis, index);
    if (found->rule)
        *effect = found->rule->effect;
    return found->text;
}

const char *oc_diagnosis_cure(const oc_diagnosis *diagnosis, size_t finding, oc_cure *cure) {
    *cure = finding_at(diagnosis, finding)->cure;
    return finding_at(diagnosis, finding)->options;
}

const char *oc_diagnosis_place(const oc_diagnosis *diagnosis, size_t finding, size_t index) {
    const oc_importer_finding *found = finding_at(diagnosis, finding);
    return index < found->places.count ? found->places.items[index].name : NULL;
}
