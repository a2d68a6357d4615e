/* Between types and their messages. Recursion here follows the nesting of a type, which decoding
 * has bounded. A sparse tensor shares the member of a tensor, and an optional that of a sequence.
 */
#include "base/text.h"
#include "io/export.h"
#include "io/import.h"

static const Onnx__TypeProto__ValueCase cases[] = {
    [OC_KIND_TENSOR] = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE,
    [OC_KIND_SEQUENCE] = ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE,
    [OC_KIND_MAP] = ONNX__TYPE_PROTO__VALUE_MAP_TYPE,
    [OC_KIND_OPTIONAL] = ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE,
    [OC_KIND_SPARSE_TENSOR] = ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE,
    [OC_KIND_OPAQUE] = ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE,
};

static bool is_known_dtype(int32_t number) {
    return number >= 0 && number < OC_DTYPE_COUNT;
}

static oc_dtype read_dtype(int32_t number) {
    return is_known_dtype(number) ? (oc_dtype)number : OC_UNDEFINED;
}

static oc_dim read_dim(oc_importer *importer, const Onnx__TensorShapeProto__Dimension *proto) {
    if (proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
        *oc_or_empty(proto->dim_param))
        return oc_dim_symbol(importer->model->dims, proto->dim_param);
    if (proto->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
        return oc_dim_unknown();
    importer->repairs[OC_NEGATIVE_SIZES] += proto->dim_value < 0;
    return proto->dim_value < 0 ? oc_dim_unknown() : oc_dim_of(proto->dim_value);
}

const oc_type *oc_read_type(oc_importer *importer, const Onnx__TypeProto *proto) {
    static const oc_type opaque = {.kind = OC_KIND_OPAQUE, .rank = OC_UNKNOWN_RANK};
    oc_arena *arena = &importer->model->arena;
    oc_kind kind = proto ? OC_KIND_OPAQUE : OC_KIND_UNKNOWN;
    while (kind != OC_KIND_UNKNOWN && cases[kind] != proto->value_case)
        kind--;
    if (kind == OC_KIND_UNKNOWN || kind == OC_KIND_OPAQUE)
        return kind == OC_KIND_OPAQUE ? &opaque : &oc_unknown_type;
    if (kind == OC_KIND_MAP)
        return oc_type_new_container(arena, kind, read_dtype(proto->map_type->key_type),
                                     oc_read_type(importer, proto->map_type->value_type));
    if (kind == OC_KIND_SEQUENCE || kind == OC_KIND_OPTIONAL)
        return oc_type_new_container(arena, kind, OC_UNDEFINED,
                                     oc_read_type(importer, proto->sequence_type->elem_type));
    const Onnx__TensorShapeProto *shape = proto->tensor_type->shape;
    int64_t rank = shape ? (int64_t)shape->n_dim : OC_UNKNOWN_RANK;
    oc_type *type =
        oc_type_new_tensor(arena, read_dtype(proto->tensor_type->elem_type), rank, NULL);
    type->kind = kind;
    for (int64_t i = 0; i < rank; i++)
        ((oc_dim *)type->dims)[i] = read_dim(importer, shape->dim[i]);
    return type;
}

/* An element type that is newer than we are was read as undefined, and is left as it was. */
static void write_dtype(oc_dtype dtype, protobuf_c_boolean *is_present, int32_t *number) {
    if (dtype == OC_UNDEFINED && !is_known_dtype(*number))
        return;
    *is_present |= dtype != OC_UNDEFINED;
    *number = (int32_t)dtype;
}

static Onnx__TensorShapeProto__Dimension *
write_dim(oc_arena *arena, oc_dim dim, const Onnx__TensorShapeProto__Dimension *source) {
    Onnx__TensorShapeProto__Dimension *proto =
        oc_message_new(arena, &onnx__tensor_shape_proto__dimension__descriptor, source);
    const char *text = oc_dim_text(dim);
    int64_t number = 0;
    if (oc_dim_is_number(dim, &number)) {
        proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        proto->dim_value = number;
    } else if (text) {
        proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
        proto->dim_param = (char *)text;
    } else if (proto->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM ||
               *oc_or_empty(proto->dim_param)) { /* an empty name means unknown already */
        proto->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET;
    }
    return proto;
}

static Onnx__TensorShapeProto *write_shape(oc_arena *arena, const oc_type *type,
                                           const Onnx__TensorShapeProto *source) {
    if (type->rank == OC_UNKNOWN_RANK)
        return NULL;
    Onnx__TensorShapeProto *shape =
        oc_message_new(arena, &onnx__tensor_shape_proto__descriptor, source);
    bool has_same_axes = source && source->n_dim == (size_t)type->rank;
    shape->n_dim = (size_t)type->rank;
    shape->dim = OC_NEW_ARRAY(arena, Onnx__TensorShapeProto__Dimension *, type->rank);
    for (int64_t i = 0; i < type->rank; i++)
        shape->dim[i] = write_dim(arena, type->dims[i], has_same_axes ? source->dim[i] : NULL);
    return shape;
}

static Onnx__TypeProto *write_element(oc_arena *arena, const oc_type *type,
                                      const Onnx__TypeProto *source) {
    bool is_stated = source || type->element->kind != OC_KIND_UNKNOWN;
    return is_stated ? oc_write_type(arena, type->element, source) : NULL;
}

Onnx__TypeProto *oc_write_type(oc_arena *arena, const oc_type *type,
                               const Onnx__TypeProto *source) {
    Onnx__TypeProto *proto = oc_message_new(arena, &onnx__type_proto__descriptor, source);
    /* The member starts as a copy of what it was, if it was the chosen one before. */
    const void *former = proto->value_case == cases[type->kind] ? proto->tensor_type : NULL;
    proto->value_case = cases[type->kind];
    if (type->kind == OC_KIND_TENSOR || type->kind == OC_KIND_SPARSE_TENSOR) {
        proto->tensor_type = oc_message_new(arena, &onnx__type_proto__tensor__descriptor, former);
        write_dtype(type->dtype, &proto->tensor_type->has_elem_type,
                    &proto->tensor_type->elem_type);
        proto->tensor_type->shape = write_shape(arena, type, proto->tensor_type->shape);
    } else if (type->kind == OC_KIND_SEQUENCE || type->kind == OC_KIND_OPTIONAL) {
        proto->sequence_type =
            oc_message_new(arena, &onnx__type_proto__sequence__descriptor, former);
        proto->sequence_type->elem_type =
            write_element(arena, type, proto->sequence_type->elem_type);
    } else if (type->kind == OC_KIND_MAP) {
        proto->map_type = oc_message_new(arena, &onnx__type_proto__map__descriptor, former);
        write_dtype(type->dtype, &proto->map_type->has_key_type, &proto->map_type->key_type);
        proto->map_type->value_type = write_element(arena, type, proto->map_type->value_type);
    } else if (type->kind == OC_KIND_OPAQUE) {
        proto->opaque_type = oc_message_new(arena, &onnx__type_proto__opaque__descriptor, former);
    }
    return proto;
}
