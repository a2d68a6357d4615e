/* Tensors point into their messages wherever the elements lie there in the right form. */
#include "io/tensors.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/save.h"

#include <inttypes.h>

/* Sparse tensors are held as dense ones, and all those of a file may grow to this size. */
static const size_t most_densified_bytes = (size_t)1 << 30;

/* The repeated field that holds a type's elements when raw_data does not. */
static const ProtobufCFieldDescriptor *typed_field(oc_dtype dtype) {
    static const char *const names[OC_DTYPE_COUNT] = {
        [OC_FLOAT] = "float_data",       [OC_COMPLEX64] = "float_data", [OC_DOUBLE] = "double_data",
        [OC_COMPLEX128] = "double_data", [OC_INT64] = "int64_data",     [OC_UINT32] = "uint64_data",
        [OC_UINT64] = "uint64_data"};
    return protobuf_c_message_descriptor_get_field_by_name(
        &onnx__tensor_proto__descriptor, names[dtype] ? names[dtype] : "int32_data");
}

static bool check_size(size_t found, size_t needed, const char *unit, const char *field,
                       oc_error *error) {
    return found == needed ||
           oc_fail(error, OC_ERROR_MODEL,
                   "its data has the wrong size: its type and shape need %zu %s of %s, not %zu",
                   needed, unit, field, found);
}

static bool attach_typed(oc_arena *arena, oc_tensor *tensor, const Onnx__TensorProto *proto,
                         oc_error *error) {
    static const max_align_t nothing;
    const ProtobufCFieldDescriptor *field = typed_field(tensor->dtype);
    oc_items entries = oc_field_items(proto, field);
    size_t entry_size = oc_field_item_size(field);
    /* How many of an entry's low bytes count. */
    size_t used_size = (size_t)oc_min((int64_t)entry_size, (int64_t)oc_dtype_size(tensor->dtype));
    /* An entry holds a byte's worth of 2- or 4-bit elements, but only one of 6 bits. */
    bool is_loose = oc_dtype_bits(tensor->dtype) == 6;
    size_t needed = is_loose ? (size_t)tensor->count : oc_tensor_bytes(tensor) / used_size;
    if (!check_size(entries.count, needed, "entries", field->name, error))
        return false;
    if (needed == 0 || used_size == entry_size) {
        oc_tensor_attach(tensor, needed ? entries.items : &nothing);
        return true;
    }
    uint8_t *bytes = oc_arena_alloc(arena, needed * used_size);
    for (size_t i = 0; i < needed; i++)
        memcpy(bytes + i * used_size, (const char *)entries.items + i * entry_size, used_size);
    uint8_t *stored = is_loose ? oc_arena_alloc(arena, oc_tensor_bytes(tensor)) : bytes;
    if (is_loose)
        oc_pack(tensor->dtype, stored, bytes, tensor->count);
    oc_tensor_attach(tensor, stored);
    return true;
}

static bool attach_strings(oc_arena *arena, oc_tensor *tensor, const Onnx__TensorProto *proto,
                           oc_error *error) {
    tensor->data = oc_read_strings(arena, proto->string_data, proto->n_string_data);
    return check_size(proto->n_string_data, (size_t)tensor->count, "entries", "string_data", error);
}

static bool is_external(const Onnx__TensorProto *proto) {
    return proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
}

static bool attach(oc_tensor_reader *reader, oc_tensor *tensor, Onnx__TensorProto *proto,
                   oc_error *error) {
    if (proto->segment)
        return oc_fail(error, OC_ERROR_UNSUPPORTED, "tensors in segments are not supported");
    if (tensor->dtype == OC_STRING && (is_external(proto) || proto->raw_data.len > 0))
        return oc_fail(error, OC_ERROR_MODEL, "strings cannot be raw or external data");
    if (tensor->dtype == OC_STRING)
        return attach_strings(&reader->store->arena, tensor, proto, error);
    if (is_external(proto) && !oc_read_external_data(reader, proto, oc_tensor_bytes(tensor), error))
        return false;
    if (proto->raw_data.len == 0)
        return attach_typed(&reader->store->arena, tensor, proto, error);
    oc_tensor_attach(tensor, proto->raw_data.data);
    tensor->is_mapped = is_external(proto) && proto->raw_data.len >= OC_SMALLEST_MAPPING;
    return check_size(proto->raw_data.len, oc_tensor_bytes(tensor), "bytes", "raw_data", error);
}

oc_tensor *oc_read_tensor(oc_tensor_reader *reader, Onnx__TensorProto *proto, oc_error *error) {
    oc_tensor *tensor = oc_tensor_new_stored((oc_dtype)proto->data_type, (int64_t)proto->n_dims,
                                             proto->dims, &reader->store->shared, error);
    if (!tensor || !attach(reader, tensor, proto, error)) {
        oc_tensor_release(tensor);
        return NULL;
    }
    tensor->source = proto;
    return tensor;
}

/* Where the value at `entry` belongs among the dense elements, or -1 if that is outside them. */
static int64_t dense_position(const oc_tensor *dense, const oc_tensor *indices, int64_t entry) {
    if (indices->rank == 1) {
        int64_t position = oc_tensor_int(indices, entry);
        return position < dense->count ? position : -1;
    }
    int64_t position = 0;
    for (int64_t axis = 0; axis < dense->rank; axis++) {
        int64_t index = oc_tensor_int(indices, entry * dense->rank + axis);
        if (index < 0 || index >= dense->dims[axis])
            return -1;
        position = position * dense->dims[axis] + index;
    }
    return position;
}

static bool indices_fit(const oc_tensor *dense, const oc_tensor *values, const oc_tensor *indices) {
    if (!indices)
        return values->count == 0;
    return oc_dtype_is_integer(indices->dtype) &&
           (indices->rank == 1 || (indices->rank == 2 && indices->dims[1] == dense->rank)) &&
           indices->dims[0] == values->count;
}

