/* InlineSequences: reads tensors from where they come from, in place of a sequence of them.
 *
 *     SequenceAt(SplitToSequence(x, sizes), 1)       ->   the second result of Split(x, sizes)
 *     SequenceAt(SequenceConstruct(a, b), 1)         ->   b
 *     ConcatFromSequence(SequenceConstruct(a, b))    ->   Concat(a, b)
 *     OptionalGetElement(Optional(a))                ->   a
 *
 * Each reader gets a Split of its own, and MergeDuplicates makes one of those. */
#include "onnxclean/steps.h"

enum { FIRST_WITH_COMPUTED_SPLIT = 13, MOST_ITEMS = 1024 };

static bool read_position(const oc_value *value, int64_t *position) {
    const oc_tensor *tensor = value ? oc_value_constant(value) : NULL;
    if (!tensor || oc_tensor_count(tensor) != 1)
        return false;
    *position = oc_tensor_int(tensor, 0);
    return *position > INT32_MIN && *position < INT32_MAX;
}

static oc_value *listed_part(oc_rewriter *rewriter, const oc_node *source, int64_t axis,
                             int64_t position) {
    oc_value *data = oc_node_input(source, 0), *sizes = oc_node_input(source, 1);
    int64_t count = oc_axis_size(sizes, 0);
    int64_t index = oc_axis_from_start(position, count);
    oc_ints known;
    bool is_known = oc_read_ints(rewriter, source, 1, NULL, &known);
    if (index < 0 || count > MOST_ITEMS ||
        (!is_known &&
         (oc_node_opset(source) < FIRST_WITH_COMPUTED_SPLIT || oc_value_dtype(sizes) != OC_INT64)))
        return NULL;
    oc_node *split = oc_emit(rewriter, "Split", 1, &data, (size_t)count);
    oc_node_set_int(split, "axis", axis);
    if (is_known)
        oc_give_ints(rewriter, split, 1, "split", &known);
    else
        oc_node_set_input(split, 1, sizes);
    oc_result(rewriter, split);
    return oc_node_output(split, (size_t)index);
}

/* The last part may be shorter, as a Slice's is. */
static oc_value *even_part(oc_rewriter *rewriter, oc_value *data, int64_t axis, int64_t size,
                           int64_t position) {
    int64_t length = oc_axis_size(data, axis);
    if (position < 0 && length > 0)
        position += (length + size - 1) / size;
    return position < 0 ? NULL
                        : oc_sliced(rewriter, data, axis, position * size, (position + 1) * size);
}

static oc_value *part_of(oc_rewriter *rewriter, const oc_node *source, int64_t position) {
    oc_value *data = oc_node_input(source, 0);
    const oc_value *sizes = oc_node_input(source, 1);
    int64_t axis = oc_axis_from_start(oc_node_int(source, "axis", 0), oc_value_rank(data));
    int64_t size = 0;
    bool keeps_axis = oc_node_int(source, "keepdims", 1);
    if (axis < 0)
        return NULL;
    if (!sizes)
        return oc_gathered(rewriter, data, axis,
                           keeps_axis ? oc_one_int(rewriter, "index", position)
                                      : oc_scalar(rewriter, "index", OC_INT64, (double)position));
    if (oc_value_rank(sizes) == 1)
        return listed_part(rewriter, source, axis, position);
    /* With a size, ONNX ignores `keepdims`, and onnxruntime does not. */
    return oc_value_rank(sizes) == 0 && keeps_axis && read_position(sizes, &size) && size > 0
               ? even_part(rewriter, data, axis, size, position)
               : NULL;
}

static bool read_item(oc_rewriter *rewriter, oc_node *node) {
    const oc_node *split = oc_made_by(oc_node_input(node, 0), "SplitToSequence");
    const oc_node *list = oc_made_by(oc_node_input(node, 0), "SequenceConstruct");
    int64_t position = 0;
    if (!read_position(oc_node_input(node, 1), &position))
        return false;
    if (split)
        return oc_node_graph(split) == oc_node_graph(node) &&
               oc_replace_result(rewriter, node, part_of(rewriter, split, position));
    int64_t index = list ? oc_axis_from_start(position, (int64_t)oc_node_input_count(list)) : -1;
    return index >= 0 && oc_replace_result(rewriter, node, oc_node_input(list, (size_t)index));
}

/* The tensors of a sequence, with room for one more. NULL if they are not known. */
static oc_value **items_of(oc_rewriter *rewriter, const oc_node *reader, int64_t *count) {
    const oc_value *sequence = oc_node_input(reader, 0);
    const oc_node *list = oc_made_by(sequence, "SequenceConstruct");
    const oc_node *split = oc_made_by(sequence, "SplitToSequence");
    *count = oc_sequence_length(sequence);
    if (*count < 0 || *count > MOST_ITEMS ||
        (split && oc_node_graph(split) != oc_node_graph(reader)))
        return NULL;
    oc_value **items = oc_scratch(rewriter, (size_t)*count + 1, sizeof(oc_value *));
    for (int64_t i = 0; i < *count; i++) {
        items[i] = list ? oc_node_input(list, (size_t)i) : part_of(rewriter, split, i);
        if (!items[i])
            return NULL;
    }
    return items;
}

