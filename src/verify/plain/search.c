/* Chooses the trials: finds inputs that the original takes, and varies them while that is cheap. */
#include "base/text.h"
#include "verify/inputs/guesses.h"

#include <inttypes.h>

enum { FEWEST_REFUSALS = 8, MOST_REFUSALS = 600, MOST_TURNS = 8 };

static const size_t guessed_tensor_limit = (size_t)1 << 28;

typedef struct {
    oc_session *session;
    oc_guesses guesses;
    const oc_guess *guess; /* the first that the original took */
    oc_map tried;
    bool has_integers, has_open_rank, has_defaults;
    int64_t refusals, wasted_work;
    bool is_over; /* further refusals cannot be afforded, or cannot be mended */
} search;

static bool goes_on(const search *s) {
    return !s->is_over && !s->session->comparison->reason;
}

/* A plan that was tried before counts as refused. */
static oc_outcome attempt(search *s, const oc_trial_plan *plan) {
    oc_session *session = s->session;
    const char *key = oc_arena_format(&session->arena, "%d %d %s", (int)plan->style,
                                      plan->overrides_defaults, oc_describe_plan(session, plan));
    if (session->comparison->reason || !oc_add_name(&session->arena, &s->tried, key))
        return OC_REFUSED;
    oc_outcome outcome = oc_run_trial(session, plan);
    if (oc_agreed(outcome))
        return outcome;
    s->refusals++;
    s->wasted_work += session->last_work;
    s->is_over |= outcome == OC_CANNOT_RUN || s->refusals >= MOST_REFUSALS ||
                  (s->wasted_work > OC_WORK_BUDGET &&
                   (s->refusals >= FEWEST_REFUSALS || outcome == OC_OVER_LIMIT));
    return outcome;
}

/* Tries tamer values after a NaN, and after a refusal that the values may have caused. */
static bool attempt_styles(search *s, oc_trial_plan *plan, oc_style last_after_refusal) {
    oc_trial_plan next = *plan;
    bool found = false;
    for (; next.style < OC_STYLES; next.style++) {
        oc_outcome outcome = attempt(s, &next);
        if (outcome == OC_AGREED || (outcome == OC_PARTLY_NAN && !found))
            plan->style = next.style;
        found |= oc_agreed(outcome);
        if (outcome == OC_AGREED || !goes_on(s) ||
            (outcome >= OC_REFUSED && next.style >= last_after_refusal))
            break;
    }
    return found;
}

static bool find_sizes(search *s, oc_trial_plan *plan) {
    for (size_t i = 0; i < s->guesses.count && goes_on(s); i++) {
        const oc_guess *guess = &s->guesses.items[i];
        oc_style last = s->has_integers ? OC_ZEROS : OC_SIGNED;
        plan->sizes = oc_guess_sizes(s->session, guess, 0);
        plan->tensor_limit = guess->length ? guessed_tensor_limit : 0;
        for (size_t j = 0; j < (s->has_open_rank ? OC_COUNT(oc_guessed_ranks) : 1) && goes_on(s);
             j++) {
            plan->guessed_rank = oc_guessed_ranks[j];
            if (attempt_styles(s, plan, i == 0 && !s->has_integers ? OC_POSITIVE : last)) {
                s->guess = guess;
                return true;
            }
        }
    }
    return false;
}

/* At size 1 an axis can be broadcast or squeezed away. */
static void try_size_one(search *s, const oc_trial_plan *first) {
    oc_trial_plan plan = *first;
    plan.sizes = oc_guess_sizes(s->session, &(oc_guess){OC_ALL_EQUAL, .is_unbatched = true}, 0);
    if (oc_agreed(attempt(s, &plan)))
        return;
    oc_guess unbatched = *s->guess;
    unbatched.is_unbatched = true;
    plan.sizes = oc_guess_sizes(s->session, &unbatched, 0);
    attempt(s, &plan);
}

static bool shows_too_little(const search *s) {
    for (size_t i = 0; i < s->session->comparison->outputs.count; i++)
        if (!s->session->comparison->outputs.items[i].has_numbers)
            return !s->session->comparison->reason;
    return false;
}

