/* A count of bytes in use, shared with the objects that it counts, since they may outlive it. */
#ifndef OC_BASE_ACCOUNT_H
#define OC_BASE_ACCOUNT_H

#include "base/shared.h"

typedef struct {
    oc_shared shared;
    atomic_size_t bytes;
} oc_account;

/* What one object has been charged. Zeroed, it is on no account. */
typedef struct {
    oc_account *account;
    size_t bytes;
} oc_charge;

/* The caller releases its `shared`. */
oc_account *oc_account_new(void);
/* Does nothing if `account` is NULL. A charge stays on one account. */
void oc_charge_add(oc_charge *charge, oc_account *account, size_t bytes);
void oc_charge_refund(oc_charge *charge);

#endif
