/* What a file holds, by its first bytes or by its name. The endings are those of onnx.load. */
#ifndef OC_IO_FORMAT_H
#define OC_IO_FORMAT_H

#include "onnxclean/tensor.h"

bool oc_names_text_syntax(const char *path);
/* For a file that could not be read: replaces the message if its name or its first bytes tell
 * what it is. `path` may be NULL. */
void oc_explain_foreign_file(oc_string contents, const char *path, oc_error *error);
bool oc_looks_like_binary_model(oc_string contents);
bool oc_looks_like_text_syntax(oc_string contents);
/* Fails if the file only stands in for one that Git LFS has not fetched. */
bool oc_refuse_lfs_pointer(oc_string contents, oc_error *error);

#endif
