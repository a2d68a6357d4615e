/* The course of a merge: one set of opsets, the join, and its verification. */
#include "onnxclean/merge.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/successor.h"
#include "ir/schema/onnxruntime.h"
#include "ops/op.h"
#include "pipeline/links.h"
#include "pipeline/report.h"
#include "verify/chain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

struct oc_merger {
    oc_arena arena;
    oc_model *originals[2], *draft;
    oc_links links;
};

static const char *const ordinals[] = {"first", "second"};

static bool check_mergeable(const oc_model *model, const char *ordinal, oc_error *error) {
    return !model->has_training_info ||
           oc_fail(error, OC_ERROR_UNSUPPORTED,
                   "the %s model holds training information; export it for inference", ordinal);
}

oc_merger *oc_merger_new(oc_model *first, oc_model *second, size_t count,
                         const char *const *outputs, const char *const *inputs, oc_error *error) {
    oc_merger *merger = oc_alloc(sizeof *merger);
    oc_arena *arena = &merger->arena;
    merger->originals[0] = first;
    merger->originals[1] = second;
    for (size_t i = 0; i < count; i++)
        OC_PUSH(arena, merger->links,
                (oc_link){oc_arena_string(arena, outputs[i]), oc_arena_string(arena, inputs[i])});
    bool ok = check_mergeable(first, ordinals[0], error) &&
              check_mergeable(second, ordinals[1], error) &&
              oc_complete_links(arena, first, second, &merger->links, error);
    if (ok) {
        merger->draft = oc_model_clone(first);
        oc_join join = {arena, merger->draft, oc_model_clone(second), merger->links};
        ok = oc_join_models(&join, error);
        oc_model_free(join.second);
    }
    if (ok)
        return merger;
    oc_merger_free(merger);
    return NULL;
}

void oc_merger_free(oc_merger *merger) {
    if (!merger)
        return;
    oc_model_free(merger->draft);
    oc_arena_clear(&merger->arena);
    free(merger);
}

const oc_model *oc_merger_draft(const oc_merger *merger) {
    return merger->draft;
}

typedef struct {
    const oc_merger *merger;
    const oc_verifier *verifier;
    oc_model *models[2]; /* copies */
    oc_report *report;
    oc_ledger ledger;
    oc_error *error;
} merging;

static void note(oc_report *report, const char *text) {
    OC_PUSH(&report->arena, report->notes, oc_arena_string(&report->arena, text));
}

static void take_over(merging *m, int side, const oc_report *upgrade) {
    oc_report *report = m->report;
    for (size_t i = 0; i < upgrade->notes.count; i++)
        note(report, upgrade->notes.items[i]);
    for (size_t i = 0; i < upgrade->passes.count; i++)
        OC_PUSH(&report->arena, report->passes,
                OC_COPY_ARRAY(&report->arena, oc_pass_record, upgrade->passes.items[i], 1));
    report->verify_seconds += upgrade->verify_seconds;
    if (oc_report_verdict(upgrade) == OC_MISMATCH) {
        report->culprit = upgrade->culprit;
        report->comparison =
            oc_comparison_of_mismatch(oc_arena_format(&report->arena, "in the %s model, %s",
                                                      ordinals[side], oc_report_reason(upgrade)),
                                      NULL);
    } else if (upgrade->comparison) {
        const oc_ledger *ledger = &upgrade->comparison->ledger;
        m->ledger.checked += ledger->checked;
        m->ledger.unchecked += ledger->unchecked;
        m->ledger.has_rounding |= ledger->has_rounding;
        if (!m->ledger.obstacle)
            m->ledger.obstacle = oc_arena_string(&report->arena, ledger->obstacle);
    }
}

/* The user's data is for the whole, so only the checks of the rewrites count here. */
static bool upgrade(merging *m, int side, int64_t opset) {
    oc_arena *arena = &m->report->arena;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_verifier *verifier = oc_pipeline_verifier(pipeline);
    if (m->verifier) {
        verifier->seed = m->verifier->seed;
        verifier->limits = m->verifier->limits;
    } else {
        oc_pipeline_set_verify_mode(pipeline, OC_VERIFY_OFF);
    }
    oc_model *result = NULL;
    const char *spec = oc_arena_format(arena, "UpgradeOpset:at_least=%" PRId64, opset);
    oc_report *report = oc_pipeline_add_pass(pipeline, spec, m->error)
                            ? oc_pipeline_run(pipeline, m->models[side], &result, m->error)
                            : NULL;
    bool ok = report || oc_fail_within(m->error, "the %s model cannot go to opset %" PRId64,
                                       ordinals[side], opset);
    if (report)
        take_over(m, side, report);
    if (result) {
        note(m->report,
             oc_arena_format(arena, "the %s model goes from opset %" PRId64 " to %" PRId64,
                             ordinals[side], oc_graph_opset(oc_model_graph(m->models[side]), ""),
                             oc_graph_opset(oc_model_graph(result), "")));
        oc_model_free(m->models[side]);
        m->models[side] = result;
    }
    oc_report_free(report);
    oc_pipeline_free(pipeline);
    return ok;
}

