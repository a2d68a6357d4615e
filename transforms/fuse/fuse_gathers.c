/* FuseGathers: makes one Gather of nodes that pick or reorder the positions along one axis.
 *
 *     Squeeze(x[:, 2:3])                           ->   Gather(x, 2)
 *     Unsqueeze(Gather(x, 2))                      ->   Gather(x, [2])
 *     Concat(x[:, 3:], x[:, :3])                   ->   Gather(x, [3, 4, 0, 1, 2])        a roll
 *     Concat(Unsqueeze(x[0:3]), Unsqueeze(x[2:5])) ->   Gather(x, [[0,1,2], [2,3,4]])     windows
 *     Reshape(Transpose(Reshape(x, [2, 3])))       ->   Gather(x, [0, 3, 1, 4, 2, 5])     a shuffle
 */
#include "onnxclean/emit.h"

/* Beyond the first few, indices may take only about the bytes of the nodes that they replace. */
enum { FEW_INDICES = 1024, INDICES_PER_PIECE = 32, SHORTEST_BLOCK = 8 };

/* Positions from `start` to before `end` along one axis of `source`. */
typedef struct {
    oc_value *source;
    int64_t axis, start, end;
} piece;

/* The bounds are as the Slice states them. */
static bool read_slice(oc_rewriter *rewriter, const oc_node *slice, piece *p) {
    oc_cut *cuts = NULL;
    if (!slice || oc_read_cuts(rewriter, slice, &cuts))
        return false;
    *p = (piece){oc_node_input(slice, 0), -1};
    for (int64_t axis = 0; axis < oc_value_rank(p->source); axis++) {
        oc_cut cut = cuts[axis];
        if (cut.step == 0 || (cut.step == 1 && cut.start == 0 &&
                              oc_dim_at_most(oc_value_dim(p->source, axis), oc_dim_of(cut.end))))
            continue;
        if (cut.step != 1 || p->axis >= 0)
            return false;
        *p = (piece){p->source, axis, cut.start, cut.end};
    }
    return p->axis >= 0;
}

static bool read_split(const oc_node *split, const oc_value *value, piece *p) {
    oc_value *source = oc_node_input(split, 0);
    *p = (piece){source, oc_axis_from_start(oc_node_int(split, "axis", 0), oc_value_rank(source))};
    for (size_t i = 0; p->axis >= 0 && oc_node_output(split, i); i++) {
        int64_t size = oc_axis_size(oc_node_output(split, i), p->axis);
        if (size < 0)
            return false;
        p->start = p->end;
        p->end += size;
        if (oc_node_output(split, i) == value)
            return true;
    }
    return false;
}

/* Of an axis of fixed size, with bounds from 0 up. */
static bool read_piece(oc_rewriter *rewriter, const oc_value *value, piece *p) {
    const oc_node *split = oc_made_only_for(value, "Split");
    if (!(split ? read_split(split, value, p)
                : read_slice(rewriter, oc_made_only_for(value, "Slice"), p)))
        return false;
    int64_t size = oc_axis_size(p->source, p->axis);
    if (size < 1)
        return false;
    p->start = oc_clamped_bound(p->start, size, 0, size);
    p->end = oc_clamped_bound(p->end, size, 0, size);
    return p->start < p->end;
}

/* A Gather copies a block for each index, and so is slow where those are short. */
static bool has_short_blocks(const oc_value *value, int64_t axis) {
    const oc_dim *dims = oc_type_dims(oc_value_type(value));
    return oc_dim_less(oc_dim_product(dims + axis + 1, oc_value_rank(value) - axis - 1),
                       oc_dim_of(SHORTEST_BLOCK));
}

static oc_value *gather(oc_rewriter *rewriter, oc_value *source, int64_t axis, int64_t rank,
                        const int64_t *dims, const int64_t *indices) {
    oc_error error;
    oc_tensor *tensor = oc_tensor_new(OC_INT64, rank, dims, indices, &error);
    return oc_gathered(rewriter, source, axis,
                       oc_adopt_constant(rewriter, "indices", tensor, &error));
}

/* The positions of all pieces in turn, or NULL unless they are of one axis of one value. */
static int64_t *list_positions(oc_rewriter *rewriter, const piece *pieces, size_t count,
                               int64_t *total) {
    *total = 0;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].source != pieces[0].source || pieces[i].axis != pieces[0].axis ||
            pieces[i].end - pieces[i].start >
                FEW_INDICES + INDICES_PER_PIECE * (int64_t)count - *total)
            return NULL;
        *total += pieces[i].end - pieces[i].start;
    }
    int64_t *positions = oc_scratch(rewriter, (size_t)*total, sizeof *positions), next = 0;
    for (size_t i = 0; i < count; i++)
        for (int64_t position = pieces[i].start; position < pieces[i].end; position++)
            positions[next++] = position;
    return positions;
}

