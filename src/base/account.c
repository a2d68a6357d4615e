#include "base/account.h"

#include "base/arena.h"

#include <stdlib.h>

static void destroy(oc_shared *shared) {
    free(shared);
}

oc_account *oc_account_new(void) {
    oc_account *account = oc_alloc(sizeof *account);
    account->shared.destroy = destroy;
    return account;
}

void oc_charge_add(oc_charge *charge, oc_account *account, size_t bytes) {
    if (!account)
        return;
    if (!charge->account)
        charge->account = (oc_account *)oc_shared_retain(&account->shared);
    charge->account->bytes += bytes;
    charge->bytes += bytes;
}

void oc_charge_refund(oc_charge *charge) {
    if (!charge->account)
        return;
    charge->account->bytes -= charge->bytes;
    oc_shared_release(&charge->account->shared);
    *charge = (oc_charge){0};
}
