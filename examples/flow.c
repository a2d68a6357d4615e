/* Cleans a quantized model, verifies it, and prints the quantized weights of each MatMul.
 *     cc flow.c $(pkg-config --cflags --libs onnxclean) -o flow && ./flow quantized.onnxtxt */
#include <onnxclean/onnxclean.h>
#include <stdio.h>

static void print_weights(const oc_value *weights) {
    const oc_tensor *tensor = oc_value_constant(weights);
    char name[OC_DATATYPE_NAME_SIZE];
    printf("%s", oc_datatype_name(oc_value_datatype(weights), name));
    for (int64_t i = 0; tensor && i < oc_tensor_count(tensor); i++)
        printf(" %g", oc_tensor_real(tensor, i));
    printf("\n");
}

int main(int count, char **words) {
    static const char steps[] = "passes:\n"
                                "  - include: qonnx\n"
                                "  - GemmToMatMul\n"
                                "  - InferDataTypes: {allow_scaledint_dtypes: true}\n"
                                "  - FoldConstants: {keep_quantizers: false}\n";
    oc_error error = {OC_ERROR_USAGE, "usage: flow MODEL"};
    oc_model *original = count == 2 ? oc_model_load(words[1], &error) : NULL, *model = NULL;
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_report *report = NULL;
    if (original && oc_pipeline_add_text(pipeline, steps, sizeof steps - 1, &error))
        report = oc_pipeline_run(pipeline, original, &model, &error);

    bool is_verified = report && oc_report_verdict(report) == OC_VERIFIED;
    if (is_verified) {
        OC_FOR_NODES(node, oc_model_graph(model))
            if (oc_node_is(node, "MatMul"))
                print_weights(oc_node_input(node, 1));
    } else {
        fprintf(stderr, "%s\n", report ? oc_report_reason(report) : error.message);
    }

    oc_report_free(report);
    oc_pipeline_free(pipeline);
    oc_model_free(model);
    oc_model_free(original);
    return is_verified ? 0 : 1;
}
