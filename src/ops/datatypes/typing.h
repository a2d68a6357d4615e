/* What the files of datatype inference share. */
#ifndef OC_OPS_DATATYPES_TYPING_H
#define OC_OPS_DATATYPES_TYPING_H

#include "ops/row.h"

oc_typing oc_typing_of(oc_datatype type);
/* FLOAT32, which claims nothing. */
oc_typing oc_untyped(void);
/* With the tensor's extremes as its bounds. */
oc_typing oc_typing_measured(oc_datatype type, const oc_tensor *tensor);

/* Its constant elements, or NULL. As in qonnx, the default of an input is taken to stand. */
const oc_tensor *oc_stored_numbers(const oc_value *value);

static inline bool oc_is_scaled(oc_datatype type) {
    return type.kind == OC_DATATYPE_SCALED_INT || type.kind == OC_DATATYPE_SCALED_MINIFLOAT;
}

#endif
