/* Exports a node's device configurations, whose sharding specs name its operands and their sizes.
 */
#include "io/export.h"

#include "base/text.h"

/* Copies an array of messages, and each message in it. */
static void *copy_messages(oc_arena *arena, const void *messages, size_t count) {
    ProtobufCMessage **copies = OC_COPY_ARRAY(arena, ProtobufCMessage *, messages, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = oc_message_new(arena, copies[i]->descriptor, copies[i]);
    return (void *)copies;
}

/* The operand that was loaded as `name`, or NULL if the node has lost it. It goes by place, since
 * another value may have been put there, unless a removal may have shifted the places. */
static const oc_value *operand_loaded_as(const oc_node *node, const char *name) {
    const Onnx__NodeProto *loaded = node->source;
    size_t place = oc_place_among((const char *const *)loaded->input, loaded->n_input, name);
    if (place < loaded->n_input && node->inputs.count >= loaded->n_input)
        return oc_node_input(node, place);
    for (size_t i = 0; place < loaded->n_input && i < node->inputs.count; i++)
        if (oc_node_input(node, i) && oc_same(oc_first_name(oc_node_input(node, i)), name))
            return oc_node_input(node, i);
    place = oc_place_among((const char *const *)loaded->output, loaded->n_output, name);
    return place < loaded->n_output ? oc_node_output(node, place) : NULL;
}

static void follow_dim_renames(oc_arena *arena, const oc_model *model,
                               Onnx__ShardedDimProto *axis) {
    axis->simple_sharding =
        copy_messages(arena, (void *)axis->simple_sharding, axis->n_simple_sharding);
    for (size_t i = 0; i < axis->n_simple_sharding; i++) {
        Onnx__SimpleShardedDimProto *part = axis->simple_sharding[i];
        if (part->dim_case == ONNX__SIMPLE_SHARDED_DIM_PROTO__DIM_DIM_PARAM)
            part->dim_param = (char *)oc_dim_name_now(model, 0, part->dim_param);
    }
}

static void export_specs(oc_arena *arena, const oc_node *node,
                         Onnx__NodeDeviceConfigurationProto *configuration) {
    size_t count = configuration->n_sharding_spec;
    Onnx__ShardingSpecProto **specs =
        copy_messages(arena, (void *)configuration->sharding_spec, count);
    configuration->sharding_spec = specs;
    configuration->n_sharding_spec = 0;
    for (size_t i = 0; i < count; i++) {
        Onnx__ShardingSpecProto *spec = specs[i];
        const oc_value *operand = operand_loaded_as(node, oc_or_empty(spec->tensor_name));
        if (!operand)
            continue;
        spec->tensor_name = (char *)operand->label.name;
        spec->sharded_dim = copy_messages(arena, (void *)spec->sharded_dim, spec->n_sharded_dim);
        for (size_t j = 0; j < spec->n_sharded_dim; j++)
            follow_dim_renames(arena, node->graph->model, spec->sharded_dim[j]);
        specs[configuration->n_sharding_spec++] = spec;
    }
}

void oc_export_devices(oc_arena *arena, const oc_node *node, Onnx__NodeProto *proto) {
    proto->device_configurations =
        copy_messages(arena, (void *)proto->device_configurations, proto->n_device_configurations);
    for (size_t i = 0; i < proto->n_device_configurations; i++)
        export_specs(arena, node, proto->device_configurations[i]);
}
