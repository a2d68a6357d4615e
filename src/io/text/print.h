/* What the parts of the printer share. The first error is kept, and printing goes on. */
#ifndef OC_IO_TEXT_PRINT_H
#define OC_IO_TEXT_PRINT_H

#include "io/text/syntax.h"

typedef struct {
    oc_text *text;
    oc_error *error;
    oc_arena scratch;
    int depth; /* of indentation */
    bool has_failed;
} oc_printer;

static inline void oc_print(oc_printer *printer, const char *text) {
    oc_text_add(printer->text, text);
}

/* What goes before the item at `index` of a list. */
static inline void oc_print_comma(oc_printer *printer, size_t index) {
    oc_print(printer, index ? ", " : "");
}

/* Fails because the syntax cannot hold `what`. */
void oc_print_refuse(oc_printer *printer, const char *what);
void oc_print_new_line(oc_printer *printer);

void oc_print_bytes(oc_printer *printer, ProtobufCBinaryData bytes);
void oc_print_string(oc_printer *printer, const char *string);
/* Whether it reads back without quotes wherever it stands. */
bool oc_is_plain_name(const char *name);
void oc_print_name(oc_printer *printer, const char *name);
void oc_print_dotted_name(oc_printer *printer, const char *name);
/* Never looks like an integer. */
void oc_print_real(oc_printer *printer, double number, bool single);
void oc_print_entries(oc_printer *printer, Onnx__StringStringEntryProto *const *entries,
                      size_t count);

void oc_print_type(oc_printer *printer, const Onnx__TypeProto *type);
void oc_print_tensor(oc_printer *printer, const Onnx__TensorProto *tensor, bool is_initializer);

#endif