/* A deprecated operator can take a model past the opset that was asked for. */
static bool upgrade_the_older(merging *m) {
    for (int64_t reached = 0; !m->report->comparison;) {
        int64_t a = oc_graph_opset(oc_model_graph(m->models[0]), "");
        int64_t b = oc_graph_opset(oc_model_graph(m->models[1]), "");
        if (!a || !b || a == b || oc_max(a, b) == reached)
            break;
        reached = oc_max(a, b);
        if (!upgrade(m, a > b, reached))
            return false;
    }
    return true;
}

static int64_t opset_of(const oc_model *model, const char *domain) {
    int64_t opset = 0;
    for (size_t i = 0; !opset && i < model->roots.count; i++)
        opset = oc_graph_opset(model->roots.items[i], domain);
    return opset;
}

/* A node that would mean something else at that opset, or may; else NULL. */
static const oc_node *obstacle_to(const merging *m, const char *domain, int64_t opset) {
    for (int side = 0; side < 2; side++)
        OC_FOR_ALL_NODES(node, m->models[side])
            if (oc_same(node->domain, domain) && node->opset != opset && !oc_node_function(node) &&
                (!node->schema || node->schema != oc_schema_for_node(domain, node->op_type, opset)))
                return node;
    return NULL;
}

static bool agree_on(merging *m, const char *domain) {
    int64_t a = opset_of(m->models[0], domain), b = opset_of(m->models[1], domain);
    if (!a || !b || a == b)
        return true;
    const oc_node *obstacle = obstacle_to(m, domain, oc_max(a, b));
    int64_t opset = obstacle ? oc_min(a, b) : oc_max(a, b);
    if (obstacle_to(m, domain, opset))
        return oc_fail(m->error, OC_ERROR_UNSUPPORTED,
                       "the models import '%s' at opsets %" PRId64 " and %" PRId64
                       ", and no conversion is known for %s",
                       oc_domain_name(domain), a, b, oc_node_describe(obstacle));
    for (int side = 0; side < 2; side++) {
        oc_model *model = m->models[side];
        OC_FOR_ALL_NODES(node, model)
            if (oc_same(node->domain, domain) && node->opset != opset)
                oc_node_set_operator(node, node->op_type, opset);
        for (size_t i = 0; i < model->roots.count; i++)
            if (oc_graph_opset(model->roots.items[i], domain))
                oc_graph_set_opset(model->roots.items[i], domain, opset);
    }
    return true;
}

static bool agree_on_all_domains(merging *m) {
    const oc_model *second = m->models[1];
    for (size_t i = 0; i < second->roots.count; i++)
        for (size_t j = 0; j < second->roots.items[i]->imports.count; j++)
            if (!agree_on(m, second->roots.items[i]->imports.items[j].domain))
                return false;
    return true;
}

static bool verify(merging *m) {
    oc_report *report = m->report;
    oc_model *const *originals = m->merger->originals;
    /* The chain tells its stages apart by their models, and both may be one. */
    oc_chain chain = {originals[0], oc_model_clone(originals[1]), m->merger->links,
                      report->renames.count, report->renames.items};
    clock_t start = clock();
    report->comparison = oc_verify_chain(m->verifier, &chain, m->models[0], m->ledger, m->error);
    report->verify_seconds += (double)(clock() - start) / CLOCKS_PER_SEC;
    oc_model_free(chain.second);
    return report->comparison;
}

static bool join_and_verify(merging *m) {
    oc_report *report = m->report;
    oc_model *model = m->models[0];
    oc_join join = {&report->arena, model, m->models[1], m->merger->links};
    if (!agree_on_all_domains(m) || !oc_join_models(&join, m->error) ||
        !oc_model_join_origins(model, join.second, m->error))
        return false;
    for (size_t i = 0; i < join.second->outside_operators.count; i++)
        oc_model_add_operator(model, join.second->outside_operators.items[i]);
    for (size_t i = 0; i < join.notes.count; i++)
        note(report, join.notes.items[i]);
    for (size_t i = 0; i < join.renames.count; i++)
        OC_PUSH(&report->arena, report->renames, join.renames.items[i]);
    if (!oc_model_validate(model, m->error) || !oc_model_infer(model, m->error))
        return oc_fail_within(m->error, "the models do not fit together");
    report->after = (oc_model_size){oc_model_node_count(model), oc_model_weight_bytes(model)};
    return !m->verifier || verify(m);
}

oc_report *oc_merger_run(const oc_merger *merger, const oc_verifier *verifier, oc_model **result,
                         oc_error *error) {
    oc_report *report = oc_alloc(sizeof *report);
    merging m = {merger, verifier, .report = report, .ledger.is_of_rewrites = true, .error = error};
    for (int side = 0; side < 2; side++) {
        m.models[side] = oc_model_clone(merger->originals[side]);
        report->before.nodes += oc_model_node_count(m.models[side]);
        report->before.weight_bytes += oc_model_weight_bytes(m.models[side]);
    }
    for (size_t i = 0; i < merger->links.count; i++)
        OC_PUSH(&report->arena, report->links,
                (oc_link){oc_arena_string(&report->arena, merger->links.items[i].from),
                          oc_arena_string(&report->arena, merger->links.items[i].to)});
    bool ok = upgrade_the_older(&m) && (report->comparison || join_and_verify(&m));
    oc_model_free(m.models[1]);
    *result = ok && oc_report_verdict(report) != OC_MISMATCH ? m.models[0] : NULL;
    if (!*result)
        report->rejected = m.models[0];
    if (ok)
        return report;
    oc_report_free(report);
    return NULL;
}
