/* A plug-in of two operators, each one record and its functions.
 *     y = com.example.ChannelScale <axis = 1> (x, scale)      a factor for each place along `axis`
 *     y = com.example.Cube(x)
 *     cc -shared -fPIC operator.c $(pkg-config --cflags onnxclean) -lm -o operator.so */
#include <onnxclean/onnxclean.h>

#include <math.h>

enum { X, SCALE };

static bool infer(oc_call *call) {
    const oc_type *x = oc_call_input_type(call, X), *scale = oc_call_input_type(call, SCALE);
    int64_t axis = oc_axis_from_start(oc_call_int(call, "axis", 1), oc_type_rank(x));
    if (oc_type_dtype(x) != OC_FLOAT || oc_type_dtype(scale) != OC_FLOAT)
        return oc_call_fail(call, "it takes floats");
    if (axis < 0 || oc_type_rank(scale) != 1 ||
        oc_dim_differs(oc_type_dims(scale)[0], oc_type_dims(x)[axis]))
        return oc_call_fail(call, "it needs a factor for each channel");
    oc_call_set_output(call, 0, OC_FLOAT, oc_type_rank(x), oc_type_dims(x));
    return true;
}

static bool run(oc_call *call) {
    const oc_tensor *input = oc_call_input(call, X), *scale = oc_call_input(call, SCALE);
    const float *x = oc_tensor_data(input), *factors = oc_tensor_data(scale);
    int64_t axis = oc_axis_from_start(oc_call_int(call, "axis", 1), oc_tensor_rank(input));
    int64_t inner = 1;
    for (int64_t i = axis + 1; i < oc_tensor_rank(input); i++)
        inner *= oc_tensor_dims(input)[i];
    float *y = oc_call_output(call, 0);
    for (int64_t i = 0; y && i < oc_tensor_count(input); i++)
        y[i] = x[i] * factors[i / inner % oc_tensor_count(scale)];
    return y != NULL;
}

static bool map_axes(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, X);
    oc_map_link(map, SCALE, 0, oc_map_axis(map, "axis", 1));
    return oc_map_allow(map, OC_ANY_ORDER);
}

static oc_dim one_product(const oc_node *node) {
    (void)node;
    return oc_dim_of(1);
}

static bool derive_range(oc_site *site) {
    const oc_node *node = oc_site_node(site);
    int64_t axis = oc_node_int(node, "axis", 1), channels = 1;
    oc_dim_is_number(oc_value_dim(oc_node_weights(node), 0), &channels);
    oc_extremes *y = oc_site_input(site, X, axis, channels);
    const oc_extremes *scale = oc_site_input(site, SCALE, 0, channels);
    for (int64_t i = 0; y && i < channels; i++) {
        double a = y[i].low * scale[i].low, b = y[i].low * scale[i].high;
        double c = y[i].high * scale[i].low, d = y[i].high * scale[i].high;
        if (!isfinite(a + b + c + d))
            return false;
        y[i] = (oc_extremes){fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d)),
                             y[i].may_be_nan || scale[i].may_be_nan};
    }
    return oc_site_set_output(site, axis, channels, y);
}

static oc_typing derive_datatype(const oc_node *node, const oc_typing *inputs) {
    (void)node;
    oc_datatype bipolar = oc_datatype_from_name("BIPOLAR");
    if (oc_datatype_equal(inputs[X].type, bipolar) &&
        oc_datatype_equal(inputs[SCALE].type, bipolar))
        return inputs[X];
    return (oc_typing){oc_datatype_from_name("FLOAT32"), -INFINITY, INFINITY};
}

static const oc_operator channel_scale = {
    OC_ABI,
    "com.example",
    "ChannelScale",
    2,
    infer,
    run,
    .op_class = OC_POINTWISE,
    .traits = OC_ROUNDS_ONCE,
    .weights = SCALE,
    .map_axes = map_axes,
    .multiply_adds = one_product,
    .range = derive_range,
    .datatype = derive_datatype,
};

static bool infer_cube(oc_call *call) {
    const oc_type *x = oc_call_input_type(call, X);
    oc_call_set_output(call, 0, OC_FLOAT, oc_type_rank(x), oc_type_dims(x));
    return oc_type_dtype(x) == OC_FLOAT || oc_call_fail(call, "it takes floats");
}

static const oc_operator cube = {
    OC_ABI,
    "com.example",
    "Cube",
    1,
    infer_cube,
    oc_run_body,
    .op_class = OC_UNARY,
    .traits = OC_NO_COST,
    .body = "(x) => (y) { y = Mul(Mul(x, x), x) }",
    .range = oc_derive_monotonic,
};

const oc_plugin oc_plugin_contents = {
    OC_ABI,
    .operators = (const oc_operator *const[]){&channel_scale, &cube, NULL},
};
