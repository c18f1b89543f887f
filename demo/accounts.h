/* The accounts of the simulated cluster, and their departments. */
#pragma once

typedef struct {
    const char *name, *department;
} DemoAccount;

constexpr int DEMO_ACCOUNT_COUNT = 12;
extern const DemoAccount demo_accounts[DEMO_ACCOUNT_COUNT];
