/* A pass is a name, a line of help, typed options, and rules keyed by their root operator. */
#ifndef ONNXCLEAN_PASS_H
#define ONNXCLEAN_PASS_H

#include "onnxclean/error.h"

OC_BEGIN_API

enum { OC_PASS_ABI = OC_ABI };

typedef struct oc_rewriter oc_rewriter;

typedef enum {
    OC_OPTION_BOOL,
    OC_OPTION_INT, /* from 0 up */
    OC_OPTION_REAL,
    OC_OPTION_CHOICE,
    OC_OPTION_LIST,       /* of strings */
    OC_OPTION_OPERATORS,  /* a list of operators of ONNX or qonnx */
    OC_OPTION_ATTRIBUTES, /* a list of their attributes */
} oc_option_kind;

typedef struct {
    const char *name;
    oc_option_kind kind;
    const char *fallback; /* spelled as in a pipeline file; NULL if there is no default */
    const char *help;
    const char *const *choices; /* ends in NULL */
} oc_option;

typedef struct {
    const char *op_type; /* a standard operator of the default domain, or "*" for every node */
    /* Checks first, and edits only once it is certain. Returns whether it rewrote the node. */
    bool (*apply)(oc_rewriter *rewriter, oc_node *node);
    const char *name; /* by which messages tell it from the others of its pass; may be NULL */
    const struct oc_text_rule *text; /* the library's own */
} oc_rule;

/* A rule that is named after its function. */
#define OC_RULE(op_type, apply)                                                                    \
    { op_type, apply, #apply }

typedef struct {
    int abi; /* OC_PASS_ABI */
    const char *name, *help;
    const oc_option *options; /* ends in {0}; may be NULL */
    /* Either rules, which end in {0} and are applied until none matches, or a function. */
    const oc_rule *rules;
    void (*run)(oc_rewriter *rewriter);
    /* Refuses options that make no sense together, before any model is opened. May be NULL.
     * It may use only the oc_option_ functions and oc_rewriter_fail. */
    void (*check_options)(oc_rewriter *rewriter);
    /* The name of a shipped file of text rules, which come before `rules` or in their place. */
    const char *rule_file;
    /* Whether the types of the results that its rules make are saved, as qonnx needs them. */
    bool declares_results;
} oc_pass;

bool oc_option_is_set(const oc_rewriter *rewriter, const char *name);
/* One that is not set and has no default reads as false, 0 or NULL. */
bool oc_option_bool(const oc_rewriter *rewriter, const char *name);
int64_t oc_option_int(const oc_rewriter *rewriter, const char *name);
double oc_option_real(const oc_rewriter *rewriter, const char *name);
/* The position among the option's choices. */
size_t oc_option_choice(const oc_rewriter *rewriter, const char *name);
/* NULL past the last. */
const char *oc_option_item(const oc_rewriter *rewriter, const char *name, size_t index);
bool oc_option_lists(const oc_rewriter *rewriter, const char *option, const char *name);
/* The same, but an option that is not set selects everything. */
bool oc_option_selects(const oc_rewriter *rewriter, const char *option, const char *name);

OC_END_API
#endif
