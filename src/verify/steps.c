#include "verify/steps.h"

enum { MOST_CANDIDATES = 512 };

/* Positions are tried first. The inputs themselves serve where only one side has a scale. */
typedef enum { POSITIONS, INPUTS, READINGS } reading;

typedef struct oc_past_step {
    oc_pattern patterns[READINGS];
    bool is_quantizer, is_followed;
} past_step;

typedef struct oc_stray {
    const oc_node *node;
    int64_t count;
} stray;

/* The steps with one number of elements, in the order they were taken. */
typedef struct {
    OC_VECTOR(past_step *) steps;
    size_t next; /* after the latest to be followed */
} group;

static group *group_of(oc_steps_taken *steps, int64_t count) {
    void **slot = oc_map_slot(steps->scope->arena, &steps->by_count, &count, sizeof count);
    if (!*slot)
        *slot = OC_NEW(steps->scope->arena, group);
    return *slot;
}

static void for_tensors(const oc_grid *grid, bool retains) {
    const oc_tensor *tensors[] = {grid->x, grid->scale.tensor, grid->zero.tensor};
    for (size_t i = 0; i < OC_COUNT(tensors); i++) {
        if (retains && tensors[i])
            oc_tensor_retain(tensors[i]);
        else
            oc_tensor_release((oc_tensor *)tensors[i]);
    }
}

past_step *oc_note_step(oc_steps_taken *steps, const oc_step *step) {
    oc_arena *arena = steps->scope->arena;
    oc_grid grid = oc_grid_of(step);
    past_step *past = OC_NEW(arena, past_step);
    past->patterns[POSITIONS] = oc_pattern_of(grid, oc_node_input(step->node, 0), steps->scope);
    past->patterns[INPUTS] = past->patterns[POSITIONS];
    past->patterns[INPUTS].grid = oc_plain_grid(grid.x);
    past->is_quantizer = step->op->flags & OC_OP_QUANTIZES;
    for_tensors(&grid, true);
    group *peers = group_of(steps, grid.x->count);
    OC_PUSH(arena, peers->steps, past);
    OC_PUSH(arena, steps->past, past);
    return past;
}

/* Several quantizers may read the same numbers, and then any of them will do. */
static bool has_fitting_sibling(oc_steps_taken *steps, const oc_grid *paired, const oc_grid *grid) {
    const group *peers = group_of(steps, paired->x->count);
    for (size_t i = 0; i < peers->steps.count && i < MOST_CANDIDATES; i++) {
        past_step *peer = peers->steps.items[i];
        oc_aligner aligner = oc_aligner_for(steps->session, oc_plain_grid(paired->x));
        if (peer->is_quantizer && !oc_grid_disagreement(&peer->patterns[POSITIONS].grid, grid) &&
            oc_align(&aligner, &peer->patterns[INPUTS]))
            return true;
    }
    return false;
}

void oc_pair_steps(oc_steps_taken *steps, past_step *past, const oc_step *step) {
    past->is_followed = true;
    if (steps->altered.node)
        return;
    const oc_grid *paired = &past->patterns[POSITIONS].grid;
    oc_grid grid = oc_grid_of(step);
    const char *rule = oc_grid_disagreement(paired, &grid);
    if (rule && !has_fitting_sibling(steps, paired, &grid))
        steps->altered = (oc_altered){step->node, rule};
}

/* A Cast takes what a quantizer has rounded, and would truncate the position that was not. */
static bool may_follow(const oc_step *step, const past_step *past) {
    return !past->is_quantizer || !oc_node_is(step->node, "Cast");
}

static past_step *follow_one_of(group *peers, const oc_step *step, oc_aligner *aligner,
                                reading as) {
    size_t count = peers->steps.count;
    int64_t patience = aligner->patience;
    for (size_t i = 0; i < count && i < MOST_CANDIDATES && aligner->patience > 0; i++) {
        size_t place = (peers->next + i) % count;
        past_step *past = peers->steps.items[place];
        if (may_follow(step, past) && oc_align(aligner, &past->patterns[as])) {
            peers->next = place + 1;
            aligner->patience = patience;
            return past;
        }
    }
    return NULL;
}

/* Each run of `size` elements needs a step of its own to follow. */
static bool follow_in_runs(oc_steps_taken *steps, oc_step *step, reading as, int64_t size) {
    const oc_tensor *x = oc_datum_tensor(step->inputs[0]);
    oc_aligner aligner =
        oc_aligner_for(steps->session, as == POSITIONS ? oc_grid_of(step) : oc_plain_grid(x));
    aligner.is_adjustable = true;
    group *peers = group_of(steps, size);
    for (; aligner.first < x->count; aligner.first += size) {
        past_step *past = follow_one_of(peers, step, &aligner, as);
        if (!past)
            break;
        oc_pair_steps(steps, past, step);
    }
    bool is_followed = aligner.first >= x->count;
    if (is_followed && aligner.adjusted) {
        oc_datum_release(step->inputs[0]);
        step->inputs[0] = oc_datum_new_tensor(aligner.adjusted);
    }
    oc_tensor_release(aligner.adjusted);
    return is_followed;
}

void oc_follow_step(oc_steps_taken *steps, oc_step *step) {
    int64_t count = oc_datum_tensor(step->inputs[0])->count;
    oc_slicing slicing = steps->slicing;
    int64_t share = oc_is_sliced(slicing) ? oc_batch_share(count, slicing.slice, slicing.batch) : 0;
    for (reading as = POSITIONS; as < READINGS; as++)
        if ((share > 0 && follow_in_runs(steps, step, as, share)) ||
            follow_in_runs(steps, step, as, count))
            return;
    if (step->op->flags & OC_OP_QUANTIZES)
        OC_PUSH(steps->scope->arena, steps->strays, (stray){step->node, share > 0 ? share : count});
}

const oc_node *oc_stray_quantizer(oc_steps_taken *steps) {
    for (size_t i = 0; i < steps->strays.count && i < MOST_CANDIDATES; i++) {
        const group *peers = group_of(steps, steps->strays.items[i].count);
        for (size_t j = 0; j < peers->steps.count && j < MOST_CANDIDATES; j++)
            if (peers->steps.items[j]->is_quantizer && !peers->steps.items[j]->is_followed)
                return steps->strays.items[i].node;
    }
    return NULL;
}

void oc_release_steps(oc_steps_taken *steps) {
    for (size_t i = 0; i < steps->past.count; i++)
        for_tensors(&steps->past.items[i]->patterns[POSITIONS].grid, false);
}
