/* Which data a region is tried on, and when that is enough. */
#include "base/integer.h"
#include "verify/local/local.h"

enum { FEWEST_TRIALS = 4, MOST_AIMED_TRIALS = 48, ENOUGH_ELEMENTS = 2048, ENOUGH_WORK = 1 << 22 };
enum { MOST_SYMBOLS = 4, MOST_BOUNDS = 4, MOST_LEVELS = 6 };

/* Each sets up the nth trial of its phase, or returns false if the phase is over. */
typedef bool phase(oc_edge *edge, const oc_schedule *so_far, size_t n);

static bool choose(oc_edge *edge, oc_sizing sizing, oc_drawing drawing) {
    edge->sizing = sizing;
    edge->drawing = drawing;
    return true;
}

static bool varied(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    enum { USUAL = 9 };
    static const struct {
        oc_sizing sizing;
        oc_drawing drawing;
    } trials[] = {
        {OC_SIZES_BY_NAME, OC_DRAW_NORMAL},
        {OC_SIZES_BY_NAME, OC_DRAW_AIMED},
        {OC_SIZES_DISTINCT, OC_DRAW_WIDE},
        {OC_SIZES_MULTIPLES, OC_DRAW_WIDE},
        {OC_SIZES_ONE, OC_DRAW_AIMED},
        {OC_SIZES_ONE, OC_DRAW_NORMAL},
        {OC_SIZES_ZERO, OC_DRAW_NORMAL},
        {OC_SIZES_ZERO, OC_DRAW_NORMAL},
        {OC_SIZES_EQUAL, OC_DRAW_TAME},
        /* The rest are for a region that little has suited. */
        {OC_SIZES_MULTIPLES, OC_DRAW_TAME},
        {OC_SIZES_MULTIPLES, OC_DRAW_TAME},
        {OC_SIZES_MULTIPLES, OC_DRAW_NORMAL},
        {OC_SIZES_MULTIPLES, OC_DRAW_TAME},
        {OC_SIZES_EQUAL, OC_DRAW_AIMED},
        {OC_SIZES_ONE, OC_DRAW_TAME},
        {OC_SIZES_EQUAL, OC_DRAW_TAME},
    };
    bool is_enough = so_far->counted >= FEWEST_TRIALS && (!so_far->symbols || n >= USUAL);
    return !is_enough && n < OC_COUNT(trials) && choose(edge, trials[n].sizing, trials[n].drawing);
}

static bool at_steps(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    return n == 0 && so_far->counted && oc_find_thresholds(edge->region) &&
           choose(edge, OC_SIZES_BY_NAME, OC_DRAW_STEPS);
}

/* Each open size just past each bound, and then at it. */
static bool at_bounds(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    size_t symbols = (size_t)oc_min(so_far->symbols, MOST_SYMBOLS);
    size_t bounds = (size_t)oc_min((int64_t)edge->bounds.count, MOST_BOUNDS);
    if (n >= 2 * symbols * bounds)
        return false;
    edge->bound_symbol = (int64_t)(n % symbols);
    edge->bound = edge->bounds.items[n / symbols % bounds] + (n < symbols * bounds);
    return choose(edge, OC_SIZES_AT_BOUND, OC_DRAW_NORMAL);
}

/* A reduction or a pool sees a sign, or a zero, only if all its elements have it. */
static bool at_levels(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    static const double usual[] = {-2, 2, 0, 100, -100, 1e-7};
    static const double factors[] = {1, 2, -2};
    size_t own = n - OC_COUNT(usual);
    if (!so_far->counted ||
        (n >= OC_COUNT(usual) &&
         (int64_t)(own / 3) >= oc_min((int64_t)edge->numbers.count, MOST_LEVELS)))
        return false;
    edge->level = n < OC_COUNT(usual) ? usual[n] : edge->numbers.items[own / 3] * factors[own % 3];
    edge->spread = n >= OC_COUNT(usual) && own % 3 == 0 ? 0 : 0.1;
    return choose(edge, OC_SIZES_BY_NAME, OC_DRAW_LEVEL);
}

static bool extreme(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    return so_far->counted && edge->is_foreign && (edge->tests_floats || edge->is_arithmetic) &&
           n < (size_t)2 * FEWEST_TRIALS && choose(edge, OC_SIZES_BY_NAME, OC_DRAW_EXTREME);
}

static bool aimed(oc_edge *edge, const oc_schedule *so_far, size_t n) {
    return so_far->aimed_elements > 0 && so_far->aimed_elements < ENOUGH_ELEMENTS &&
           n < MOST_AIMED_TRIALS && choose(edge, OC_SIZES_BY_NAME, OC_DRAW_AIMED);
}

bool oc_choose_trial(oc_bench *b, oc_schedule *so_far) {
    static phase *const phases[] = {varied, at_steps, at_bounds, at_levels, extreme, aimed};
    oc_edge *edge = &b->edge;
    bool is_lenient = b->session->is_coarser || b->session->has_stated_tolerance;
    /* Other tools, and passes written for them, take it that no size is 0. */
    bool tries_empty = b->session->record && b->session->record->is_graded;
    while (so_far->phase < OC_COUNT(phases)) {
        phase *running = phases[so_far->phase];
        double budget = (double)ENOUGH_WORK *
                        (so_far->counted < 2 || (running == at_bounds && edge->is_foreign) ? 64
                         : edge->is_foreign                                                ? 8
                                                                                           : 1);
        if ((b->work > budget && running != at_steps) ||
            !running(edge, so_far, edge->turn - so_far->first_turn)) {
            so_far->phase++;
            so_far->first_turn = edge->turn;
        } else if ((edge->sizing == OC_SIZES_ZERO && !tries_empty) ||
                   (is_lenient && edge->drawing != OC_DRAW_NORMAL &&
                    edge->drawing != OC_DRAW_TAME)) {
            edge->turn++;
        } else {
            return true;
        }
    }
    return false;
}
