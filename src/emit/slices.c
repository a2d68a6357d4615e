/* Reads and writes the four lists of a Slice as one cut for each axis. */
#include "onnxclean/emit.h"

#include <string.h>

enum { STARTS, ENDS, AXES, STEPS, LISTS };
static const char *const list_names[LISTS] = {"starts", "ends", "axes", "steps"};

const char *oc_read_cuts(oc_rewriter *rewriter, const oc_node *slice, oc_cut **cuts) {
    int64_t rank = oc_value_rank(oc_node_input(slice, 0));
    oc_ints lists[LISTS];
    for (size_t i = 0; i < LISTS; i++)
        if (rank < 1 || !oc_read_ints(rewriter, slice, i + 1, list_names[i], &lists[i]) ||
            ((i == ENDS || lists[i].is_given) && lists[i].count != lists[STARTS].count))
            return "its rank or its bounds are known only at run time";
    *cuts = oc_scratch(rewriter, (size_t)rank, sizeof **cuts);
    for (size_t i = 0; i < lists[STARTS].count; i++) {
        int64_t axis =
            oc_axis_from_start(lists[AXES].is_given ? lists[AXES].items[i] : (int64_t)i, rank);
        int64_t step = lists[STEPS].is_given ? lists[STEPS].items[i] : 1;
        if (axis < 0 || (*cuts)[axis].step != 0 || step == 0)
            return "its axes or steps are not valid";
        (*cuts)[axis] = (oc_cut){lists[STARTS].items[i], lists[ENDS].items[i], step};
    }
    return NULL;
}

static bool says_already(oc_rewriter *rewriter, const oc_node *slice, size_t list, oc_ints new) {
    const oc_value *input = oc_node_input(slice, list + 1);
    oc_ints old;
    return oc_read_ints(rewriter, slice, list + 1, list_names[list], &old) && old.is_given &&
           old.count == new.count && (!input || oc_value_dtype(input) == OC_INT64) &&
           memcmp(old.items, new.items, new.count * sizeof(int64_t)) == 0;
}

bool oc_give_cuts(oc_rewriter *rewriter, oc_node *slice, const oc_cut *cuts, bool states_steps) {
    int64_t rank = oc_value_rank(oc_node_input(slice, 0));
    bool is_changed = false;
    for (size_t i = 0; i < (states_steps ? LISTS : STEPS); i++) {
        oc_ints list = {true, 0, oc_repeated_int(rewriter, rank, 0)};
        for (int64_t axis = 0; axis < rank; axis++)
            if (cuts[axis].step != 0)
                list.items[list.count++] =
                    (int64_t[]){cuts[axis].start, cuts[axis].end, axis, cuts[axis].step}[i];
        if (says_already(rewriter, slice, i, list))
            continue;
        oc_give_ints(rewriter, slice, i + 1, list_names[i], &list);
        is_changed = true;
    }
    return is_changed;
}
