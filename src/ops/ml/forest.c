/* Builds trees from attributes, and checks all that they refer to. */
#include "ops/ml/forest.h"

static bool expect_below(oc_call *call, const char *what, int64_t index, int64_t count) {
    return (index >= 0 && index < count) ||
           oc_call_fail(call, "a tree refers to %s %" PRId64 " of %" PRId64, what, index, count);
}

/* What the first `count` nodes test, once their modes are set. */
static bool read_tests(oc_call *call, const oc_prediction *p, oc_forest *forest, int64_t count,
                       const char *thresholds_name) {
    const char *missing_name = "nodes_missing_value_tracks_true";
    const int64_t *features = oc_required_ints(call, "nodes_featureids", count);
    const double *thresholds = features ? oc_required_reals(call, thresholds_name, count) : NULL;
    if (!thresholds)
        return false;
    bool has_missing = oc_column_of_attr(call, missing_name).count > 0;
    const int64_t *missing = has_missing ? oc_required_ints(call, missing_name, count) : NULL;
    if (has_missing && !missing)
        return false;
    for (int64_t i = 0; i < count; i++) {
        oc_tree_node *node = &forest->nodes[i];
        node->feature = features[i];
        node->threshold = thresholds[i];
        node->missing_is_true = missing && missing[i];
        if (node->mode != OC_LEAF && !expect_below(call, "feature", node->feature, p->width))
            return false;
    }
    return true;
}

static bool read_votes(oc_call *call, const oc_prediction *p, oc_forest *forest,
                       const char *targets_name, const char *weights_name) {
    int64_t count = oc_column_of_attr(call, targets_name).count;
    const int64_t *targets = oc_required_ints(call, targets_name, count);
    const double *weights = targets ? oc_required_reals(call, weights_name, count) : NULL;
    for (int64_t i = 0; weights && i < count; i++) {
        if (!expect_below(call, "target", targets[i], p->columns))
            return false;
        OC_PUSH(call->arena, forest->votes, (oc_vote){targets[i], weights[i]});
    }
    return weights;
}

static bool make_nodes(oc_call *call, oc_forest *forest, int64_t count) {
    forest->node_count = count;
    forest->nodes = oc_call_scratch(call, count, sizeof *forest->nodes);
    return forest->nodes;
}

static bool read_named_modes(oc_call *call, oc_forest *forest) {
    static const oc_string names[] = {
        {"BRANCH_LEQ", 10}, {"BRANCH_LT", 9},   {"BRANCH_GTE", 10}, {"BRANCH_GT", 9},
        {"BRANCH_EQ", 9},   {"BRANCH_NEQ", 10}, {"LEAF", 4},
    };
    oc_column modes = oc_column_of_attr(call, "nodes_modes");
    const int64_t *found =
        oc_column_find(call, (oc_column){"modes", OC_STRING, OC_COUNT(names), names}, modes);
    if (!found || !make_nodes(call, forest, modes.count))
        return false;
    for (int64_t i = 0; i < modes.count; i++) {
        if (found[i] == OC_NOT_FOUND)
            return oc_call_fail(call, "there is no mode '%s'",
                                ((const oc_string *)modes.items)[i].bytes);
        forest->nodes[i].mode = found[i] > OC_BRANCH_NEQ ? OC_LEAF : (oc_branch_mode)found[i];
    }
    return true;
}

static oc_tree_node *find_node(oc_call *call, const oc_map *by_id, int64_t tree, int64_t id) {
    const int64_t key[] = {tree, id};
    oc_tree_node *node = oc_map_find(by_id, key, sizeof key);
    if (!node)
        oc_call_fail(call, "tree %" PRId64 " has no node %" PRId64, tree, id);
    return node;
}

/* The root of a tree is its first node. */
static bool index_nodes(oc_call *call, oc_forest *forest, const int64_t *trees, oc_map *by_id) {
    const int64_t *ids = oc_required_ints(call, "nodes_nodeids", forest->node_count);
    oc_map roots = {0};
    for (int64_t i = 0; ids && i < forest->node_count; i++) {
        const int64_t key[] = {trees[i], ids[i]};
        void **slot = oc_map_slot(call->arena, by_id, key, sizeof key);
        if (*slot)
            return oc_call_fail(call, "tree %" PRId64 " has node %" PRId64 " twice", trees[i],
                                ids[i]);
        *slot = &forest->nodes[i];
        void **root = oc_map_slot(call->arena, &roots, &trees[i], sizeof *trees);
        if (!*root) {
            *root = &forest->nodes[i];
            OC_PUSH(call->arena, forest->roots, &forest->nodes[i]);
        }
    }
    return ids;
}

static const char *const branch_names[] = {"nodes_falsenodeids", "nodes_truenodeids"};

static bool link_named(oc_call *call, oc_forest *forest, const int64_t *trees, const oc_map *by_id,
                       int side) {
    const int64_t *ids = oc_required_ints(call, branch_names[side], forest->node_count);
    for (int64_t i = 0; ids && i < forest->node_count; i++) {
        oc_tree_node *node = &forest->nodes[i];
        if (node->mode == OC_LEAF)
            continue;
        node->branches[side] = find_node(call, by_id, trees[i], ids[i]);
        if (!node->branches[side])
            return false;
    }
    return ids;
}

