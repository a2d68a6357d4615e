/* Recursion here follows the nesting of a type, which decoding has bounded. */
#include "io/types.h"

#include "base/text.h"

static bool is_known_dtype(int32_t number) {
    return number >= 0 && number < OC_DTYPE_COUNT;
}

static oc_dtype read_dtype(int32_t number) {
    return is_known_dtype(number) ? (oc_dtype)number : OC_UNDEFINED;
}

static oc_dim read_dim(oc_model *model, const Onnx__TensorShapeProto__Dimension *proto,
                       size_t *negative_sizes) {
    if (proto->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
        *oc_or_empty(proto->dim_param))
        return oc_dim_symbol(model->dims, proto->dim_param);
    if (proto->value_case != ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
        return oc_dim_unknown();
    *negative_sizes += proto->dim_value < 0;
    return proto->dim_value < 0 ? oc_dim_unknown() : oc_dim_of(proto->dim_value);
}

static const oc_type *read_tensor_type(oc_model *model, oc_kind kind, int32_t dtype,
                                       const Onnx__TensorShapeProto *shape,
                                       size_t *negative_sizes) {
    int64_t rank = shape ? (int64_t)shape->n_dim : OC_UNKNOWN_RANK;
    oc_type *type = oc_type_new_tensor(&model->arena, read_dtype(dtype), rank, NULL);
    type->kind = kind;
    for (int64_t i = 0; i < rank; i++)
        ((oc_dim *)type->dims)[i] = read_dim(model, shape->dim[i], negative_sizes);
    return type;
}

static const oc_type *read_container(oc_model *model, oc_kind kind, int32_t key_dtype,
                                     const Onnx__TypeProto *element, size_t *negative_sizes) {
    return oc_type_new_container(&model->arena, kind, read_dtype(key_dtype),
                                 oc_read_type(model, element, negative_sizes));
}

const oc_type *oc_read_type(oc_model *model, const Onnx__TypeProto *proto, size_t *negative_sizes) {
    static const oc_type opaque = {.kind = OC_KIND_OPAQUE, .rank = OC_UNKNOWN_RANK};
    if (!proto)
        return &oc_unknown_type;
    switch (proto->value_case) {
    case ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE:
        return read_tensor_type(model, OC_KIND_TENSOR, proto->tensor_type->elem_type,
                                proto->tensor_type->shape, negative_sizes);
    case ONNX__TYPE_PROTO__VALUE_SPARSE_TENSOR_TYPE:
        return read_tensor_type(model, OC_KIND_SPARSE_TENSOR, proto->sparse_tensor_type->elem_type,
                                proto->sparse_tensor_type->shape, negative_sizes);
    case ONNX__TYPE_PROTO__VALUE_SEQUENCE_TYPE:
        return read_container(model, OC_KIND_SEQUENCE, OC_UNDEFINED,
                              proto->sequence_type->elem_type, negative_sizes);
    case ONNX__TYPE_PROTO__VALUE_OPTIONAL_TYPE:
        return read_container(model, OC_KIND_OPTIONAL, OC_UNDEFINED,
                              proto->optional_type->elem_type, negative_sizes);
    case ONNX__TYPE_PROTO__VALUE_MAP_TYPE:
        return read_container(model, OC_KIND_MAP, proto->map_type->key_type,
                              proto->map_type->value_type, negative_sizes);
    case ONNX__TYPE_PROTO__VALUE_OPAQUE_TYPE: return &opaque;
    default: return &oc_unknown_type;
    }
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

/* Makes `member` the chosen one of `proto`, as a copy of what it was if it was chosen before. */
#define CHOOSE(member, CASE, message)                                                              \
    (proto->member = oc_message_new(                                                               \
         arena, &onnx__type_proto__##message##__descriptor,                                        \
         proto->value_case == ONNX__TYPE_PROTO__VALUE_##CASE ? proto->member : NULL),              \
     proto->value_case = ONNX__TYPE_PROTO__VALUE_##CASE, proto->member)

Onnx__TypeProto *oc_write_type(oc_arena *arena, const oc_type *type,
                               const Onnx__TypeProto *source) {
    Onnx__TypeProto *proto = oc_message_new(arena, &onnx__type_proto__descriptor, source);
    switch (type->kind) {
    case OC_KIND_TENSOR: {
        Onnx__TypeProto__Tensor *tensor = CHOOSE(tensor_type, TENSOR_TYPE, tensor);
        write_dtype(type->dtype, &tensor->has_elem_type, &tensor->elem_type);
        tensor->shape = write_shape(arena, type, tensor->shape);
        break;
    }
    case OC_KIND_SPARSE_TENSOR: {
        Onnx__TypeProto__SparseTensor *sparse =
            CHOOSE(sparse_tensor_type, SPARSE_TENSOR_TYPE, sparse_tensor);
        write_dtype(type->dtype, &sparse->has_elem_type, &sparse->elem_type);
        sparse->shape = write_shape(arena, type, sparse->shape);
        break;
    }
    case OC_KIND_SEQUENCE: {
        Onnx__TypeProto__Sequence *sequence = CHOOSE(sequence_type, SEQUENCE_TYPE, sequence);
        sequence->elem_type = write_element(arena, type, sequence->elem_type);
        break;
    }
    case OC_KIND_OPTIONAL: {
        Onnx__TypeProto__Optional *optional = CHOOSE(optional_type, OPTIONAL_TYPE, optional);
        optional->elem_type = write_element(arena, type, optional->elem_type);
        break;
    }
    case OC_KIND_MAP: {
        Onnx__TypeProto__Map *map = CHOOSE(map_type, MAP_TYPE, map);
        write_dtype(type->dtype, &map->has_key_type, &map->key_type);
        map->value_type = write_element(arena, type, map->value_type);
        break;
    }
    case OC_KIND_OPAQUE: (void)CHOOSE(opaque_type, OPAQUE_TYPE, opaque); break;
    case OC_KIND_UNKNOWN: proto->value_case = ONNX__TYPE_PROTO__VALUE__NOT_SET; break;
    }
    return proto;
}
