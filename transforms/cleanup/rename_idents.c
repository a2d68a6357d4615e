/* RenameIdents: gives values, nodes and dimensions names that are valid and distinct identifiers.
 *
 *     "a/b:0", "a.b:0", "7", "int"   ->   a_b_0, a_b_0_1, value_7, int_
 *
 * Names that are fine are handed out first, so none of them has to make way for a repaired one. */
#include "onnxclean/naming.h"

#include <string.h>

/* The names of one kind of thing. */
typedef struct {
    oc_name_pool names;
    const char *kind;
} name_pool;

static name_pool new_pool(oc_rewriter *rewriter, const char *kind) {
    return (name_pool){oc_new_name_pool(rewriter), kind};
}

/* Each word has a space on either side. A word of several languages stands once. */
static const char *const keywords[] = {
    /* C */
    " _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal128 _Decimal32 _Decimal64 _Generic "
    "_Imaginary _Noreturn _Pragma _Static_assert _Thread_local NULL alignas alignof asm auto bool "
    "break case char const constexpr continue default do double else enum extern false float for "
    "goto if inline int long nullptr register restrict return short signed sizeof static "
    "static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned "
    "void volatile while ",
    /* C++ */
    " and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return co_yield "
    "compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export "
    "friend mutable namespace new noexcept not not_eq operator or or_eq private protected public "
    "reinterpret_cast requires static_cast template this throw try typeid typename using virtual "
    "wchar_t xor xor_eq ",
    /* Rust */
    " _ Self abstract as async await become box crate dyn final fn gen impl in let loop macro "
    "match mod move mut override priv pub ref self super trait type unsafe unsized use where "
    "yield ",
    /* Python */
    " False None True assert def del elif except finally from global import is lambda nonlocal "
    "pass raise with ",
};

static bool is_keyword(const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < OC_COUNT(keywords); i++)
        for (const char *at = strstr(keywords[i], name); at; at = strstr(at + 1, name))
            if (at[-1] == ' ' && at[size] == ' ')
                return true;
    return false;
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* As at the "M" of "MatMul", "conv2Mul" and "RMSMul". `c` is not the first character. */
static bool starts_word(const char *c) {
    return is_upper(*c) && (is_lower(c[-1]) || (c[-1] != '_' && is_lower(c[1])));
}

/* The nearest name that generated C, C++, Rust and Python can use, which is `name` itself if that
 * is one. The pool's kind goes before a name that does not start with a letter. */
static const char *spelling(const name_pool *pool, const char *name) {
    oc_rewriter *rewriter = pool->names.rewriter;
    bool snake_case = oc_option_bool(rewriter, "snake_case");
    bool inner_underscores = oc_option_bool(rewriter, "inner_underscores");
    char *spelled = oc_scratch(rewriter, (snake_case ? 2 : 1) * strlen(name) + 1, 1);
    size_t size = 0;
    bool has_gap = false;
    for (const char *c = name; *c; c++) {
        if (!is_upper(*c) && !is_lower(*c) && !is_digit(*c) && (*c != '_' || inner_underscores)) {
            has_gap = true;
            continue;
        }
        bool separates = size > 0 && (has_gap || (snake_case && starts_word(c)));
        if (separates && spelled[size - 1] != '_' && *c != '_')
            spelled[size++] = '_';
        spelled[size++] = (char)(snake_case && is_upper(*c) ? *c - 'A' + 'a' : *c);
        has_gap = false;
    }
    if (size == 0)
        return pool->kind;
    if (is_digit(spelled[0]) || (inner_underscores && is_keyword(spelled)))
        return oc_scratch_format(rewriter, "%s_%s", pool->kind, spelled);
    return is_keyword(spelled) ? oc_scratch_format(rewriter, "%s_", spelled) : spelled;
}

/* Lets `holder` keep its name if that is fine, or if it must, and no other has done so. */
static void reserve(const name_pool *pool, const char *name, const void *holder, bool must) {
    if (!*oc_name_holder(&pool->names, name) && (must || strcmp(spelling(pool, name), name) == 0))
        oc_allot_name(&pool->names, name, holder);
}

static bool holds(const name_pool *pool, const char *name, const void *holder) {
    return *oc_name_holder(&pool->names, name) == holder;
}

