/* Names that generated C, C++, Rust and Python can use as they are. */
#ifndef OC_TRANSFORMS_IDENTIFIER_H
#define OC_TRANSFORMS_IDENTIFIER_H

#include "onnxclean/rewrite.h"

typedef struct {
    bool snake_case;
    bool inner_underscores; /* each stands alone between two words */
} oc_name_style;

/* The nearest such name, which is `name` itself if that is one. `kind` goes before a name that
 * does not start with a letter. */
const char *oc_identifier_for(oc_rewriter *rewriter, const char *name, const char *kind,
                              oc_name_style style);

#endif
