/* The inside of a profile: the rules of a target file that apply to one version. */
#ifndef OC_IMPORTERS_PROFILE_H
#define OC_IMPORTERS_PROFILE_H

#include "importers/condition.h"
#include "onnxclean/importer.h"
#include "rewrite/rewriter.h"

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
    bool is_about_spelling;    /* it looks at names, storage or declarations */
    bool is_about_opset;
    uint64_t op_types; /* the oc_op_type_bit of each operator that it may be about */
} oc_importer_rule;

typedef struct oc_listed_operator {
    const char *domain;
    const struct oc_listed_operator *namesake;
} oc_listed_operator;

struct oc_profile {
    oc_arena arena;
    const char *name;           /* of an importer, or the path of a file */
    const char *pipeline;       /* the shipped one that makes a model fit */
    const char *other_pipeline; /* that may cure what its own does not, or NULL */
    const char *described;      /* the version that the file was written for, or NULL */
    const char *version;        /* the one asked for, or NULL */
    bool is_file;
    bool takes_any_operator, has_finite_inputs;
    oc_map operators;          /* by name: an oc_listed_operator */
    oc_number_set best_opsets; /* empty if all that it reads are as good */
    const oc_rule *lowerings;
    OC_VECTOR(oc_importer_rule) rules;
};

/* `version` may be NULL. */
oc_profile *oc_profile_parse(const char *name, const char *version, const char *text,
                             oc_error *error);
/* The path of a file is taken from `folder`, which is "" or ends in a slash. */
oc_profile *oc_profile_open_in(const char *folder, const char *importer, oc_error *error);
/* The one asked for, else the one described; NULL if there is neither. */
const char *oc_profile_version(const oc_profile *profile);
/* Whether the version asked for came after the one described. */
bool oc_profile_is_outdated(const oc_profile *profile);

/* How far a model is from fitting. */
typedef struct {
    bool is_at_other_opset;
    size_t wrong_places, faulty_places;
} oc_distance;

oc_distance oc_profile_distance(const oc_profile *profile, oc_model *model);
bool oc_is_nearer(oc_distance a, oc_distance b);

#endif
