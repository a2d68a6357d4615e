/* Writes data as messages. The items of a sequence are all of one kind. */
#include "io/data.h"

static Onnx__SequenceProto__DataType data_type_of(const oc_datum *datum) {
    switch (oc_datum_kind(datum)) {
    case OC_KIND_SEQUENCE: return ONNX__SEQUENCE_PROTO__DATA_TYPE__SEQUENCE;
    case OC_KIND_OPTIONAL: return ONNX__SEQUENCE_PROTO__DATA_TYPE__OPTIONAL;
    case OC_KIND_MAP: return ONNX__SEQUENCE_PROTO__DATA_TYPE__MAP;
    default: return ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR;
    }
}

static Onnx__SequenceProto *new_sequence(oc_arena *arena, Onnx__SequenceProto__DataType type,
                                         size_t count, void *items) {
    Onnx__SequenceProto *proto = oc_message_new(arena, &onnx__sequence_proto__descriptor, NULL);
    proto->has_elem_type = true;
    proto->elem_type = (int32_t)type;
    switch (type) {
    case ONNX__SEQUENCE_PROTO__DATA_TYPE__SEQUENCE:
        proto->n_sequence_values = count;
        proto->sequence_values = items;
        break;
    case ONNX__SEQUENCE_PROTO__DATA_TYPE__OPTIONAL:
        proto->n_optional_values = count;
        proto->optional_values = items;
        break;
    case ONNX__SEQUENCE_PROTO__DATA_TYPE__MAP:
        proto->n_map_values = count;
        proto->map_values = items;
        break;
    default: proto->n_tensor_values = count; proto->tensor_values = items;
    }
    return proto;
}

static Onnx__SequenceProto *write_sequence(oc_tensor_writer *writer, const oc_datum *datum) {
    size_t count = oc_datum_count(datum);
    ProtobufCMessage **items = OC_NEW_ARRAY(writer->arena, ProtobufCMessage *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = oc_encode_datum(writer, oc_datum_item(datum, i));
    return new_sequence(writer->arena,
                        count ? data_type_of(oc_datum_item(datum, 0))
                              : ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR,
                        count, (void *)items);
}

static Onnx__OptionalProto *write_optional(oc_tensor_writer *writer, const oc_datum *datum) {
    Onnx__OptionalProto *proto =
        oc_message_new(writer->arena, &onnx__optional_proto__descriptor, NULL);
    proto->has_elem_type = true;
    const oc_datum *item = oc_datum_item(datum, 0);
    if (!item)
        return proto;
    void *message = oc_encode_datum(writer, item);
    proto->elem_type = (int32_t)data_type_of(item);
    switch (oc_datum_kind(item)) {
    case OC_KIND_SEQUENCE: proto->sequence_value = message; break;
    case OC_KIND_OPTIONAL: proto->optional_value = message; break;
    case OC_KIND_MAP: proto->map_value = message; break;
    default: proto->tensor_value = message;
    }
    return proto;
}

static Onnx__TensorProto *write_element(oc_tensor_writer *writer, const oc_tensor *tensor,
                                        int64_t index) {
    void *element = oc_arena_alloc(writer->arena, oc_dtype_size(tensor->dtype));
    oc_tensor_read(tensor, index, 1, tensor->dtype, element);
    oc_tensor *scalar = OC_NEW(writer->arena, oc_tensor);
    scalar->dtype = tensor->dtype;
    scalar->count = 1;
    scalar->data = element;
    return oc_write_tensor(writer, scalar);
}

static Onnx__MapProto *write_map(oc_tensor_writer *writer, const oc_datum *datum) {
    oc_arena *arena = writer->arena;
    const oc_tensor *keys = oc_datum_tensor(oc_datum_item(datum, 0));
    const oc_tensor *values = oc_datum_tensor(oc_datum_item(datum, 1));
    size_t count = (size_t)keys->count;
    Onnx__MapProto *proto = oc_message_new(arena, &onnx__map_proto__descriptor, NULL);
    proto->has_key_type = true;
    proto->key_type = (int32_t)keys->dtype;
    if (keys->dtype == OC_STRING) {
        proto->n_string_keys = count;
        proto->string_keys = oc_write_tensor(writer, keys)->string_data;
    } else {
        proto->n_keys = count;
        proto->keys = OC_NEW_ARRAY(arena, int64_t, count);
        oc_tensor_read(keys, 0, keys->count, OC_INT64, proto->keys);
    }
    Onnx__TensorProto **items = OC_NEW_ARRAY(arena, Onnx__TensorProto *, count);
    for (int64_t i = 0; i < keys->count; i++)
        items[i] = write_element(writer, values, i);
    proto->values =
        new_sequence(arena, ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR, count, (void *)items);
    return proto;
}

ProtobufCMessage *oc_encode_datum(oc_tensor_writer *writer, const oc_datum *datum) {
    switch (oc_datum_kind(datum)) {
    case OC_KIND_SEQUENCE: return &write_sequence(writer, datum)->base;
    case OC_KIND_OPTIONAL: return &write_optional(writer, datum)->base;
    case OC_KIND_MAP: return &write_map(writer, datum)->base;
    default: return &oc_write_tensor(writer, oc_datum_tensor(datum))->base;
    }
}
