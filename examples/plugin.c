/* A plug-in with the operator com.example.SquaredRelu, and a pass that finds uses for it.
 *     cc -shared -fPIC plugin.c $(pkg-config --cflags onnxclean) -o plugin.so
 *     onnxclean --plugin plugin.so --pass FuseSquaredRelu in.onnx out.onnx */
#include <onnxclean/onnxclean.h>

static bool infer(oc_call *call) {
    const oc_type *x = oc_call_input_type(call, 0);
    if (oc_type_dtype(x) != OC_FLOAT)
        return oc_call_fail(call, "it takes float, not %s", oc_dtype_name(oc_type_dtype(x)));
    oc_call_set_output(call, 0, OC_FLOAT, oc_type_rank(x), oc_type_dims(x));
    return true;
}

static bool run(oc_call *call) {
    const oc_tensor *input = oc_call_input(call, 0);
    const float *x = oc_tensor_data(input);
    float *y = oc_call_output(call, 0);
    for (int64_t i = 0; y && i < oc_tensor_count(input); i++)
        y[i] = x[i] < 0 ? 0 : x[i] * x[i];
    return y != NULL;
}

/* Mul(Relu(x), the same) -> SquaredRelu(x) */
static bool fuse(oc_rewriter *rewriter, oc_node *mul) {
    const oc_node *relu = oc_value_producer(oc_node_input(mul, 0));
    if (!oc_node_is(relu, "Relu") || oc_node_input(mul, 1) != oc_node_input(mul, 0))
        return false;
    oc_value *x = oc_node_input(relu, 0);
    if (oc_value_dtype(x) != OC_FLOAT)
        return oc_decline(rewriter, "SquaredRelu takes only float");
    oc_node *fused = oc_emit_in(rewriter, "com.example", "SquaredRelu", 1, &x, 1);
    return oc_replace(rewriter, oc_node_output(mul, 0), oc_result(rewriter, fused));
}

static const oc_operator squared_relu = {OC_ABI, "com.example", "SquaredRelu", 1, infer, run};
static const oc_pass pass = {OC_ABI, "FuseSquaredRelu", "Make one node of a Relu and its square",
                             .rules = (const oc_rule[]){{"Mul", fuse}, {0}}};

const oc_plugin oc_plugin_contents = {
    OC_ABI,
    (const oc_pass *const[]){&pass, NULL},
    (const oc_operator *const[]){&squared_relu, NULL},
};