static const char *allot(const name_pool *pool, const char *wanted, const void *holder) {
    oc_rewriter_commit(pool->names.rewriter);
    return oc_allot_name(&pool->names, spelling(pool, wanted), holder);
}

static bool must_keep_name(oc_rewriter *rewriter, const oc_value *value) {
    return oc_option_bool(rewriter, "keep_interface") &&
           oc_value_graph(value) == oc_model_graph(oc_rewriter_model(rewriter)) &&
           (oc_value_is_input(value) || oc_value_is_output(value));
}

/* A function is a scope of its own. Subgraphs are not, as importers often inline them. The inputs
 * and outputs are listed first, so they get the plainest names. */
static void rename_values(oc_rewriter *rewriter, oc_graph *root, const char **wanted) {
    name_pool pool = new_pool(rewriter, "value");
    oc_value **values = oc_list_values(rewriter, root);
    for (oc_value **value = values; *value; value++)
        reserve(&pool, oc_value_name(*value), *value, must_keep_name(rewriter, *value));
    for (oc_value **value = values; *value; value++)
        if (!holds(&pool, oc_value_name(*value), *value))
            wanted[oc_value_id(*value)] =
                oc_allot_name(&pool.names, spelling(&pool, oc_value_name(*value)), *value);
    oc_rename_values(rewriter, values, wanted);
}

/* Saving writes what was folded in a function as such a node, after this pass has run. */
static bool is_saved_constant(const oc_node *node) {
    return !*oc_node_name(node) && oc_graph_is_function(oc_node_graph(node)) &&
           (oc_node_is(node, "Constant") ||
            (oc_node_is(node, "Cast") && oc_made_by(oc_node_input(node, 0), "Constant")));
}

static void rename_nodes(oc_rewriter *rewriter, const oc_model *model) {
    name_pool pool = new_pool(rewriter, "node");
    OC_FOR_ALL_NODES(node, model)
        reserve(&pool, oc_node_name(node), node, oc_node_is_kept(node));
    OC_FOR_ALL_NODES(node, model) {
        const char *name = oc_node_name(node);
        if (!holds(&pool, name, node) && !oc_node_is_kept(node) && !is_saved_constant(node))
            oc_node_set_name(node, allot(&pool, *name ? name : oc_node_op_type(node), node));
    }
}

static void reserve_interface_dims(const name_pool *pool, const oc_value *value,
                                   const void *holder) {
    const oc_type *type = oc_value_declared_type(value);
    for (; type && must_keep_name(pool->names.rewriter, value); type = oc_type_element(type))
        for (int64_t i = 0; i < oc_type_rank(type); i++)
            if (oc_dim_text(oc_type_dims(type)[i]))
                reserve(pool, oc_dim_text(oc_type_dims(type)[i]), holder, true);
}

static void rename_dims(oc_rewriter *rewriter, oc_model *model) {
    name_pool pool = new_pool(rewriter, "dim");
    size_t count = 0;
    while (oc_model_dim_name(model, count))
        count++;
    const char **names = oc_scratch(rewriter, count, sizeof *names);
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(model)); *value; value++)
        reserve_interface_dims(&pool, *value, model);
    for (size_t i = 0; i < count; i++) {
        names[i] = oc_model_dim_name(model, i);
        reserve(&pool, names[i], model, false);
    }
    for (size_t i = 0; i < count; i++)
        if (!holds(&pool, names[i], model))
            oc_model_replace_dim(model, names[i],
                                 oc_dim_named(model, allot(&pool, names[i], model)));
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const char **wanted = oc_no_names(rewriter);
    for (size_t i = 0; oc_model_root(model, i); i++)
        rename_values(rewriter, oc_model_root(model, i), wanted);
    rename_nodes(rewriter, model);
    rename_dims(rewriter, model);
}

const oc_pass oc_rename_idents = {
    OC_PASS_ABI,
    "RenameIdents",
    "Make the names of values, nodes and sizes distinct identifiers in C, C++, Rust and Python",
    (const oc_option[]){
        {"snake_case", OC_OPTION_BOOL, "false", "also turn MatMulOut into mat_mul_out"},
        {"inner_underscores", OC_OPTION_BOOL, "false",
         "use underscores only singly and between words, so that _a__b becomes a_b"},
        {"keep_interface", OC_OPTION_BOOL, "false",
         "leave the names of the inputs and outputs, and of their sizes, as they are"},
        {0},
    },
    .run = run,
};
