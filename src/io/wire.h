/* Between bytes and messages: protobuf-c, made safe for any file and cheap for large ones. */
#ifndef OC_IO_WIRE_H
#define OC_IO_WIRE_H

#include "io/file.h"
#include "io/onnx.pb-c.h"
#include "ir/attribute.h"

/* The message lives in `arena`, but for each tensor's raw_data, which points into `bytes`. */
void *oc_wire_decode(oc_arena *arena, const ProtobufCMessageDescriptor *descriptor, oc_string bytes,
                     oc_error *error);
/* Whether protobuf's readers would accept it, which they do below 2 GiB. */
bool oc_wire_fits(const ProtobufCMessage *message);
void oc_wire_write(const ProtobufCMessage *message, oc_sink *output);

/* What a field holds, as an array. A field that is not repeated has one item, or none. */
typedef struct {
    void *items;
    size_t count;
} oc_items;

oc_items oc_field_items(const void *message, const ProtobufCFieldDescriptor *f);
size_t oc_field_item_size(const ProtobufCFieldDescriptor *f);
/* For a field that is in no oneof. A repeated one keeps the array. */
void oc_field_set(void *message, const ProtobufCFieldDescriptor *f, oc_items items);
/* The field of an AttributeProto that holds this kind; NULL for an undefined one. */
const ProtobufCFieldDescriptor *oc_attr_field(oc_attr_kind kind);

/* The first copies the text, and adds a NUL to each. The second borrows it. */
oc_string *oc_read_strings(oc_arena *arena, const ProtobufCBinaryData *texts, size_t count);
ProtobufCBinaryData *oc_write_strings(oc_arena *arena, const oc_string *strings, size_t count);

/* Removes doc strings, and the metadata of all but models and graphs, which the IR holds. Messages
 * inside are copied first, as they may be shared. Tensors are not, as a writer has listed them. */
void oc_message_strip(oc_arena *arena, ProtobufCMessage *message);

/* Our schema leaves that field out, so it is among the unknown ones. */
bool oc_has_training_info(const Onnx__ModelProto *model);

/* A shallow copy of `source`, or an empty message if that is NULL. */
void *oc_message_new(oc_arena *arena, const ProtobufCMessageDescriptor *descriptor,
                     const void *source);
Onnx__StringStringEntryProto *oc_message_new_entry(oc_arena *arena, const char *key,
                                                   const char *value);

#endif
