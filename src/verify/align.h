/* Finds an order of axes in which two tensors hold the same numbers, as after a change of layout.
 * Only the data decides, so no record is needed, and nothing moves by more than the tolerance. */
#ifndef OC_VERIFY_ALIGN_H
#define OC_VERIFY_ALIGN_H

#include "verify/claims.h"
#include "verify/grid.h"

/* The original's side. Start with the first three fields. */
typedef struct {
    oc_grid grid;
    int64_t rank;
    const int64_t *dims; /* of its elements, which may be those from before a flattening */
    bool has_typical;
    double typical;
} oc_pattern;

/* The result's side: elements from `first` on, as many as a pattern has or as there are left. */
typedef struct {
    const oc_session *session;
    oc_grid grid;
    int64_t first;
    int64_t patience;    /* how many more elements may be compared in vain */
    bool is_adjustable;  /* elements are to be rounded as the pattern's are */
    oc_tensor *adjusted; /* a copy of the input, if one had to change for that; the caller's */
} oc_aligner;

/* `value` is what the grid's input was computed for. */
oc_pattern oc_pattern_of(oc_grid grid, const oc_value *value, oc_scope *scope);
oc_aligner oc_aligner_for(const oc_session *session, oc_grid grid);
bool oc_align(oc_aligner *aligner, oc_pattern *pattern);

#endif