/* Small sizes can leave an output empty, as when a slice starts past the end, and few numbers can
 * leave it 0. */
static void seek_numbers(search *s, const oc_trial_plan *first, bool is_cheap) {
    oc_guess larger[] = {*s->guess, {OC_ALL_EQUAL, .unit = 64}};
    larger[0].unit = 64;
    for (size_t i = 0; i < OC_COUNT(larger) && shows_too_little(s) && !s->guess->length; i++) {
        oc_trial_plan plan = *first;
        plan.sizes = oc_guess_sizes(s->session, &larger[i], 0);
        attempt(s, &plan);
    }
    for (int i = 0; is_cheap && i < MOST_TURNS && shows_too_little(s); i++)
        oc_run_trial(s->session, first);
}

/* Tries the other values of each switch. Returns whether `plan` is, or has become, one that runs.
 */
static bool turn_switches(search *s, oc_trial_plan *plan, bool runs) {
    oc_session *session = s->session;
    size_t turns = 0;
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_trial_plan turned = *plan;
        turned.turned = &session->feeds.items[i];
        for (turned.choice = 1; turned.choice < oc_choice_count(turned.turned); turned.choice++) {
            s->is_over = false;
            s->refusals = 0;
            bool ran = turns++ < MOST_TURNS &&
                       ((runs && oc_agreed(attempt(s, &turned))) || find_sizes(s, &turned));
            if (ran && !runs) {
                *plan = turned;
                return true;
            }
        }
    }
    return runs;
}

static void survey_inputs(search *s) {
    for (size_t i = 0; i < s->session->feeds.count; i++) {
        const oc_feed *feed = &s->session->feeds.items[i];
        const oc_tensor *usual = feed->input->initializer;
        const oc_type *type = oc_innermost_type(feed->type);
        if (feed->given)
            continue;
        s->has_defaults |= usual && oc_dtype_is_float(usual->dtype);
        s->has_open_rank |= !usual && type->kind == OC_KIND_TENSOR && type->rank < 0;
        s->has_integers |= !usual && !oc_dtype_is_float(type->dtype) && oc_choice_count(feed) == 1;
    }
}

/* The checks of the rewrites have varied the sizes, so one large item is enough. */
static bool needs_no_batch(const oc_session *session) {
    enum { LARGE_ITEM = 1 << 17 };
    const oc_ledger *ledger = &session->comparison->ledger;
    bool has_large_item = false;
    for (size_t i = 0; i < session->feeds.count; i++) {
        const oc_type *type = session->feeds.items[i].type;
        int64_t item = 0;
        has_large_item |= type->rank > 1 &&
                          oc_dim_is_number(oc_dim_product(type->dims + 1, type->rank - 1), &item) &&
                          item >= LARGE_ITEM;
    }
    return has_large_item && ledger->is_of_rewrites && !ledger->needs_agreement;
}

void oc_run_trials(oc_session *session) {
    search s = {session, oc_list_guesses(session)};
    survey_inputs(&s);
    s.guesses.items[0].is_unbatched = needs_no_batch(session);
    oc_trial_plan plan = {0};
    if (session->sample) {
        plan.sizes = oc_guess_sizes(session, s.guesses.items, 0);
        attempt(&s, &plan);
        return;
    }
    if (!find_sizes(&s, &plan) && !turn_switches(&s, &plan, false))
        return;
    bool is_cheap = session->last_work < OC_LITTLE_WORK;
    /* Only whole runs show where small or large numbers leave a narrower type. */
    if ((is_cheap || session->is_coarser) && !session->comparison->reason) {
        oc_trial_plan other = plan;
        other.sizes = oc_guess_sizes(session, s.guess, 1);
        other.overrides_defaults = s.has_defaults;
        if (!oc_agreed(attempt(&s, &other)) && !session->comparison->reason)
            oc_run_trial(session, &plan);
        try_size_one(&s, &plan);
        turn_switches(&s, &plan, true);
    }
    seek_numbers(&s, &plan, is_cheap);
}