static int64_t joined_axis(const oc_node *concat) {
    return oc_axis_from_start(oc_node_int(concat, "axis", 1),
                              oc_value_rank(oc_node_output(concat, 0)));
}

static bool joined_pieces(oc_rewriter *rewriter, oc_node *node) {
    size_t count = oc_node_input_count(node);
    piece first;
    if (count < 2 || !read_piece(rewriter, oc_node_input(node, 0), &first) ||
        first.axis != joined_axis(node) || has_short_blocks(first.source, first.axis))
        return false;
    piece *pieces = oc_scratch(rewriter, count, sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        if (!read_piece(rewriter, oc_node_input(node, i), &pieces[i]))
            return false;
    int64_t total = 0;
    const int64_t *positions = list_positions(rewriter, pieces, count, &total);
    return positions &&
           oc_replace_result(rewriter, node,
                             gather(rewriter, first.source, first.axis, 1, &total, positions));
}

/* The one axis that a Squeeze or an Unsqueeze names, among `rank`, or -1. */
static int64_t lone_axis(oc_rewriter *rewriter, const oc_node *node, int64_t rank) {
    oc_ints axes;
    return oc_read_ints(rewriter, node, 1, "axes", &axes) && axes.count == 1
               ? oc_axis_from_start(axes.items[0], rank)
               : -1;
}

/* An Unsqueeze at `axis` of a piece, which may have been transposed by `perm` first. */
static bool read_window(oc_rewriter *rewriter, const oc_value *value, int64_t axis, piece *p,
                        oc_ints *perm) {
    const oc_node *unsqueeze = oc_made_only_for(value, "Unsqueeze");
    if (!unsqueeze || lone_axis(rewriter, unsqueeze, oc_value_rank(value)) != axis)
        return false;
    const oc_node *transpose = oc_made_only_for(oc_node_input(unsqueeze, 0), "Transpose");
    *perm = oc_int_range(rewriter, 0, oc_value_rank(value) - 1);
    return (!transpose || oc_read_perm(rewriter, transpose, perm)) &&
           read_piece(rewriter, oc_node_input(transpose ? transpose : unsqueeze, 0), p);
}

static bool stacked_windows(oc_rewriter *rewriter, oc_node *node) {
    size_t count = oc_node_input_count(node);
    int64_t axis = joined_axis(node), total = 0;
    piece first;
    oc_ints perm, other;
    if (count < 2 || axis < 0 ||
        !read_window(rewriter, oc_node_input(node, 0), axis, &first, &perm))
        return false;
    piece *pieces = oc_scratch(rewriter, count, sizeof *pieces);
    for (size_t i = 0; i < count; i++) {
        if (!read_window(rewriter, oc_node_input(node, i), axis, &pieces[i], &other) ||
            pieces[i].end - pieces[i].start != first.end - first.start)
            return false;
        for (size_t j = 0; j < perm.count; j++)
            if (other.items[j] != perm.items[j])
                return false;
    }
    const int64_t *positions = list_positions(rewriter, pieces, count, &total);
    if (!positions)
        return false;
    oc_value *windows = gather(rewriter, first.source, first.axis, 2,
                               (int64_t[]){(int64_t)count, first.end - first.start}, positions);
    int64_t rank = oc_value_rank(windows);
    int64_t *order = oc_scratch(rewriter, (size_t)rank, sizeof *order);
    bool moves = false;
    for (int64_t i = 0; i < rank; i++) {
        int64_t former = i == axis ? 0 : perm.items[i - (i > axis)];
        order[i] = i == axis ? first.axis : former + (former >= first.axis);
        moves |= order[i] != i;
    }
    return oc_replace_result(rewriter, node,
                             moves ? oc_emit_transpose(rewriter, windows, rank, order) : windows);
}

static bool shuffle(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *transpose = oc_made_only_for(oc_node_input(node, 0), "Transpose");
    const oc_value *groups = transpose ? oc_node_input(transpose, 0) : NULL;
    const oc_node *split = groups ? oc_made_only_for(groups, "Reshape") : NULL;
    oc_value *source = split ? oc_node_input(split, 0) : NULL;
    oc_ints perm;
    if (!source || !oc_same_shape(source, oc_node_output(node, 0)) ||
        !oc_read_perm(rewriter, transpose, &perm))
        return false;
    int64_t axis = 0, rank = (int64_t)perm.count;
    while (axis < rank && perm.items[axis] == axis &&
           oc_dim_equal(oc_value_dim(source, axis), oc_value_dim(groups, axis)))
        axis++;
    bool swaps = axis + 1 < rank && perm.items[axis] == axis + 1 && perm.items[axis + 1] == axis;
    for (int64_t i = axis + 2; i < rank; i++)
        swaps &= perm.items[i] == i;
    int64_t size = oc_axis_size(source, axis);
    int64_t rows = oc_axis_size(groups, axis), columns = oc_axis_size(groups, axis + 1);
    if (!swaps || size < 1 || size > FEW_INDICES || rows < 1 || size % rows != 0 ||
        size / rows != columns || has_short_blocks(source, axis))
        return false;
    int64_t *positions = oc_scratch(rewriter, (size_t)size, sizeof *positions);
    for (int64_t i = 0; i < size; i++)
        positions[i] = i % rows * columns + i / rows;
    return oc_replace_result(rewriter, node, gather(rewriter, source, axis, 1, &size, positions));
}

/* The Squeeze fails unless the Slice has taken one position, just as the Gather would. */
static bool squeezed_slice(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *sliced = oc_node_input(node, 0);
    piece p;
    if (!read_slice(rewriter, oc_made_only_for(sliced, "Slice"), &p) ||
        lone_axis(rewriter, node, oc_value_rank(sliced)) != p.axis)
        return false;
    bool is_one = p.start == -1 ? p.end >= INT32_MAX : p.start < p.end && p.start + 1 == p.end;
    return (is_one || read_piece(rewriter, sliced, &p)) &&
           oc_replace_result(rewriter, node, gather(rewriter, p.source, p.axis, 0, NULL, &p.start));
}

static bool unsqueezed_gather(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *inner = oc_made_only_for(oc_node_input(node, 0), "Gather");
    const oc_tensor *index = inner ? oc_value_constant(oc_node_input(inner, 1)) : NULL;
    if (!index || oc_tensor_rank(index) != 0)
        return false;
    oc_value *source = oc_node_input(inner, 0);
    int64_t rank = oc_value_rank(source), position = oc_tensor_int(index, 0);
    int64_t axis = oc_axis_from_start(oc_node_int(inner, "axis", 0), rank);
    if (axis < 0 || lone_axis(rewriter, node, rank) != axis)
        return false;
    /* Slices that share out a tensor go on to become one Split. */
    int64_t start = oc_axis_from_start(position, oc_axis_size(source, axis));
    return oc_replace_result(rewriter, node,
                             start >= 0
                                 ? oc_sliced(rewriter, source, axis, start, start + 1)
                                 : gather(rewriter, source, axis, 1, (int64_t[]){1}, &position));
}

/* Grouped attention repeats its heads on a fifth axis, and with open sizes no Reshape can do
 * without that. Runtimes look for this pattern, so it stays unless the target refuses it. */
static bool repeated_positions(oc_rewriter *rewriter, oc_node *node) {
    const oc_profile *target = oc_rewriter_target(rewriter);
    const oc_node *expand = oc_made_only_for(oc_node_input(node, 0), "Expand");
    const oc_node *unsqueeze = expand ? oc_made_by(oc_node_input(expand, 0), "Unsqueeze") : NULL;
    if (!target || !unsqueeze || oc_profile_fit(target, expand, NULL) == OC_FITS)
        return false;
    oc_value *source = oc_node_input(unsqueeze, 0);
    const oc_value *copies = oc_node_output(expand, 0), *result = oc_node_output(node, 0);
    int64_t rank = oc_value_rank(source), axis = lone_axis(rewriter, unsqueeze, rank + 1) - 1;
    int64_t times = oc_axis_size(copies, axis + 1), total = oc_axis_size(result, axis);
    bool repeats = axis >= 0 && oc_value_rank(copies) == rank + 1 &&
                   oc_value_rank(result) == rank && times > 0 && total > 0 &&
                   total <= FEW_INDICES && total % times == 0 &&
                   oc_axis_size(source, axis) == total / times;
    for (int64_t i = 0; repeats && i < rank; i++)
        repeats = oc_dim_equal(oc_value_dim(copies, i + (i > axis)), oc_value_dim(source, i)) &&
                  (i == axis || oc_dim_equal(oc_value_dim(result, i), oc_value_dim(source, i)));
    if (!repeats)
        return false;
    int64_t *positions = oc_scratch(rewriter, (size_t)total, sizeof *positions);
    for (int64_t i = 0; i < total; i++)
        positions[i] = i / times;
    return oc_replace_result(rewriter, node, gather(rewriter, source, axis, 1, &total, positions));
}

const oc_pass oc_fuse_gathers = {
    OC_PASS_ABI,
    "FuseGathers",
    "Make one Gather of a roll, a channel shuffle, sliding windows, or a Slice and its Squeeze",
    .rules = (const oc_rule[]){OC_RULE("Concat", joined_pieces),
                               OC_RULE("Concat", stacked_windows),
                               OC_RULE("Reshape", shuffle),
                               OC_RULE("Reshape", repeated_positions),
                               OC_RULE("Squeeze", squeezed_slice),
                               OC_RULE("Unsqueeze", unsqueezed_gather),
                               {0}},
};
