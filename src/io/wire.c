/* protobuf-c trusts its input and copies all of it. So a scan comes first, which refuses what would
 * crash or stall the decoder, and writes a skeleton of the file: the same fields, with a reference
 * in place of each tensor's raw_data. The skeleton is decoded, and the references are resolved. */
#include "io/wire.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_MESSAGE = 128,
    LONGEST_VARINT = 10,
    PADDED_LENGTH = 5, /* a varint with room for any length, to be filled in later */
    RAW_DATA_FIELD = 9,
    TRAINING_INFO_FIELD = 20,
    /* Decoded messages may take this much memory, and this much more for each byte they had. */
    BASIC_BUDGET = 64 << 20,
    BUDGET_PER_BYTE = 64,
};

typedef struct {
    const uint8_t *start, *end; /* of the file */
    const ProtobufCMessageDescriptor *root;
    uint8_t *skeleton;
    size_t size, capacity;
    size_t reference_count, referenced_bytes;
    oc_error *error;
} scanner;

typedef struct {
    const uint8_t *start, *after_tag, *payload, *end;
    ProtobufCWireType wire_type;
    const ProtobufCFieldDescriptor *known;
} field;

static bool refuse(const scanner *scan, const uint8_t *at, const char *fault) {
    oc_fail(scan->error, OC_ERROR_MODEL, "is not an ONNX %s, or is damaged: %s at byte %td",
            scan->root == &onnx__model_proto__descriptor ? "model" : scan->root->short_name, fault,
            at - scan->start);
    return false;
}

static bool emit(scanner *scan, const void *bytes, size_t size) {
    if (!scan->skeleton || size > scan->capacity - scan->size) {
        size_t capacity = scan->size + size + scan->size / 2 + BUFSIZ;
        uint8_t *larger = realloc(scan->skeleton, capacity);
        if (!larger) {
            oc_fail(scan->error, OC_ERROR_LIMIT, "there is no memory to decode it");
            return false;
        }
        scan->skeleton = larger;
        scan->capacity = capacity;
    }
    memcpy(scan->skeleton + scan->size, bytes, size);
    scan->size += size;
    return true;
}

static bool read_varint(const uint8_t **at, const uint8_t *end, uint64_t *value) {
    *value = 0;
    for (int i = 0; i < LONGEST_VARINT && *at < end; i++) {
        uint8_t byte = *(*at)++;
        *value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte < 0x80)
            return true;
    }
    return false;
}

