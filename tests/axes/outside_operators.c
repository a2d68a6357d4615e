/* A plug-in whose operators multiply by a vector along their `axis`, or square each element.
 */
#include <onnxclean/onnxclean.h>

static bool infer(oc_call *call) {
    const oc_type *x = oc_call_input_type(call, 0);
    oc_call_set_output(call, 0, OC_FLOAT, oc_type_rank(x), oc_type_dims(x));
    return true;
}

static bool run_scale(oc_call *call) {
    const oc_tensor *x = oc_call_input(call, 0), *scale = oc_call_input(call, 1);
    int64_t axis = oc_axis_from_start(oc_call_int(call, "axis", 1), oc_tensor_rank(x));
    if (axis < 0 || oc_tensor_dims(x)[axis] != oc_tensor_count(scale))
        return oc_call_fail(call, "the scale does not fit its axis");
    int64_t run = 1;
    for (int64_t i = axis + 1; i < oc_tensor_rank(x); i++)
        run *= oc_tensor_dims(x)[i];
    float *y = oc_call_output(call, 0);
    for (int64_t i = 0; y && i < oc_tensor_count(x); i++)
        y[i] =
            (float)(oc_tensor_real(x, i) * oc_tensor_real(scale, i / run % oc_tensor_count(scale)));
    return y != NULL;
}

static bool run_square(oc_call *call) {
    const oc_tensor *x = oc_call_input(call, 0);
    float *y = oc_call_output(call, 0);
    for (int64_t i = 0; y && i < oc_tensor_count(x); i++)
        y[i] = (float)(oc_tensor_real(x, i) * oc_tensor_real(x, i));
    return y != NULL;
}

static bool map_scale(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    oc_map_link(map, 1, 0, oc_map_axis(map, "axis", 1));
    return oc_map_allow(map, OC_ANY_ORDER);
}

/* Two maps that are wrong: one keeps quiet about the scale, and one about the attribute. */

static bool map_without_link(const oc_node *node, oc_axis_map *map) {
    (void)node;
    oc_map_data(map, 0);
    return true;
}

static bool map_without_argument(const oc_node *node, oc_axis_map *map) {
    oc_map_data(map, 0);
    oc_map_link(map, 1, 0, oc_node_int(node, "axis", 1));
    return oc_map_allow(map, OC_ANY_ORDER);
}

#define SCALE(name, map)                                                                           \
    &(const oc_operator) {                                                                         \
        OC_ABI, "outside", name, 2, infer, run_scale, .map_axes = (map)                            \
    }

const oc_plugin oc_plugin_contents = {
    OC_ABI,
    .operators =
        (const oc_operator *const[]){
            &(const oc_operator){OC_ABI, "outside", "Square", 1, infer, run_square, OC_UNARY},
            SCALE("Scale", map_scale),
            SCALE("ScaleWithoutMap", NULL),
            SCALE("ScaleWithoutLink", map_without_link),
            SCALE("ScaleWithoutArgument", map_without_argument),
            NULL,
        },
};