static bool replace_with_list(oc_rewriter *rewriter, oc_node *node, int64_t count,
                              oc_value *const *items) {
    return oc_replace_node(rewriter, node,
                           oc_emit(rewriter, "SequenceConstruct", (size_t)count, items, 1));
}

static bool insert(oc_rewriter *rewriter, oc_node *node) {
    int64_t count = 0;
    oc_value **items = items_of(rewriter, node, &count);
    int64_t position = count;
    if (!items || (oc_node_input(node, 2) && !read_position(oc_node_input(node, 2), &position)))
        return false;
    int64_t index = position == count ? count : oc_axis_from_start(position, count);
    if (index < 0 || count == MOST_ITEMS)
        return false;
    for (int64_t i = count; i > index; i--)
        items[i] = items[i - 1];
    items[index] = oc_node_input(node, 1);
    return replace_with_list(rewriter, node, count + 1, items);
}

static bool erase(oc_rewriter *rewriter, oc_node *node) {
    int64_t count = 0, position = -1;
    oc_value **items = items_of(rewriter, node, &count);
    if (!items || (oc_node_input(node, 1) && !read_position(oc_node_input(node, 1), &position)))
        return false;
    int64_t index = oc_axis_from_start(position, count);
    if (index < 0 || !oc_value_dtype(items[0]))
        return false;
    if (count == 1) {
        oc_node *empty = oc_emit(rewriter, "SequenceEmpty", 0, NULL, 1);
        oc_node_set_int(empty, "dtype", oc_value_dtype(items[0]));
        return oc_replace_node(rewriter, node, empty);
    }
    for (int64_t i = index; i < count; i++)
        items[i] = items[i + 1];
    return replace_with_list(rewriter, node, count - 1, items);
}

static bool join(oc_rewriter *rewriter, oc_node *node) {
    int64_t count = 0, axis = oc_node_int(node, "axis", 0);
    oc_value **items = items_of(rewriter, node, &count);
    if (!items || count == 0)
        return false;
    for (int64_t i = 0; oc_node_int(node, "new_axis", 0) && i < count; i++)
        items[i] = oc_over_axes(rewriter, "Unsqueeze", items[i], &(oc_ints){true, 1, &axis});
    return oc_replace_result(rewriter, node, oc_concatenated(rewriter, axis, (size_t)count, items));
}

static bool count_items(oc_rewriter *rewriter, oc_node *node) {
    int64_t count = oc_sequence_length(oc_node_input(node, 0));
    return count >= 0 &&
           oc_replace_result(rewriter, node, oc_scalar(rewriter, "count", OC_INT64, (double)count));
}

/* A tensor or a sequence stands for an optional that holds it. */
static bool read_optional(const oc_node *reader, oc_value **held) {
    oc_value *input = oc_node_input(reader, 0);
    const oc_node *wrapper = oc_made_by(input, "Optional");
    *held = wrapper ? oc_node_input(wrapper, 0) : input;
    if (wrapper || !input)
        return true;
    oc_kind kind = oc_type_kind(oc_value_type(input));
    /* In a body, an optional that is carried may begin as a tensor. */
    return (kind == OC_KIND_TENSOR || kind == OC_KIND_SEQUENCE) &&
           !(oc_value_is_input(input) && oc_graph_owner(oc_value_graph(input)));
}

static bool test_optional(oc_rewriter *rewriter, oc_node *node) {
    oc_value *held = NULL;
    return read_optional(node, &held) &&
           oc_replace_result(rewriter, node, oc_scalar(rewriter, "is_held", OC_BOOL, held != NULL));
}

static bool unwrap(oc_rewriter *rewriter, oc_node *node) {
    oc_value *held = NULL;
    return read_optional(node, &held) && oc_replace_result(rewriter, node, held);
}

const oc_pass oc_inline_sequences = {
    OC_PASS_ABI,
    "InlineSequences",
    "Replace sequences and optionals whose contents are known with plain tensors",
    .rules = (const oc_rule[]){OC_RULE("SequenceAt", read_item),
                               OC_RULE("SequenceInsert", insert),
                               OC_RULE("SequenceErase", erase),
                               OC_RULE("SequenceLength", count_items),
                               OC_RULE("OptionalHasElement", test_optional),
                               OC_RULE("OptionalGetElement", unwrap),
                               OC_RULE("ConcatFromSequence", join),
                               {0}},
};
