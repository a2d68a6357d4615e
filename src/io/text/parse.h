/* What the parts of the parser share. Each function reads one phrase and returns its message. */
#ifndef OC_IO_TEXT_PARSE_H
#define OC_IO_TEXT_PARSE_H

#include "io/text/lexer.h"

/* A repeated field has no capacity of its own, so it is full whenever its count is a power of 2. */
static inline void *oc_parse_grow(oc_lexer *lexer, void *items, size_t count, size_t item_size) {
    size_t capacity = count;
    bool is_full = count != 1 && (count & (count - 1)) == 0;
    return is_full ? oc_arena_make_room(lexer->arena, items, count, &capacity, item_size) : items;
}

#define OC_MESSAGE(lexer, name) oc_message_new((lexer)->arena, &onnx__##name##__descriptor, NULL)
#define OC_APPEND(lexer, message, field, item)                                                     \
    ((message)->field = oc_parse_grow(lexer, (void *)(message)->field, (message)->n_##field,       \
                                      sizeof(__typeof__(*(message)->field))),                      \
     (message)->field[(message)->n_##field] = (item), (void)(message)->n_##field++)

/* Whether a type comes next, and not just a name that is spelled like one. */
bool oc_parse_sees_type(const oc_lexer *lexer);
Onnx__TypeProto *oc_parse_type(oc_lexer *lexer);
/* The elements of a tensor, or where they are kept. `place` is where its type began. */
Onnx__TensorProto *oc_parse_tensor(oc_lexer *lexer, oc_token place, const Onnx__TypeProto *type,
                                   char *name);
/* "key": "value" */
Onnx__StringStringEntryProto *oc_parse_entry(oc_lexer *lexer);

#endif
