/* Has what each pass did checked, and decides what follows from a check that did not pass. */
#include "pipeline/pipeline.h"

#include "base/integer.h"

typedef struct involvement {
    const oc_rewrite *rewrite;
    struct involvement *earlier;
} involvement;

typedef struct {
    oc_audit *audit;
    oc_arena arena;
    oc_map involved; /* by the name of a value */
} inquiry;

static void index_by(inquiry *q, const oc_rewrite *rewrite, const oc_value_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        involvement entry = {rewrite, oc_map_get(&q->involved, names->items[i])};
        oc_map_put(&q->arena, &q->involved, names->items[i],
                   OC_COPY_ARRAY(&q->arena, involvement, &entry, 1));
    }
}

/* Returns whether the region had a rewrite that rounds and so can be left out. */
static bool veto_rounding(inquiry *q, const oc_objection *finding, oc_map *vetoes) {
    const char *reason = NULL;
    for (size_t i = 0; i < finding->values.count; i++) {
        for (const involvement *in = oc_map_get(&q->involved, finding->values.items[i]); in;
             in = in->earlier) {
            for (size_t j = 0; j < in->rewrite->rounded.count; j++) {
                const char *name = in->rewrite->rounded.items[j];
                reason = reason ? reason
                                : oc_arena_format(q->audit->arena, "the rewrite is not made, as %s",
                                                  finding->text);
                oc_map_put(q->audit->arena, vetoes, oc_arena_string(q->audit->arena, name), reason);
            }
        }
    }
    return reason != NULL;
}

static const char *describe(inquiry *q, const oc_objection *finding) {
    for (size_t i = 0; i < finding->values.count; i++) {
        const involvement *in = oc_map_get(&q->involved, finding->values.items[i]);
        if (in && in->rewrite->rule)
            return oc_arena_format(&q->arena, "by its rule %s, %s", in->rewrite->rule,
                                   finding->text);
    }
    return finding->text;
}

/* Later passes may round, and the last run could then not tell that from a fault of this one. */
static bool agree_whole(const oc_audit *audit, oc_model *after) {
    oc_comparison *whole = oc_confirm(audit->verifier, audit->before, after,
                                      (oc_ledger){.needs_agreement = true}, &(oc_error){0});
    bool agree = whole && whole->verdict == OC_VERIFIED;
    oc_comparison_free(whole);
    return agree;
}

/* What the user gave is meant for the original, and may not fit a model between two passes. */
static oc_comparison *compare_step(const oc_audit *audit, oc_model *after, oc_error *error) {
    oc_comparison *step = oc_verify_step(audit->verifier, audit->before, after, error);
    oc_verifier bare = *audit->verifier;
    bare.settings.items.count = bare.samples.count = 0;
    return step ? step : oc_verify_step(&bare, audit->before, after, error);
}

/* Another tool leaves no record and may have renamed everything, so a run proposes the pairs. */
static oc_ruling audit_successor(oc_audit *audit, const char *pass, oc_model *after) {
    oc_ledger *ledger = &audit->ledger;
    const oc_node *unknown = oc_find_new_unknown(audit->before, after);
    if (unknown) {
        if (!ledger->has_new_unknowns)
            ledger->obstacle = oc_arena_format(
                audit->arena,
                "%s%safter pass %s, %s is new or changed, and its operator is unknown",
                oc_or_empty(ledger->obstacle), ledger->obstacle ? "; " : "", pass,
                oc_node_describe(unknown));
        ledger->has_new_unknowns = true;
        ledger->unchecked++;
        return OC_PASS_STANDS;
    }
    oc_error error;
    oc_comparison *step = compare_step(audit, after, &error);
    if (step && step->verdict == OC_MISMATCH) {
        audit->mismatch = step;
        return OC_PASS_IS_WRONG;
    }
    for (size_t i = 0; step && i < step->false_datatypes.count; i++)
        oc_map_put(audit->arena, &audit->annotators,
                   oc_arena_string(audit->arena, step->false_datatypes.items[i]), pass);
    if (step && step->verdict == OC_VERIFIED) {
        ledger->checked++;
        ledger->has_samples |= step->ledger.has_samples;
        ledger->has_rounding |= step->ledger.has_rounding;
    } else if (ledger->unchecked++ == 0) {
        ledger->obstacle = oc_arena_format(audit->arena, "after pass %s, %s", pass,
                                           step ? step->reason : error.message);
    }
    oc_comparison_free(step);
    return OC_PASS_STANDS;
}

oc_ruling oc_audit_pass(oc_audit *audit, const char *pass, oc_model *after, const oc_record *record,
                        oc_map *vetoes) {
    if (record->successor)
        return audit_successor(audit, pass, after);
    inquiry q = {audit};
    oc_ledger ledger = audit->ledger;
    oc_objections findings =
        oc_check_pass(&q.arena, audit->verifier, audit->before, after, record, &ledger);
    for (size_t i = 0; findings.count && i < record->rewrites.count; i++) {
        index_by(&q, &record->rewrites.items[i], &record->rewrites.items[i].values);
        index_by(&q, &record->rewrites.items[i], &record->rewrites.items[i].rounded);
    }
    oc_ruling ruling = OC_PASS_STANDS;
    for (size_t i = 0; i < findings.count && ruling != OC_PASS_IS_WRONG; i++) {
        const oc_objection *finding = findings.items[i];
        /* A user's rule that makes an operator of their own could never be checked. */
        bool is_optional = finding->fit == OC_TOO_ROUGH || record->is_builtin;
        if (finding->fit != OC_WRONG && is_optional && veto_rounding(&q, finding, vetoes)) {
            ruling = OC_PASS_TO_REDO;
        } else if (finding->fit == OC_WRONG) {
            audit->mismatch = oc_comparison_of_mismatch(describe(&q, finding), finding->place);
            ruling = OC_PASS_IS_WRONG;
        } else if (ledger.unchecked++ == 0) {
            ledger.obstacle =
                oc_arena_format(audit->arena, "after pass %s, %s", pass, describe(&q, finding));
        }
    }
    if (ruling == OC_PASS_STANDS && ledger.needs_agreement && !audit->ledger.needs_agreement)
        ledger.needs_agreement = !agree_whole(audit, after);
    /* A pass that edits outside a rule has made one rewrite. */
    ledger.checked +=
        (size_t)oc_max(oc_max((int64_t)record->rewrites.count, 1) - (int64_t)findings.count, 0);
    if (ruling == OC_PASS_STANDS)
        audit->ledger = ledger;
    oc_arena_clear(&q.arena);
    return ruling;
}
