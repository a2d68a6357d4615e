/* Chooses the trials: finds inputs that the original takes, then varies them. */
#include "base/text.h"
#include "verify/exercise.h"
#include "verify/guesses.h"

#include <inttypes.h>

enum { FEWEST_REFUSALS = 8, MOST_REFUSALS = 600, MOST_NUDGED = 6, MOST_TURNS = 8 };

static const size_t guessed_tensor_limit = (size_t)1 << 28;

typedef struct {
    oc_session *session;
    oc_guesses guesses;
    const oc_guess *guess; /* the first that the original took */
    OC_VECTOR(const int64_t *) taken;
    oc_map tried;
    bool has_integers, has_open_rank, has_defaults;
    int64_t refusals, wasted_work;
    bool is_over; /* further refusals cannot be afforded, or cannot be mended */
} search;

static bool goes_on(const search *s) {
    return !s->is_over && !s->session->comparison->reason;
}

/* A plan that was tried before counts as refused. */
static oc_outcome attempt(search *s, const oc_plan *plan) {
    oc_session *session = s->session;
    const char *key = oc_arena_format(&session->arena, "%d %d %s", (int)plan->style,
                                      plan->overrides_defaults, oc_describe_plan(session, plan));
    if (session->comparison->reason || oc_map_get(&s->tried, key))
        return OC_REFUSED;
    oc_map_put(&session->arena, &s->tried, key, s);
    oc_outcome outcome = oc_run_trial(session, plan);
    if (oc_agreed(outcome)) {
        OC_PUSH(&session->arena, s->taken, plan->sizes);
        return outcome;
    }
    s->refusals++;
    s->wasted_work += session->last_work;
    s->is_over |= outcome == OC_CANNOT_RUN || s->refusals >= MOST_REFUSALS ||
                  (s->wasted_work > OC_WORK_BUDGET &&
                   (s->refusals >= FEWEST_REFUSALS || outcome == OC_OVER_LIMIT));
    return outcome;
}

