/* The passes with their options, and the shipped pipelines. */
#include "onnxclean/program.h"
#include "pipeline/options.h"
#include "show/display.h"

#include <stdlib.h>

static json_t *option_json(const oc_option *option) {
    static const char *const kinds[] = {
        [OC_OPTION_BOOL] = "bool",      [OC_OPTION_INT] = "int",   [OC_OPTION_REAL] = "real",
        [OC_OPTION_CHOICE] = "choice",  [OC_OPTION_LIST] = "list", [OC_OPTION_OPERATORS] = "list",
        [OC_OPTION_ATTRIBUTES] = "list"};
    json_t *choices = option->choices ? json_array() : NULL;
    for (const char *const *choice = option->choices; choice && *choice; choice++)
        json_array_append_new(choices, oc_json_text(*choice));
    return json_pack("{so ss so* so so}", "name", oc_json_text(option->name), "kind",
                     kinds[option->kind], "choices", choices, "default",
                     oc_json_text(option->fallback), "help", oc_json_text(option->help));
}

static json_t *pass_json(const oc_pass *pass) {
    json_t *options = json_array();
    for (size_t i = 0; i < oc_count_options(pass->options); i++)
        json_array_append_new(options, option_json(&pass->options[i]));
    return json_pack("{ss so so}", "name", pass->name, "help", oc_json_text(pass->help), "options",
                     options);
}

static void show_pass(const oc_display *display, const oc_pass *pass) {
    OC_SHOW(display, "%s: %s", pass->name, pass->help);
    for (const oc_option *option = pass->options; option && option->name; option++) {
        char *expected = oc_option_describe(option);
        OC_SHOW(display, "  %s (%s)", option->name, expected);
        OC_SHOW(display, "      %s", option->help);
        free(expected);
    }
}

/* Each row is an object with a name, and with `key` for the rest of its line. */
static void show_rows(const oc_display *display, json_t *rows, int width, const char *key) {
    if (display->is_json)
        oc_show_json(display, json_incref(rows));
    for (size_t i = 0; !display->is_json && i < json_array_size(rows); i++)
        OC_SHOW(display, "%-*s %s", width,
                json_string_value(json_object_get(json_array_get(rows, i), "name")),
                json_string_value(json_object_get(json_array_get(rows, i), key)));
    json_decref(rows);
}

bool oc_show_passes(const oc_display *display, const oc_registry *registry, const char *name,
                    oc_error *error) {
    if (!name) {
        json_t *rows = json_array();
        for (size_t i = 0; oc_registry_pass(registry, i); i++)
            json_array_append_new(rows, pass_json(oc_registry_pass(registry, i)));
        show_rows(display, rows, 27, "help");
        return true;
    }
    const oc_pass *pass = oc_registry_find(registry, name, error);
    if (pass && display->is_json)
        oc_show_json(display, pass_json(pass));
    else if (pass)
        show_pass(display, pass);
    return pass;
}

/* The name is that of a shipped pipeline, all of which can be read. */
static json_t *pipeline_json(const char *name, oc_error *error) {
    const char *text = oc_shipped_pipeline_text(name, error);
    oc_pipeline *pipeline = oc_pipeline_new(NULL);
    oc_pipeline_add_text(pipeline, text, strlen(text), error);
    json_t *json = json_pack("{ss ss ss}", "name", name, "description",
                             oc_pipeline_description(pipeline), "text", text);
    oc_pipeline_free(pipeline);
    return json;
}

bool oc_show_pipelines(const oc_display *display, const char *name, oc_error *error) {
    if (!name) {
        json_t *rows = json_array();
        for (size_t i = 0; oc_shipped_pipeline_name(i); i++)
            json_array_append_new(rows, pipeline_json(oc_shipped_pipeline_name(i), error));
        show_rows(display, rows, 14, "description");
        return true;
    }
    const char *text = oc_shipped_pipeline_text(name, error);
    if (text && display->is_json)
        oc_show_json(display, pipeline_json(name, error));
    for (const char *end = NULL; text && !display->is_json && (end = strchr(text, '\n'));
         text = end + 1)
        OC_SHOW(display, "%.*s", (int)(end - text), text);
    return text;
}
