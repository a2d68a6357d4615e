/* Reads data from messages. The type only chooses the outermost message, and gives an empty map the
 * type of its values. */
#include "io/data.h"

#include "ir/type.h"

typedef struct {
    oc_tensor_reader *tensors;
    oc_error *error;
} reader;

static oc_datum *read_datum(const reader *r, ProtobufCMessage *message, const oc_type *type);

static const oc_type *element_of(const oc_type *type) {
    return type->element ? type->element : &oc_unknown_type;
}

/* Only one of a sequence's lists has items. */
static ProtobufCMessage *sequence_item(const Onnx__SequenceProto *proto, size_t index) {
    if (index < proto->n_tensor_values)
        return &proto->tensor_values[index]->base;
    if (index < proto->n_sparse_tensor_values)
        return &proto->sparse_tensor_values[index]->base;
    if (index < proto->n_sequence_values)
        return &proto->sequence_values[index]->base;
    if (index < proto->n_map_values)
        return &proto->map_values[index]->base;
    return index < proto->n_optional_values ? &proto->optional_values[index]->base : NULL;
}

static oc_datum *read_sequence(const reader *r, const Onnx__SequenceProto *proto,
                               const oc_type *element) {
    OC_VECTOR(oc_datum *) items = {0};
    bool ok = true;
    for (ProtobufCMessage *item = NULL; ok && (item = sequence_item(proto, items.count));) {
        OC_PUSH(&r->tensors->store->arena, items, read_datum(r, item, element));
        ok = items.items[items.count - 1] != NULL;
    }
    oc_datum *sequence = ok ? oc_datum_new_sequence(items.count, items.items) : NULL;
    for (size_t i = 0; i < items.count; i++)
        oc_datum_release(items.items[i]);
    return sequence;
}

static oc_datum *read_optional(const reader *r, const Onnx__OptionalProto *proto,
                               const oc_type *element) {
    void *choices[] = {proto->tensor_value, proto->sparse_tensor_value, proto->sequence_value,
                       proto->map_value, proto->optional_value};
    for (size_t i = 0; i < OC_COUNT(choices); i++) {
        if (!choices[i])
            continue;
        oc_datum *item = read_datum(r, choices[i], element);
        oc_datum *optional = item ? oc_datum_new_optional(item) : NULL;
        oc_datum_release(item);
        return optional;
    }
    return oc_datum_new_optional(NULL);
}

static oc_tensor *read_keys(const reader *r, const Onnx__MapProto *proto) {
    oc_dtype dtype = (oc_dtype)proto->key_type;
    int64_t count = (int64_t)(dtype == OC_STRING ? proto->n_string_keys : proto->n_keys);
    if (dtype == OC_STRING) {
        oc_string *keys = OC_NEW_ARRAY(&r->tensors->store->arena, oc_string, count);
        for (int64_t i = 0; i < count; i++)
            keys[i] = (oc_string){(char *)proto->string_keys[i].data, proto->string_keys[i].len};
        return oc_tensor_new(dtype, 1, &count, keys, r->error);
    }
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
    oc_datum *list =
        proto->values ? read_sequence(r, proto->values, element) : oc_datum_new_sequence(0, NULL);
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
    if (message->descriptor == &onnx__sequence_proto__descriptor)
        return read_sequence(r, proto, element_of(type));
    if (message->descriptor == &onnx__optional_proto__descriptor)
        return read_optional(r, proto, element_of(type));
    if (message->descriptor == &onnx__map_proto__descriptor)
        return read_map(r, proto, element_of(type));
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
