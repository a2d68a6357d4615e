/* Decision trees, read from either of the two ways that attributes describe them. */
#ifndef OC_OPS_ML_FOREST_H
#define OC_OPS_ML_FOREST_H

#include "ops/ml/scores.h"

/* Numbered as in TreeEnsemble, which has no mode for a leaf. */
typedef enum {
    OC_BRANCH_LEQ,
    OC_BRANCH_LT,
    OC_BRANCH_GTE,
    OC_BRANCH_GT,
    OC_BRANCH_EQ,
    OC_BRANCH_NEQ,
    OC_BRANCH_MEMBER,
    OC_LEAF,
} oc_branch_mode;

typedef struct oc_vote {
    int64_t target;
    double weight;
    const struct oc_vote *next;
} oc_vote;

typedef struct oc_tree_node {
    oc_branch_mode mode;
    bool missing_is_true;
    int64_t feature;
    double threshold;
    const double *members;                  /* ends in NaN */
    const struct oc_tree_node *branches[2]; /* for false and for true */
    const oc_vote *votes;
} oc_tree_node;

/* Every branch, feature and target is in range, but a path may still run in a circle. */
typedef struct {
    OC_VECTOR(const oc_tree_node *) roots;
    oc_tree_node *nodes;
    int64_t node_count;
    OC_VECTOR(oc_vote) votes;
} oc_forest;

/* Nodes that are named by a tree's id and their own. The attributes of the votes start with
 * `prefix`. */
bool oc_forest_read_named(oc_call *call, const oc_prediction *prediction, const char *prefix,
                          oc_forest *forest);
/* Inner nodes and leaves in lists of their own, which refer to each other by position. */
bool oc_forest_read_indexed(oc_call *call, const oc_prediction *prediction, oc_forest *forest);

#endif
