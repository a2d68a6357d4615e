/* ShuffleNet's exchange of channels, as a node that can be converted with the layers.
 *
 *     x[N, g*k, H, W] -> Reshape[N, g, k, H, W] -> Transpose -> Reshape   ->   Gather(x, order) */
#include "channels_last.h"

static bool swaps_groups(oc_rewriter *rewriter, const oc_node *transpose) {
    oc_ints perm;
    if (!oc_read_perm(rewriter, transpose, &perm) || perm.count < 3)
        return false;
    for (int64_t axis = 0; axis < (int64_t)perm.count; axis++)
        if (perm.items[axis] != (axis == 1 || axis == 2 ? 3 - axis : axis))
            return false;
    return true;
}

bool oc_gather_shuffled_channels(oc_rewriter *rewriter, oc_node *reshape) {
    const oc_node *transpose = oc_made_only_for(oc_node_input(reshape, 0), "Transpose");
    const oc_value *grouped = transpose ? oc_node_input(transpose, 0) : NULL;
    const oc_node *grouping = oc_made_by(grouped, "Reshape");
    if (!grouping || !swaps_groups(rewriter, transpose))
        return false;
    oc_value *image = oc_node_input(grouping, 0);
    int64_t channels = oc_axis_size(image, 1);
    int64_t groups = oc_axis_size(grouped, 1), members = oc_axis_size(grouped, 2);
    if (!oc_has_image_rank(image) || !oc_same_shape(image, oc_node_output(reshape, 0)) ||
        !oc_dim_equal(oc_value_dim(image, 0), oc_value_dim(grouped, 0)) ||
        channels > OC_MOST_LISTED_CHANNELS || groups < 1 || members < 1 || channels % groups != 0 ||
        channels / groups != members)
        return false;
    int64_t *order = oc_scratch(rewriter, (size_t)channels, sizeof *order);
    for (int64_t i = 0; i < channels; i++)
        order[i] = i % groups * members + i / groups;
    oc_node *gather = OC_EMIT(rewriter, "Gather", image,
                              oc_constant_ints(rewriter, "order", (size_t)channels, order));
    oc_node_set_int(gather, "axis", 1);
    return oc_replace_node(rewriter, reshape, gather);
}