static bool densify(oc_tensor_reader *reader, oc_tensor *dense, const oc_tensor *values,
                    const oc_tensor *indices, oc_error *error) {
    if (!indices_fit(dense, values, indices))
        return oc_fail(error, OC_ERROR_MODEL, "its indices do not match its values and its rank");
    size_t size = oc_dtype_size(dense->dtype);
    reader->densified_bytes += (size_t)dense->count * size;
    char *elements = reader->densified_bytes <= most_densified_bytes
                         ? oc_arena_try_alloc(&reader->store->arena, (size_t)dense->count, size)
                         : NULL;
    if (!elements)
        return oc_fail(error, OC_ERROR_LIMIT,
                       "the sparse tensors are too large to hold as dense ones (at most 1 GiB)");
    for (int64_t i = 0; dense->dtype == OC_STRING && i < dense->count; i++)
        ((oc_string *)elements)[i].bytes = "";
    for (int64_t i = 0; i < values->count; i++) {
        int64_t position = dense_position(dense, indices, i);
        if (position < 0)
            return oc_fail(error, OC_ERROR_MODEL, "its index %" PRId64 " is out of range", i);
        oc_tensor_read(values, i, 1, dense->dtype, elements + (size_t)position * size);
    }
    dense->data = elements;
    return true;
}

oc_tensor *oc_read_sparse_tensor(oc_tensor_reader *reader, Onnx__SparseTensorProto *proto,
                                 oc_error *error) {
    if (!proto->values) {
        oc_fail(error, OC_ERROR_MODEL, "a sparse tensor has no values");
        return NULL;
    }
    oc_tensor *values = oc_read_tensor(reader, proto->values, error);
    oc_tensor *indices =
        values && proto->indices ? oc_read_tensor(reader, proto->indices, error) : NULL;
    oc_tensor *dense = NULL;
    if (values && (indices || !proto->indices))
        dense = oc_tensor_new_stored(values->dtype, (int64_t)proto->n_dims, proto->dims,
                                     &reader->store->shared, error);
    if (dense && densify(reader, dense, values, indices, error)) {
        dense->source = proto;
        dense->source_is_sparse = true;
    } else {
        oc_tensor_release(dense);
        dense = NULL;
    }
    oc_tensor_release(values);
    oc_tensor_release(indices);
    return dense;
}

static Onnx__TensorProto *start_message(oc_tensor_writer *writer, const Onnx__TensorProto *source) {
    Onnx__TensorProto *proto =
        oc_message_new(writer->arena, &onnx__tensor_proto__descriptor, source);
    OC_PUSH(writer->arena, writer->written,
            (oc_written_tensor){proto, .was_external = is_external(proto), .is_new = !source});
    if (is_external(proto)) {
        proto->has_data_location = false;
        proto->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT;
        proto->n_external_data = 0;
    }
    return proto;
}

static const void *stored_form(oc_arena *arena, const oc_tensor *tensor) {
    if (tensor->stored)
        return tensor->stored;
    if (!oc_dtype_is_packed(tensor->dtype))
        return tensor->data;
    uint8_t *packed = oc_arena_alloc(arena, oc_tensor_bytes(tensor));
    oc_pack(tensor->dtype, packed, tensor->data, tensor->count);
    return packed;
}

oc_storage oc_tensor_storage(const oc_tensor *tensor, bool is_plain) {
    if (tensor->source_is_sparse)
        return OC_STORED_SPARSE;
    const Onnx__TensorProto *proto = is_plain ? NULL : tensor->source;
    if (proto && is_external(proto))
        return OC_STORED_EXTERNAL;
    bool is_typed = tensor->dtype == OC_STRING || (proto && !proto->has_raw_data);
    return is_typed ? OC_STORED_TYPED : OC_STORED_RAW;
}

Onnx__TensorProto *oc_write_tensor(oc_tensor_writer *writer, const oc_tensor *tensor) {
    bool forgets = writer->is_plain ||
                   (writer->needs_raw && oc_tensor_storage(tensor, false) == OC_STORED_TYPED);
    if (tensor->source && !tensor->source_is_sparse && !forgets)
        return start_message(writer, tensor->source);
    Onnx__TensorProto *proto = start_message(writer, NULL);
    proto->has_data_type = true;
    proto->data_type = (int32_t)tensor->dtype;
    proto->n_dims = (size_t)tensor->rank;
    proto->dims = (int64_t *)tensor->dims;
    if (tensor->dtype == OC_STRING) {
        proto->n_string_data = (size_t)tensor->count;
        proto->string_data = oc_write_strings(writer->arena, tensor->data, proto->n_string_data);
    } else {
        proto->has_raw_data = true;
        proto->raw_data.len = oc_tensor_bytes(tensor);
        proto->raw_data.data = (uint8_t *)stored_form(writer->arena, tensor);
    }
    return proto;
}

void oc_keep_inside(oc_tensor_writer *writer, size_t first) {
    for (size_t i = first; i < writer->written.count; i++)
        writer->written.items[i].is_needed_inside = true;
}

/* onnx's loader does not look for the data of sparse tensors. */
Onnx__SparseTensorProto *oc_write_sparse_tensor(oc_tensor_writer *writer, const oc_tensor *tensor) {
    size_t first = writer->written.count;
    Onnx__SparseTensorProto *proto =
        oc_message_new(writer->arena, &onnx__sparse_tensor_proto__descriptor, tensor->source);
    proto->values = start_message(writer, proto->values);
    if (proto->indices)
        proto->indices = start_message(writer, proto->indices);
    oc_keep_inside(writer, first);
    return proto;
}
