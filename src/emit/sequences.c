#include "onnxclean/steps.h"

static int64_t parts_of(const oc_node *split) {
    const oc_value *data = oc_node_input(split, 0), *sizes = oc_node_input(split, 1);
    int64_t length = oc_axis_size(data, oc_node_int(split, "axis", 0));
    if (!sizes)
        return length;
    if (oc_value_rank(sizes) == 1) /* onnxruntime takes an empty list for none */
        return oc_axis_size(sizes, 0) > 0 ? oc_axis_size(sizes, 0) : -1;
    const oc_tensor *size = oc_value_rank(sizes) == 0 ? oc_value_constant(sizes) : NULL;
    return size && oc_tensor_int(size, 0) > 0 && length > 0
               ? (length - 1) / oc_tensor_int(size, 0) + 1
               : -1;
}

int64_t oc_sequence_length(const oc_value *sequence) {
    if (oc_made_by(sequence, "SequenceConstruct"))
        return (int64_t)oc_node_input_count(oc_value_producer(sequence));
    if (oc_made_by(sequence, "SplitToSequence"))
        return parts_of(oc_value_producer(sequence));
    return oc_made_by(sequence, "SequenceEmpty") ? 0 : -1;
}
