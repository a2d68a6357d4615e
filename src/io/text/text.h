/* ONNX's text syntax, as onnx.parser reads it and onnx.printer writes it. */
#ifndef OC_IO_TEXT_TEXT_H
#define OC_IO_TEXT_TEXT_H

#include "base/text.h"
#include "io/wire.h"

/* The message lives in `arena` and keeps no pointer into `text`, which needs no NUL at its end.
 * An error starts with the line and the column. */
Onnx__ModelProto *oc_text_parse(oc_arena *arena, const char *text, size_t size, oc_error *error);

/* Appends a model that the exporter made, with every tensor's values exact. What the syntax has no
 * place for is left out if it only documents, such as a node's doc string, and is an error if it
 * has a meaning. */
bool oc_text_print(const Onnx__ModelProto *model, oc_text *text, oc_error *error);

#endif
