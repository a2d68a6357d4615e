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

/* A sequence or an optional. Both state the type of their items in one field, and number the fields
 * for the items on from there, by that type. */
static void *new_container(oc_arena *arena, oc_kind kind, int32_t type, oc_items items) {
    enum { TYPE_FIELD = 2 };
    const ProtobufCMessageDescriptor *descriptor = kind == OC_KIND_SEQUENCE
                                                       ? &onnx__sequence_proto__descriptor
                                                       : &onnx__optional_proto__descriptor;
    void *message = oc_message_new(arena, descriptor, NULL);
    oc_field_set(message, protobuf_c_message_descriptor_get_field(descriptor, TYPE_FIELD),
                 (oc_items){&type, 1});
    oc_field_set(message,
                 protobuf_c_message_descriptor_get_field(descriptor, TYPE_FIELD + (unsigned)type),
                 items);
    return message;
}

static void *write_container(oc_tensor_writer *writer, const oc_datum *datum) {
    size_t count = oc_datum_count(datum);
    ProtobufCMessage **items = OC_NEW_ARRAY(writer->arena, ProtobufCMessage *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = oc_encode_datum(writer, oc_datum_item(datum, i));
    /* An empty sequence is one of tensors, and an empty optional is of no type. */
    int32_t type = count ? (int32_t)data_type_of(oc_datum_item(datum, 0))
                         : oc_datum_kind(datum) == OC_KIND_SEQUENCE;
    return new_container(writer->arena, oc_datum_kind(datum), type, (oc_items){items, count});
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
    proto->values = new_container(arena, OC_KIND_SEQUENCE, ONNX__SEQUENCE_PROTO__DATA_TYPE__TENSOR,
                                  (oc_items){items, count});
    return proto;
}

ProtobufCMessage *oc_encode_datum(oc_tensor_writer *writer, const oc_datum *datum) {
    switch (oc_datum_kind(datum)) {
    case OC_KIND_SEQUENCE:
    case OC_KIND_OPTIONAL: return write_container(writer, datum);
    case OC_KIND_MAP: return &write_map(writer, datum)->base;
    default: return &oc_write_tensor(writer, oc_datum_tensor(datum))->base;
    }
}
