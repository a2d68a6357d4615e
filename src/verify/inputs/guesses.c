#include "verify/inputs/guesses.h"

enum { MOST_GROUPS = 8, MOST_LENGTHS = 24, MOST_SINGLED_OUT = 4, LONGEST = 1 << 16 };

typedef OC_VECTOR(int64_t) lengths;

static void add_length(oc_arena *arena, lengths *list, int64_t length) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == length)
            return;
    if (length > 1 && length <= LONGEST && list->count < MOST_LENGTHS)
        OC_PUSH(arena, *list, length);
}

/* Usual sides of images and frames of sound, then the sizes of the model's own weights. */
static lengths list_lengths(oc_session *session) {
    static const int64_t usual[] = {224, 256, 512, 576, 1024, 4096, 16000};
    lengths list = {0};
    for (size_t i = 0; i < OC_COUNT(usual); i++)
        add_length(&session->arena, &list, usual[i]);
    OC_FOR_ALL_NODES(node, session->original) {
        for (size_t i = 0; i < node->inputs.count && list.count < MOST_LENGTHS; i++) {
            const oc_value *input = oc_node_input(node, i);
            const oc_tensor *weight = input ? oc_value_constant(input) : NULL;
            for (int64_t axis = 0; weight && axis < weight->rank; axis++)
                add_length(&session->arena, &list, weight->dims[axis]);
        }
    }
    return list;
}

static void add_lengths(oc_session *session, oc_guesses *list, const lengths *sizes,
                        bool is_unbatched) {
    oc_arena *arena = &session->arena;
    for (size_t i = 0; i < sizes->count; i++) {
        oc_guess guess = {OC_BATCH_AND_REST, is_unbatched, .length = sizes->items[i]};
        OC_PUSH(arena, *list, guess);
        size_t singled_out = 0;
        for (size_t j = 0; j < session->variables.count && singled_out < MOST_SINGLED_OUT; j++) {
            guess.only = session->variables.items[j];
            if (oc_is_free(guess.only) && (guess.only->axis > 0 || session->variables.count == 1)) {
                OC_PUSH(arena, *list, guess);
                singled_out++;
            }
        }
    }
}

oc_guesses oc_list_guesses(oc_session *session) {
    static const oc_guess small[] = {
        {OC_ALL_DISTINCT},
        {OC_UNNAMED_BY_AXIS},
        {OC_BATCH_AND_REST},
        {OC_ALL_EQUAL},
        {OC_UNNAMED_BY_AXIS, .unit = 32},
        {OC_UNNAMED_BY_AXIS, .is_unbatched = true},
        {OC_BATCH_AND_REST, .is_unbatched = true},
        {OC_UNNAMED_BY_AXIS, .is_unbatched = true, .unit = 32},
        {OC_BATCH_AND_REST, .unit = 64},
        {OC_BATCH_AND_REST, .is_unbatched = true, .unit = 64},
        {OC_ALL_EQUAL, .is_unbatched = true},
        {OC_ALL_EQUAL, .unit = 24},
    };
    oc_guesses list = {0};
    for (size_t i = 0; i < OC_COUNT(small); i++)
        OC_PUSH(&session->arena, list, small[i]);
    lengths sizes = list_lengths(session);
    add_lengths(session, &list, &sizes, false);
    add_lengths(session, &list, &sizes, true);
    return list;
}

static int64_t size_in_group(const oc_guess *guess, bool is_leading, int64_t group, int64_t round) {
    if (guess->is_unbatched && (is_leading || guess->grouping == OC_ALL_EQUAL))
        return 1;
    if (!is_leading && guess->length)
        return guess->length;
    if (guess->unit && (!is_leading || guess->grouping == OC_ALL_EQUAL))
        return guess->unit * (1 + group + round);
    /* Odd in one round and even in the other, and no two groups ever share a size. */
    return 2 + 3 * group + round;
}

int64_t *oc_guess_sizes(oc_session *session, const oc_guess *guess, int64_t round) {
    int64_t *sizes = OC_NEW_ARRAY(&session->arena, int64_t, session->variables.count);
    int64_t groups = 0;
    int64_t group_of_axis[MOST_GROUPS] = {0}; /* from 1 */
    /* The leading sizes go first, and so get the smallest. */
    for (int leading = 1; leading >= 0; leading--) {
        for (size_t i = 0; i < session->variables.count; i++) {
            const oc_variable *variable = session->variables.items[i];
            bool is_leading = guess->only ? variable != guess->only : variable->axis == 0;
            if (!oc_is_free(variable) || is_leading != leading)
                continue;
            int64_t group = guess->grouping == OC_BATCH_AND_REST && !is_leading;
            if (guess->grouping == OC_UNNAMED_BY_AXIS && !variable->is_named) {
                int64_t *shared = &group_of_axis[variable->axis % MOST_GROUPS];
                *shared = *shared ? *shared : ++groups;
                group = *shared - 1;
            } else if (guess->grouping <= OC_UNNAMED_BY_AXIS) {
                group = groups++;
            }
            sizes[i] = size_in_group(guess, is_leading, group % MOST_GROUPS, round);
        }
    }
    return sizes;
}
