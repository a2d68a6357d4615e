/* Reads data from messages. The type only chooses the outermost message, and gives an empty map the
 * type of its values. */
#include "io/data.h"

#include "ir/type.h"

typedef struct {
    oc_tensor_reader *tensors;
    oc_error *error;
} reader;

static oc_datum *read_datum(const reader *r, ProtobufCMessage *message, const oc_type *type);

/* A sequence or an optional has a field for each kind of item, and only one of them is used. */
static oc_datum *read_container(const reader *r, const ProtobufCMessage *message,
                                const oc_type *element) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    oc_items held = {0};
    for (unsigned i = 0; i < descriptor->n_fields && held.count == 0; i++)
        if (descriptor->fields[i].type == PROTOBUF_C_TYPE_MESSAGE)
            held = oc_field_items(message, &descriptor->fields[i]);
    oc_datum **items = OC_NEW_ARRAY(&r->tensors->store->arena, oc_datum *, held.count + 1);
    size_t count = 0;
    while (count < held.count &&
           (items[count] = read_datum(r, ((void **)held.items)[count], element)))
        count++;
    oc_datum *container = NULL;
    if (count == held.count)
        container = descriptor == &onnx__optional_proto__descriptor
                        ? oc_datum_new_optional(*items)
                        : oc_datum_new_sequence(count, items);
    while (count > 0)
        oc_datum_release(items[--count]);
    return container;
}

static oc_tensor *read_keys(const reader *r, const Onnx__MapProto *proto) {
    oc_dtype dtype = (oc_dtype)proto->key_type;
    int64_t count = (int64_t)(dtype == OC_STRING ? proto->n_string_keys : proto->n_keys);
    if (dtype == OC_STRING)
        return oc_tensor_new(
            dtype, 1, &count,
            oc_read_strings(&r->tensors->store->arena, proto->string_keys, (size_t)count),
            r->error);
    if (!oc_dtype_is_integer(dtype)) {
        oc_fail(r->error, OC_ERROR_MODEL, "a map's keys are neither integers nor strings");
        return NULL;
    }
    oc_tensor *keys = oc_tensor_new(dtype, 1, &count, NULL, r->error);
    if (keys)
        oc_tensor_write(keys, 0, count, OC_INT64, proto->keys);
    return keys;
}

/* A file has a tensor for each value, and a datum has one for all. */
static oc_tensor *join_values(const reader *r, const oc_datum *list, int64_t count,
                              oc_dtype dtype) {
    if (oc_datum_count(list) != (size_t)count) {
        oc_fail(r->error, OC_ERROR_MODEL, "a map does not have as many values as keys");
        return NULL;
    }
    char *elements = (char *)OC_NEW_ARRAY(&r->tensors->store->arena, max_align_t, count);
    for (size_t i = 0; i < (size_t)count; i++) {
        const oc_tensor *value = oc_datum_tensor(oc_datum_item(list, i));
        if (!value || value->count != 1 || (i > 0 && value->dtype != dtype)) {
            oc_fail(r->error, OC_ERROR_UNSUPPORTED, "a map's values must be scalars of one type");
            return NULL;
        }
        dtype = value->dtype;
        oc_tensor_read(value, 0, 1, dtype, oc_array_element(elements, dtype, (int64_t)i));
    }
    return oc_tensor_new(dtype == OC_UNDEFINED ? OC_FLOAT : dtype, 1, &count, elements, r->error);
}

static oc_datum *read_map(const reader *r, const Onnx__MapProto *proto, const oc_type *element) {
    oc_datum *list = proto->values ? read_container(r, &proto->values->base, element)
                                   : oc_datum_new_sequence(0, NULL);
    oc_tensor *keys = list ? read_keys(r, proto) : NULL;
    oc_tensor *values = keys ? join_values(r, list, keys->count, element->dtype) : NULL;
    oc_datum *map = values ? oc_datum_new_map(keys, values) : NULL;
    oc_tensor_release(values);
    oc_tensor_release(keys);
    oc_datum_release(list);
    return map;
}

static oc_datum *read_datum(const reader *r, ProtobufCMessage *message, const oc_type *type) {
    void *proto = message;
    const oc_type *element = type->element ? type->element : &oc_unknown_type;
    if (message->descriptor == &onnx__sequence_proto__descriptor ||
        message->descriptor == &onnx__optional_proto__descriptor)
        return read_container(r, message, element);
    if (message->descriptor == &onnx__map_proto__descriptor)
        return read_map(r, proto, element);
    if (message->descriptor == &onnx__sparse_tensor_proto__descriptor)
        return oc_datum_adopting(oc_read_sparse_tensor(r->tensors, proto, r->error));
    return oc_datum_adopting(oc_read_tensor(r->tensors, proto, r->error));
}

static const ProtobufCMessageDescriptor *message_for(oc_kind kind) {
    switch (kind) {
    case OC_KIND_SEQUENCE: return &onnx__sequence_proto__descriptor;
    case OC_KIND_OPTIONAL: return &onnx__optional_proto__descriptor;
    case OC_KIND_MAP: return &onnx__map_proto__descriptor;
    case OC_KIND_SPARSE_TENSOR: return &onnx__sparse_tensor_proto__descriptor;
    default: return &onnx__tensor_proto__descriptor;
    }
}

oc_datum *oc_decode_datum(oc_tensor_reader *tensors, oc_string contents, const oc_type *type,
                          oc_error *error) {
    if (!type)
        type = &oc_unknown_type;
    ProtobufCMessage *message =
        oc_wire_decode(&tensors->store->arena, message_for(type->kind), contents, error);
    return message ? read_datum(&(reader){tensors, error}, message, type) : NULL;
}
