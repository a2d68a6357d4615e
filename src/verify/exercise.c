#include "verify/exercise.h"

#include "base/integer.h"
#include "base/random.h"
#include "verify/agree.h"
#include "verify/grid.h"

enum { SAMPLE = 511, FEWEST_FOR_A_CENTRE = 8 };
enum { MOST_FITTINGS = 4, QUANTIZED_TRIALS = 16, SUSPECT_TRIALS = 128 };

/* Where nothing moved at all, as behind a Relu that lets nothing through. */
static const double blind_gain = 32;

/* The factor by which the positions should be spread for the ends to be reached, but not by most.
 */
static double wanted_gain(const oc_grid *grid) {
    double positions[SAMPLE];
    oc_random random = {0};
    int64_t count = grid->x->count;
    size_t taken = 0;
    for (int64_t i = 0; i < oc_min(count, SAMPLE); i++) {
        int64_t index = count > SAMPLE ? (int64_t)(oc_random_bits(&random) % (uint64_t)count) : i;
        positions[taken] = oc_grid_position(grid, index);
        taken += isfinite(positions[taken]) != 0;
    }
    double centre = taken < FEWEST_FOR_A_CENTRE ? grid->zero.only : oc_median(positions, taken);
    size_t moved = 0;
    for (size_t i = 0; i < taken; i++)
        if (positions[i] != centre)
            positions[moved++] = fabs(positions[i] - centre);
    if (!moved)
        return blind_gain;
    double reach = fmax(fabs(grid->highest - centre), fabs(grid->lowest - centre));
    double gain = reach / 2 / oc_median(positions, moved);
    /* A quantizer that takes only the sign cannot be driven too hard. */
    return grid->lowest == grid->highest ? fmax(gain, 1) : gain;
}

void oc_gauge_quantizer(oc_session *session, const oc_plan *plan, const oc_step *step) {
    if (!step->op || !(step->op->flags & OC_OP_QUANTIZES) || plan->style != OC_SIGNED)
        return;
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_hints *hints = &session->feeds.items[i].hints;
        const oc_tensor *x = hints->quantizer == step->node && step->inputs[0]
                                 ? oc_datum_tensor(step->inputs[0])
                                 : NULL;
        if (!x || !oc_dtype_is_float(x->dtype) || x->count == 0 || hints->fit.is_reached)
            continue;
        oc_grid grid = oc_grid_of(step);
        double gain = grid.is_bounded ? wanted_gain(&grid) : 1;
        bool is_reached = gain >= 0.25 && gain <= 2;
        double spread = oc_spread_for(session, plan, hints) * (is_reached ? 1 : gain);
        hints->fit = (oc_fit){fmin(fmax(spread, 1e-30), 1e30), gain, is_reached};
    }
}

static bool is_unfitted(const oc_feed *feed) {
    return feed->hints.fit.spread > 0 && !feed->hints.fit.is_reached;
}

/* Returns whether some input has yet to exercise its quantizer. */
static bool adopt_fits(oc_session *session) {
    bool is_needed = false;
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_feed *feed = &session->feeds.items[i];
        feed->hints.fitted_spread = feed->hints.fit.spread;
        is_needed |= is_unfitted(feed);
    }
    return is_needed;
}

static bool repeat(oc_session *session, const oc_plan *plan) {
    return !session->comparison->reason && oc_agreed(oc_run_trial(session, plan));
}

/* A quantizer swallows most small differences, so its model gets more trials where they are cheap,
 * and many more where its input or its rules were seen to differ. */
static void add_trials(oc_session *session, oc_plan plan) {
    plan.is_fitted = true;
    bool runs = true;
    for (int i = 0; adopt_fits(session) && runs && i < MOST_FITTINGS; i++)
        runs = repeat(session, &plan);
    for (int64_t work = session->last_work; runs; work += session->last_work) {
        size_t done = session->comparison->trials.count;
        bool is_cheap = session->is_quantized && done < QUANTIZED_TRIALS && work < OC_LITTLE_WORK;
        bool is_suspect = (session->stray || session->altered.node) && done < SUSPECT_TRIALS &&
                          work < OC_WORK_BUDGET;
        plan.is_fitted = done % 2;
        runs = (is_cheap || is_suspect) && repeat(session, &plan);
    }
}

static void note_quantizers(oc_session *session) {
    static const double hopeless_gain = 16;
    for (size_t i = 0; i < session->feeds.count; i++) {
        const oc_feed *feed = &session->feeds.items[i];
        double gain = feed->hints.fit.gain;
        if (is_unfitted(feed) && fmax(gain, 1 / gain) > hopeless_gain)
            oc_add_caveat(session, "input '%s' hardly exercised %s", feed->input->label.name,
                          oc_node_describe(feed->hints.quantizer));
    }
    if (session->stray)
        oc_add_caveat(session,
                      "%s reads other values than in the original, but no output showed it",
                      oc_node_describe(session->stray));
}

void oc_exercise_quantizers(oc_session *session, oc_plan plan) {
    add_trials(session, plan);
    note_quantizers(session);
    /* That is no mismatch, since the values that would tell may be out of any input's reach. */
    if (session->altered.node && !session->comparison->reason)
        oc_conclude(session, OC_NOT_VERIFIED,
                    "the %s of %s is not the original's, though no trial showed it in an output",
                    session->altered.rule, oc_node_describe(session->altered.node));
}