/* Tries tamer values after a NaN, and after a refusal that the values may have caused. */
static bool attempt_styles(search *s, oc_plan *plan, oc_style last_after_refusal) {
    oc_plan next = *plan;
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

static bool find_sizes(search *s, oc_plan *plan) {
    static const int64_t ranks[] = {2, 1, 3, 4, 0};
    for (size_t i = 0; i < s->guesses.count && goes_on(s); i++) {
        const oc_guess *guess = &s->guesses.items[i];
        oc_style last = s->has_integers ? OC_ZEROS : OC_SIGNED;
        plan->sizes = oc_guess_sizes(s->session, guess, 0);
        plan->tensor_limit = guess->length ? guessed_tensor_limit : 0;
        for (size_t j = 0; j < (s->has_open_rank ? OC_COUNT(ranks) : 1) && goes_on(s); j++) {
            plan->guessed_rank = ranks[j];
            if (attempt_styles(s, plan, i == 0 && !s->has_integers ? OC_POSITIVE : last)) {
                s->guess = guess;
                return true;
            }
        }
    }
    return false;
}

static bool is_in_play(const oc_plan *plan, const oc_variable *variable) {
    return oc_is_free(variable) && (!variable->is_guess || variable->axis < plan->guessed_rank);
}

static bool has_varied(const search *s, size_t variable) {
    for (size_t i = 1; i < s->taken.count; i++)
        if (s->taken.items[i][variable] != s->taken.items[0][variable])
            return true;
    return false;
}

/* Whether a result could have mixed it up with another name unseen. */
static bool has_twin(const search *s, const oc_variable *variable) {
    for (size_t other = 0; variable->is_named && other < s->session->variables.count; other++) {
        bool is_twin = other != variable->index;
        for (size_t i = 0; is_twin && i < s->taken.count; i++)
            is_twin = s->taken.items[i][other] == s->taken.items[i][variable->index];
        if (is_twin)
            return true;
    }
    return false;
}

/* Tries another size for a variable, alone or with all that have the same size. */
static bool attempt_resized(search *s, oc_plan plan, size_t variable, int64_t size, bool alone) {
    size_t count = s->session->variables.count;
    const int64_t *before = plan.sizes;
    plan.sizes = OC_COPY_ARRAY(&s->session->arena, int64_t, before, count);
    for (size_t i = 0; i < count; i++)
        if (i == variable || (!alone && before[i] == before[variable]))
            plan.sizes[i] = size;
    return goes_on(s) && oc_agreed(attempt(s, &plan));
}

static bool nudge(search *s, const oc_plan *plan, size_t variable, bool alone) {
    int64_t size = plan->sizes[variable];
    int64_t nearby[] = {size + 1, size + 32, 2 * size};
    for (size_t i = 0; i < OC_COUNT(nearby); i++)
        if (attempt_resized(s, *plan, variable, nearby[i], alone))
            return true;
    return false;
}

/* A size that is baked in, or mistaken for another, shows only once that size moves. */
static void vary_sizes(search *s, const oc_plan *first) {
    oc_session *session = s->session;
    oc_plan plan = *first;
    plan.sizes = oc_guess_sizes(session, s->guess, 1);
    attempt(s, &plan);
    size_t nudged = 0;
    for (size_t i = 0; i < session->variables.count && nudged < MOST_NUDGED; i++) {
        const oc_variable *variable = session->variables.items[i];
        if (!is_in_play(first, variable) || (has_varied(s, i) && !has_twin(s, variable)))
            continue;
        nudged++;
        if (!nudge(s, first, i, true) && !has_varied(s, i))
            nudge(s, first, i, false);
    }
}

/* At size 1 an axis can be broadcast or squeezed away. */
static void try_size_one(search *s, const oc_plan *first) {
    oc_plan plan = *first;
    plan.sizes = oc_guess_sizes(s->session, &(oc_guess){OC_ALL_EQUAL, .is_unbatched = true}, 0);
    if (oc_agreed(attempt(s, &plan)))
        return;
    oc_guess unbatched = *s->guess;
    unbatched.is_unbatched = true;
    plan.sizes = oc_guess_sizes(s->session, &unbatched, 0);
    attempt(s, &plan);
}

/* Small sizes can leave an output empty, as when a slice starts past the end. */
static void try_larger_sizes(search *s, const oc_plan *first) {
    bool is_needed = false;
    for (size_t i = 0; i < s->session->comparison->outputs.count; i++)
        is_needed |= !s->session->has_numbers[i];
    if (!is_needed || s->guess->length)
        return;
    oc_guess larger = *s->guess;
    larger.unit = 64;
    oc_plan plan = *first;
    plan.sizes = oc_guess_sizes(s->session, &larger, 0);
    attempt(s, &plan);
}

/* Tries the other values of each switch. Returns whether `plan` is, or has become, one that runs.
 */
static bool turn_switches(search *s, oc_plan *plan, bool runs) {
    oc_session *session = s->session;
    size_t turns = 0;
    for (size_t i = 0; i < session->feeds.count; i++) {
        oc_plan turned = *plan;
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
            if (!ran && runs)
                oc_add_caveat(session, "not every case of input '%s' could be run",
                              turned.turned->input->label.name);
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

static void note_single_sizes(const search *s, const oc_plan *plan) {
    for (size_t i = 0; i < s->session->variables.count; i++) {
        const oc_variable *variable = s->session->variables.items[i];
        if (is_in_play(plan, variable) && !has_varied(s, i))
            oc_add_caveat(s->session, "'%s' was tried only at %" PRId64, variable->name,
                          plan->sizes[i]);
    }
}

void oc_run_trials(oc_session *session) {
    search s = {session, oc_list_guesses(session)};
    survey_inputs(&s);
    oc_plan plan = {0};
    if (!find_sizes(&s, &plan) && !turn_switches(&s, &plan, false))
        return;
    bool is_cheap = session->last_work < OC_LITTLE_WORK;
    vary_sizes(&s, &plan);
    try_size_one(&s, &plan);
    try_larger_sizes(&s, &plan);
    turn_switches(&s, &plan, true);
    if (s.has_defaults) {
        oc_plan overriding = plan;
        overriding.overrides_defaults = true;
        if (!oc_agreed(attempt(&s, &overriding)))
            oc_add_caveat(session, "inputs that have a default were tried only at that");
    }
    if (s.taken.count == 1 && is_cheap && !session->comparison->reason)
        oc_run_trial(session, &plan);
    oc_exercise_quantizers(session, plan);
    note_single_sizes(&s, &plan);
}
