#include "verify/exercise.h"

#include "base/integer.h"
#include "base/random.h"
#include "verify/agree.h"
#include "verify/grid.h"

enum { SAMPLE = 511, FEWEST_FOR_A_CENTRE = 8 };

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
