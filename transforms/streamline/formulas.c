/* The steps of streamlining that are text rules alone. Each has a file of its name beside this one.
 */
#include "onnxclean/pass.h"

const oc_pass oc_convert_bipolar_to_xnor = {
    OC_ABI,
    "ConvertBipolarToXnor",
    "Replace a MatMul of -1 and +1 with XnorPopcountMatMul of bits",
    .rule_file = "convert_bipolar_to_xnor",
};

const oc_pass oc_make_max_pool_nhwc = {
    OC_ABI,
    "MakeMaxPoolNHWC",
    "Write a channels-last MaxPool as the MaxPoolNHWC that FINN knows",
    .rule_file = "make_max_pool_nhwc",
};
