/* The inside of a profile: the rules of a file in data/importers/ that apply to one version. */
#ifndef OC_IMPORTERS_PROFILE_H
#define OC_IMPORTERS_PROFILE_H

#include "importers/condition.h"
#include "onnxclean/importer.h"

typedef enum { OC_ABOUT_MODEL, OC_ABOUT_NODE, OC_ABOUT_VALUE, OC_ABOUT_COUNT } oc_about;

/* How files spell them. */
extern const char *const oc_effect_names[OC_EFFECT_COUNT], *const oc_about_names[OC_ABOUT_COUNT];

typedef struct {
    oc_about about;
    const oc_condition *condition;
    oc_effect effect;
    const char *reason;
    const char *advice;        /* what helps outside onnxclean, or NULL */
    const char *since, *until; /* the first and last version with the fault, or NULL */
    bool is_default;           /* applies whenever no version is named */
    bool is_past;              /* it applies only for that reason */
} oc_importer_rule;

struct oc_profile {
    oc_arena arena;
    const char *name;           /* also that of its pipeline */
    const char *other_pipeline; /* that may cure what its own does not, or NULL */
    const char *described;      /* the version that the file was written for */
    const char *version;        /* the one asked for, or NULL */
    const oc_yaml *operators;   /* lists by domain; NULL if it takes any */
    OC_VECTOR(oc_importer_rule) rules;
};

/* `version` may be NULL. */
oc_profile *oc_profile_parse(const char *name, const char *version, const char *text,
                             oc_error *error);
/* The one asked for, else the one described. */
const char *oc_profile_version(const oc_profile *profile);
/* Whether the version asked for came after the one described. */
bool oc_profile_is_outdated(const oc_profile *profile);

#endif
