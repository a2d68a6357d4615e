/* What the ending of a model's name stands for. The endings are those of onnx.load. */
#ifndef OC_IO_FORMAT_H
#define OC_IO_FORMAT_H

#include "onnxclean/tensor.h"

bool oc_names_text_syntax(const char *path);
/* The format that onnx reads from a file of that name, if it is one that we lack; else NULL. */
const char *oc_lacking_format(const char *path);

#endif
