#define oc_node_has(n, t)                                                                          \
    oc_node_is_any(n, (const char *const[]){"Add", "Mul", "Max", "Min", "And", "Or", "Xor", "Sum", \
                                            "Equal", NULL})
#define OC_MOVEMENT 1
#define oc_node_class(n) oc_node_is_any(n, (const char *const[]){"Reshape", "Transpose", NULL})
