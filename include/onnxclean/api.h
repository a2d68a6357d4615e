/* What every public header needs: linkage and the names of the opaque types.
 *
 * Ownership is the same throughout, unless a function says otherwise. What comes from one with
 * _new, _load, _parse, _clone or _retain in its name is the caller's, to be given to the matching
 * _free or _release, which accept NULL. Every other pointer is borrowed from the object it was read
 * from. Strings and arrays that are passed in are copied, and tensors and data are retained, so the
 * caller still frees or releases its own. Types and sizes must be of the model they are used in. */
#ifndef ONNXCLEAN_API_H
#define ONNXCLEAN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define OC_BEGIN_API _Pragma("GCC visibility push(default)") extern "C" {
#define OC_END_API                                                                                 \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define OC_BEGIN_API _Pragma("GCC visibility push(default)")
#define OC_END_API _Pragma("GCC visibility pop")
#endif

#define OC_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))

#define OC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The layout of the structures that outside code fills in: passes, operators and plug-ins. */
enum { OC_ABI = 2 };

typedef struct oc_attr oc_attr;
typedef struct oc_datum oc_datum;
typedef struct oc_graph oc_graph;
typedef struct oc_model oc_model;
typedef struct oc_node oc_node;
typedef struct oc_tensor oc_tensor;
typedef struct oc_type oc_type;
typedef struct oc_use oc_use;
typedef struct oc_value oc_value;

OC_BEGIN_API

/* The library's version, as "major.minor.patch". */
const char *oc_version(void);

OC_END_API
#endif
