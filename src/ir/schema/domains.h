/* The standard domains, compiled from data/operators.tsv. */
#ifndef OC_IR_SCHEMA_DOMAINS_H
#define OC_IR_SCHEMA_DOMAINS_H

#include "ir/schema.h"

typedef struct {
    const char *name;
    int64_t newest_opset;
    const int64_t *ir_versions; /* of each opset, from 1 up */
} oc_domain;

/* Ends in {0}. */
extern const oc_domain oc_domains[];

#endif