static ProtobufCWireType wire_type_of(ProtobufCType type) {
    switch (type) {
    case PROTOBUF_C_TYPE_FLOAT: return PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_DOUBLE: return PROTOBUF_C_WIRE_TYPE_64BIT;
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE: return PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    default: return PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

static bool has_right_wire_type(const field *f) {
    bool is_packed = f->known->label == PROTOBUF_C_LABEL_REPEATED &&
                     f->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    return is_packed || f->wire_type == wire_type_of(f->known->type);
}

static bool refuse_unfinished(const scanner *scan, const field *f, const uint8_t *end) {
    if (end != scan->end || !f->known)
        return refuse(scan, f->start, "a field has no end");
    oc_fail(scan->error, OC_ERROR_MODEL,
            "is cut short: it ends after %td bytes, inside its field '%s'; copy or download "
            "it again",
            scan->end - scan->start, f->known->name);
    return false;
}

/* Finds the extent of the field that begins at `f->start`. */
static bool read_field(const scanner *scan, const ProtobufCMessageDescriptor *descriptor,
                       const uint8_t *end, field *f) {
    const uint8_t *at = f->start;
    uint64_t tag = 0;
    if (!read_varint(&at, end, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
        return refuse(scan, f->start, "a field has no valid number");
    f->after_tag = at;
    f->wire_type = (ProtobufCWireType)(tag & 7);
    f->known = protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(tag >> 3));
    if (f->known && !has_right_wire_type(f))
        return refuse(scan, f->start, "a field has the wrong encoding");

    uint64_t size = 0;
    uint64_t ignored = 0;
    bool is_whole = true;
    switch (f->wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: is_whole = read_varint(&at, end, &ignored); break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED: is_whole = read_varint(&at, end, &size); break;
    case PROTOBUF_C_WIRE_TYPE_32BIT: size = sizeof(uint32_t); break;
    case PROTOBUF_C_WIRE_TYPE_64BIT: size = sizeof(uint64_t); break;
    default: return refuse(scan, f->start, "a field has an unknown encoding");
    }
    if (!is_whole || size > (uint64_t)(end - at))
        return refuse_unfinished(scan, f, end);
    f->payload = at;
    f->end = at + size;
    return true;
}

static bool emit_tag(scanner *scan, const field *f) {
    return emit(scan, f->start, (size_t)(f->after_tag - f->start));
}

static bool emit_reference(scanner *scan, const field *f) {
    ProtobufCBinaryData reference = {(size_t)(f->end - f->payload), (uint8_t *)f->payload};
    uint8_t size = sizeof reference;
    scan->reference_count++;
    scan->referenced_bytes += reference.len;
    return emit_tag(scan, f) && emit(scan, &size, 1) && emit(scan, &reference, sizeof reference);
}

static bool scan_message(scanner *scan, const ProtobufCMessageDescriptor *descriptor,
                         const uint8_t *at, const uint8_t *end, int depth);

static bool scan_submessage(scanner *scan, const field *f, int depth) {
    static const uint8_t room[PADDED_LENGTH];
    if (depth == DEEPEST_MESSAGE)
        return oc_fail(scan->error, OC_ERROR_LIMIT, "nests messages more than %d deep, at byte %td",
                       DEEPEST_MESSAGE, f->start - scan->start);
    if (!emit_tag(scan, f) || !emit(scan, room, sizeof room))
        return false;
    size_t first = scan->size;
    if (!scan_message(scan, f->known->descriptor, f->payload, f->end, depth + 1))
        return false;
    uint8_t *length = scan->skeleton + first - PADDED_LENGTH;
    for (int i = 0; i < PADDED_LENGTH; i++)
        length[i] = ((scan->size - first) >> (7 * i) & 0x7f) | (i + 1 < PADDED_LENGTH ? 0x80 : 0);
    return true;
}

/* protobuf-c merges the copies of a singular message in quadratic time, and ends a string at a NUL,
 * which could make two names one. `seen` has a bit for each of the message's fields. */
static bool is_decodable(const scanner *scan, const field *f, uint64_t bit, uint64_t *seen) {
    if (f->known->type == PROTOBUF_C_TYPE_STRING &&
        memchr(f->payload, '\0', (size_t)(f->end - f->payload)))
        return refuse(scan, f->start, "a string holds a NUL");
    if (f->known->type == PROTOBUF_C_TYPE_MESSAGE && f->known->label != PROTOBUF_C_LABEL_REPEATED) {
        if (*seen & bit)
            return refuse(scan, f->start, "a field is given twice");
        *seen |= bit;
    }
    return true;
}

static bool scan_message(scanner *scan, const ProtobufCMessageDescriptor *descriptor,
                         const uint8_t *at, const uint8_t *end, int depth) {
    bool is_tensor = descriptor == &onnx__tensor_proto__descriptor;
    uint64_t seen = 0;
    bool ok = true;
    while (ok && at < end) {
        field f = {.start = at};
        if (!read_field(scan, descriptor, end, &f) ||
            (f.known && !is_decodable(scan, &f, 1ULL << (f.known - descriptor->fields), &seen)))
            return false;
        if (f.known && f.known->type == PROTOBUF_C_TYPE_MESSAGE)
            ok = scan_submessage(scan, &f, depth);
        else if (f.known && is_tensor && f.known->id == RAW_DATA_FIELD)
            ok = emit_reference(scan, &f);
        else
            ok = emit(scan, f.start, (size_t)(f.end - f.start));
        at = f.end;
    }
    return ok;
}

oc_items oc_field_items(const void *message, const ProtobufCFieldDescriptor *f) {
    void *member = (char *)message + f->offset;
    const void *quantifier = (const char *)message + f->quantifier_offset;
    if (f->label == PROTOBUF_C_LABEL_REPEATED)
        return (oc_items){*(void **)member, *(const size_t *)quantifier};
    if (f->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return (oc_items){member, *(const uint32_t *)quantifier == f->id};
    return (oc_items){member, f->quantifier_offset ? *(const protobuf_c_boolean *)quantifier != 0
                                                   : *(void **)member != NULL};
}

size_t oc_field_item_size(const ProtobufCFieldDescriptor *f) {
    switch (f->type) {
    case PROTOBUF_C_TYPE_BYTES: return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE: return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE: return sizeof(int64_t);
    default: return sizeof(int32_t);
    }
}

void oc_field_set(void *message, const ProtobufCFieldDescriptor *f, oc_items items) {
    void *member = (char *)message + f->offset,
         *quantifier = (char *)message + f->quantifier_offset;
    if (f->label == PROTOBUF_C_LABEL_REPEATED) {
        *(void **)member = items.items;
        *(size_t *)quantifier = items.count;
    } else if (items.count > 0) {
        memcpy(member, items.items, oc_field_item_size(f));
        if (f->quantifier_offset)
            *(protobuf_c_boolean *)quantifier = true;
    }
}

const ProtobufCFieldDescriptor *oc_attr_field(oc_attr_kind kind) {
    /* In the order of oc_attr_kind. */
    static const unsigned numbers[OC_ATTR_KIND_COUNT] = {0, 2,  3,  4,  5,  6,  7, 8,
                                                         9, 10, 11, 22, 23, 14, 15};
    return protobuf_c_message_descriptor_get_field(&onnx__attribute_proto__descriptor,
                                                   numbers[kind]);
}

oc_string *oc_read_strings(oc_arena *arena, const ProtobufCBinaryData *texts, size_t count) {
    oc_string *strings = OC_NEW_ARRAY(arena, oc_string, count);
    for (size_t i = 0; i < count; i++)
        strings[i] = (oc_string){oc_arena_substring(arena, (char *)texts[i].data, texts[i].len),
                                 texts[i].len};
    return strings;
}

ProtobufCBinaryData *oc_write_strings(oc_arena *arena, const oc_string *strings, size_t count) {
    ProtobufCBinaryData *texts = OC_NEW_ARRAY(arena, ProtobufCBinaryData, count);
    for (size_t i = 0; i < count; i++)
        texts[i] = (ProtobufCBinaryData){strings[i].size, (uint8_t *)strings[i].bytes};
    return texts;
}

static void resolve_references(ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    if (descriptor == &onnx__tensor_proto__descriptor) {
        Onnx__TensorProto *tensor = (Onnx__TensorProto *)message;
        if (tensor->has_raw_data)
            memcpy(&tensor->raw_data, tensor->raw_data.data, sizeof tensor->raw_data);
        return;
    }
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        if (descriptor->fields[i].type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        oc_items inner = oc_field_items(message, &descriptor->fields[i]);
        for (size_t j = 0; j < inner.count; j++)
            resolve_references(((ProtobufCMessage **)inner.items)[j]);
    }
}

typedef struct {
    oc_arena *arena;
    size_t left;
    bool is_spent;
} budget;

static void *allocate(void *context, size_t size) {
    budget *b = context;
    void *memory = size <= b->left ? oc_arena_try_alloc(b->arena, 1, size) : NULL;
    b->left -= memory ? size : 0;
    b->is_spent |= !memory;
    return memory;
}

static void keep(void *context, void *memory) {
    (void)context;
    (void)memory;
}

static ProtobufCMessage *decode_skeleton(oc_arena *arena, const scanner *scan) {
    size_t described = (size_t)(scan->end - scan->start) - scan->referenced_bytes;
    budget b = {arena, BASIC_BUDGET + BUDGET_PER_BYTE * described};
    ProtobufCAllocator allocator = {allocate, keep, &b};
    ProtobufCMessage *message =
        protobuf_c_message_unpack(scan->root, &allocator, scan->size, scan->skeleton);
    if (message && scan->reference_count > 0)
        resolve_references(message);
    else if (!message && b.is_spent)
        oc_fail(scan->error, OC_ERROR_LIMIT, "takes too much memory to decode");
    else if (!message)
        oc_fail(scan->error, OC_ERROR_MODEL, "is damaged: one of its fields cannot be decoded");
    return message;
}

void *oc_wire_decode(oc_arena *arena, const ProtobufCMessageDescriptor *descriptor, oc_string bytes,
                     oc_error *error) {
    if (bytes.size == 0)
        return oc_message_new(arena, descriptor, NULL);
    const uint8_t *start = (const uint8_t *)bytes.bytes;
    scanner scan = {start, start + bytes.size, descriptor, .error = error};
    bool ok = scan_message(&scan, descriptor, scan.start, scan.end, 0);
    if (ok && scan.size > INT32_MAX)
        ok = oc_fail(error, OC_ERROR_LIMIT, "holds more than 2 GiB besides its weights");
    ProtobufCMessage *message = ok ? decode_skeleton(arena, &scan) : NULL;
    free(scan.skeleton);
    return message;
}

bool oc_wire_fits(const ProtobufCMessage *message) {
    return protobuf_c_message_get_packed_size(message) <= INT32_MAX;
}

typedef struct {
    ProtobufCBuffer base;
    oc_sink *output;
} output_buffer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    oc_sink_write(((output_buffer *)buffer)->output, bytes, size);
}

void oc_wire_write(const ProtobufCMessage *message, oc_sink *output) {
    output_buffer buffer = {{append}, output};
    protobuf_c_message_pack_to_buffer(message, &buffer.base);
}

static void copy_and_strip(oc_arena *arena, ProtobufCMessage *message,
                           const ProtobufCFieldDescriptor *f) {
    oc_items inner = oc_field_items(message, f);
    ProtobufCMessage **items = inner.items;
    if (f->label == PROTOBUF_C_LABEL_REPEATED)
        *(void **)((char *)message + f->offset) = items =
            OC_COPY_ARRAY(arena, ProtobufCMessage *, items, inner.count);
    for (size_t i = 0; i < inner.count; i++) {
        if (f->descriptor != &onnx__tensor_proto__descriptor)
            items[i] = oc_message_new(arena, f->descriptor, items[i]);
        oc_message_strip(arena, items[i]);
    }
}

void oc_message_strip(oc_arena *arena, ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    bool is_modelled = descriptor == &onnx__model_proto__descriptor ||
                       descriptor == &onnx__graph_proto__descriptor;
    for (unsigned i = 0; i < descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *f = &descriptor->fields[i];
        if (strcmp(f->name, "doc_string") == 0)
            *(char **)((char *)message + f->offset) = NULL;
        else if (strcmp(f->name, "metadata_props") == 0 && !is_modelled)
            *(size_t *)((char *)message + f->quantifier_offset) = 0;
        else if (f->type == PROTOBUF_C_TYPE_MESSAGE)
            copy_and_strip(arena, message, f);
    }
}

bool oc_has_training_info(const Onnx__ModelProto *model) {
    for (unsigned i = 0; i < model->base.n_unknown_fields; i++)
        if (model->base.unknown_fields[i].tag == TRAINING_INFO_FIELD)
            return true;
    return false;
}

void *oc_message_new(oc_arena *arena, const ProtobufCMessageDescriptor *descriptor,
                     const void *source) {
    if (source)
        return oc_arena_copy(arena, source, descriptor->sizeof_message);
    void *message = oc_arena_alloc(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

Onnx__StringStringEntryProto *oc_message_new_entry(oc_arena *arena, const char *key,
                                                   const char *value) {
    Onnx__StringStringEntryProto *entry =
        oc_message_new(arena, &onnx__string_string_entry_proto__descriptor, NULL);
    entry->key = (char *)key;
    entry->value = (char *)value;
    return entry;
}
