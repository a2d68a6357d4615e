/* Makes the inputs and outputs of the main graph channels-last, and annotates them so.
 *
 *     (x[N, C, H, W]) => Conv(Transpose(x))   ->   (x[N, H, W, C]) => Conv(x) */
#include "channels_last.h"

#include <string.h>

static const char *letters_last(int64_t rank) {
    return rank == OC_IMAGE_RANK ? "NHWC" : "NWC";
}

static bool is_annotated_last(const oc_value *value) {
    const char *letters = oc_value_layout(value);
    return letters && strcmp(letters, letters_last(oc_value_rank(value))) == 0;
}

/* A Transpose that this run made counts for more than an annotation, which may be a guess. */
static bool is_transposed_to_last(const oc_conversion *conversion, const oc_value *input) {
    OC_FOR_USES(use, input) {
        const oc_node *node = oc_use_node(use);
        if (oc_is_transpose_by(conversion->rewriter, node, oc_to_last(oc_value_rank(input))) &&
            (oc_value_id(oc_node_output(node, 0)) >= conversion->first_new_value ||
             !is_annotated_last(input)))
            return true;
    }
    return false;
}

/* Puts a Transpose back to the old layout between the input and its readers. */
static oc_value *rearrange_input(oc_rewriter *rewriter, oc_value *input) {
    int64_t rank = oc_value_rank(input);
    oc_rewriter_move_to(rewriter, oc_graph_first_node(oc_value_graph(input)));
    oc_node *back = OC_EMIT(rewriter, "Transpose", input);
    oc_node_set_ints(back, "perm", (size_t)rank, oc_to_first(rank));
    oc_value *former = oc_with_datatype_of(oc_node_output(back, 0), input);
    oc_value_set_layout(former, oc_value_layout(input));
    oc_value_set_sparsity(former, oc_value_sparsity(input));
    oc_value_redirect_readers(input, former);
    oc_node_set_input(back, 0, input);
    oc_value_rearrange_input(input, rank, oc_to_last(rank));
    oc_value_set_layout(input, letters_last(rank));
    oc_infer_or_fail(rewriter);
    oc_rewriter_commit(rewriter);
    return former;
}

void oc_make_inputs_channels_last(oc_conversion *conversion) {
    const oc_model *model = oc_rewriter_model(conversion->rewriter);
    const oc_graph *graph = oc_model_graph(model);
    bool shows_images = oc_has_moved_layer(model);
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        oc_value *input = oc_graph_input(graph, i);
        if (!oc_has_image_rank(input) || oc_value_initializer(input) || oc_value_is_output(input) ||
            oc_value_use_count(input) == 0)
            continue;
        /* With no layer to tell, the first input is taken for an image, as qonnx takes it. */
        if (shows_images
                ? is_transposed_to_last(conversion, input)
                : i == 0 && oc_value_rank(input) == OC_IMAGE_RANK && !is_annotated_last(input))
            oc_mark_transposed_back(conversion, rearrange_input(conversion->rewriter, input));
    }
}

static void convert_output(oc_rewriter *rewriter, oc_value *output) {
    int64_t rank = oc_value_rank(output);
    oc_node *back = oc_value_producer(output);
    oc_value *nhwc = oc_node_input(back, 0);
    oc_rewriter_move_to(rewriter, back);
    if (oc_value_is_output(nhwc) || !oc_is_editable(oc_value_producer(nhwc)))
        nhwc = OC_APPLY(rewriter, "Identity", nhwc);
    oc_value_rearrange_output(output, nhwc, rank, oc_to_last(rank));
    oc_value_set_layout(nhwc, letters_last(rank));
    oc_value_declare(output, oc_value_type(output));
    oc_rewriter_commit(rewriter);
}

void oc_make_outputs_channels_last(oc_conversion *conversion) {
    const oc_model *model = oc_rewriter_model(conversion->rewriter);
    const oc_graph *graph = oc_model_graph(model);
    size_t count = oc_has_moved_layer(model) ? oc_graph_output_count(graph) : 0;
    for (size_t i = 0; i < count; i++) {
        oc_value *output = oc_graph_output(graph, i);
        const oc_node *producer = oc_value_producer(output);
        if (oc_is_transpose_by(conversion->rewriter, producer,
                               oc_to_first(oc_value_rank(output))) &&
            oc_value_producer(oc_node_input(producer, 0)) &&
            (oc_is_transposed_back(conversion, output) || !is_annotated_last(output)))
            convert_output(conversion->rewriter, output);
    }
}