static const char *prefixed(oc_call *call, const char *prefix, const char *name) {
    return oc_arena_format(call->arena, "%s_%s", prefix, name);
}

static bool attach_votes(oc_call *call, oc_forest *forest, const char *prefix,
                         const oc_map *by_id) {
    int64_t count = (int64_t)forest->votes.count;
    const int64_t *trees = oc_required_ints(call, prefixed(call, prefix, "treeids"), count);
    const int64_t *ids =
        trees ? oc_required_ints(call, prefixed(call, prefix, "nodeids"), count) : NULL;
    for (int64_t i = 0; ids && i < count; i++) {
        oc_tree_node *leaf = find_node(call, by_id, trees[i], ids[i]);
        if (!leaf)
            return false;
        forest->votes.items[i].next = leaf->votes;
        leaf->votes = &forest->votes.items[i];
    }
    return ids;
}

bool oc_forest_read_named(oc_call *call, const oc_prediction *prediction, const char *prefix,
                          oc_forest *forest) {
    *forest = (oc_forest){0};
    if (!read_named_modes(call, forest))
        return false;
    oc_map by_id = {0};
    const int64_t *trees = oc_required_ints(call, "nodes_treeids", forest->node_count);
    return trees && read_tests(call, prediction, forest, forest->node_count, "nodes_values") &&
           index_nodes(call, forest, trees, &by_id) && link_named(call, forest, trees, &by_id, 0) &&
           link_named(call, forest, trees, &by_id, 1) &&
           read_votes(call, prediction, forest, prefixed(call, prefix, "ids"),
                      prefixed(call, prefix, "weights")) &&
           attach_votes(call, forest, prefix, &by_id);
}

/* The sets stand one after the other, with a NaN after each but perhaps the last. */
static bool read_members(oc_call *call, oc_forest *forest) {
    oc_column column = oc_column_of_attr(call, "membership_values");
    const double *given = oc_column_as(call, column, OC_DOUBLE);
    double *members = given ? oc_call_scratch(call, column.count + 1, sizeof(double)) : NULL;
    if (!members)
        return false;
    memcpy(members, given, (size_t)column.count * sizeof(double));
    members[column.count] = NAN;
    for (int64_t i = 0, next = 0; i < forest->node_count; i++) {
        if (forest->nodes[i].mode != OC_BRANCH_MEMBER)
            continue;
        if (next >= column.count)
            return oc_call_fail(call, "membership_values has too few sets");
        forest->nodes[i].members = &members[next];
        while (!isnan(members[next]))
            next++;
        next++;
    }
    return true;
}

static bool link_indexed(oc_call *call, oc_forest *forest, int64_t inner, int side) {
    const int64_t *ids = oc_required_ints(call, branch_names[side], inner);
    const int64_t *is_leaf =
        ids ? oc_required_ints(call, side ? "nodes_trueleafs" : "nodes_falseleafs", inner) : NULL;
    for (int64_t i = 0; is_leaf && i < inner; i++) {
        if (is_leaf[i] ? !expect_below(call, "leaf", ids[i], forest->node_count - inner)
                       : !expect_below(call, "node", ids[i], inner))
            return false;
        forest->nodes[i].branches[side] = &forest->nodes[ids[i] + (is_leaf[i] ? inner : 0)];
    }
    return is_leaf;
}

static bool read_roots(oc_call *call, oc_forest *forest, int64_t inner) {
    oc_column column = oc_column_of_attr(call, "tree_roots");
    const int64_t *roots = oc_column_as(call, column, OC_INT64);
    for (int64_t i = 0; roots && i < column.count; i++) {
        if (!expect_below(call, "node", roots[i], inner))
            return false;
        OC_PUSH(call->arena, forest->roots, &forest->nodes[roots[i]]);
    }
    return roots;
}

/* The leaves go after the inner nodes. */
bool oc_forest_read_indexed(oc_call *call, const oc_prediction *prediction, oc_forest *forest) {
    *forest = (oc_forest){0};
    int64_t inner = oc_column_of_attr(call, "nodes_modes").count;
    const int64_t *modes = oc_required_ints(call, "nodes_modes", inner);
    if (!modes || !read_votes(call, prediction, forest, "leaf_targetids", "leaf_weights") ||
        !make_nodes(call, forest, inner + (int64_t)forest->votes.count))
        return false;
    for (int64_t i = 0; i < inner; i++) {
        if (!expect_below(call, "mode", modes[i], OC_LEAF))
            return false;
        forest->nodes[i].mode = (oc_branch_mode)modes[i];
    }
    for (int64_t i = inner; i < forest->node_count; i++)
        forest->nodes[i] = (oc_tree_node){OC_LEAF, .votes = &forest->votes.items[i - inner]};
    return read_tests(call, prediction, forest, inner, "nodes_splits") &&
           read_members(call, forest) && link_indexed(call, forest, inner, 0) &&
           link_indexed(call, forest, inner, 1) && read_roots(call, forest, inner);
}
