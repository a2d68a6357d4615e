/* Reading the values of typed options from text. */
#ifndef OC_PIPELINE_OPTIONS_H
#define OC_PIPELINE_OPTIONS_H

#include "pipeline/yaml_tree.h"
#include "rewrite/run.h"

/* `options` ends in {0}, or is NULL. */
size_t oc_count_options(const oc_option *options);
bool oc_option_is_list(const oc_option *option);
/* `owner` names what has the options, for the message. */
const oc_option *oc_find_option(oc_arena *arena, const char *owner, const oc_option *options,
                                const char *name, oc_error *error);

/* Both mark the setting as set. A list gains the text as one more item, uncopied. */
bool oc_setting_parse(oc_arena *arena, const oc_option *option, const char *text,
                      oc_setting *setting, oc_error *error);
bool oc_setting_read(oc_arena *arena, const oc_option *option, const oc_yaml *node,
                     oc_setting *setting, oc_error *error);

/* A setting for each option, none of them set. */
oc_setting *oc_settings_new(oc_arena *arena, const oc_option *options);
bool oc_settings_fill_defaults(oc_arena *arena, const oc_option *options, oc_setting *settings,
                               oc_error *error);
bool oc_settings_equal(const oc_option *options, const oc_setting *a, const oc_setting *b);

/* Takes every spelling of a truth value. */
bool oc_parse_truth(const char *text, int64_t *truth);

#endif
