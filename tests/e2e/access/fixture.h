/* A fixture: a warehouse whose owner is not a superuser, and roles that read it. All tests share
 * one server and its roles, so each test uses unique role names. */
#pragma once

#include "tests/e2e/harness/harness.h"

/* Returns this test's unique role name for `name`. It is also the user name of that role's jobs. */
const char *get_test_role_name(const char *name);

/* Loads the jobs of ann, bob and cyd as the role "owner", with one rejected row. The accounts are
 * physics, its child optics, and biology. Only the owner's role is created. */
void access_fixture_load(void);

/* Inserts the rows that a sacct dump of `cluster` cannot supply, such as accounts, budgets, samples
 * and mails. access_fixture_load() calls it. */
void access_fixture_insert_rows(const char *cluster);

/* Calls access_fixture_load(), then grants access to all users, to cyd as coordinator of physics,
 * and to dee as analyst. */
void access_fixture_load_and_grant(void);

TestProcess *run_as_test_role(const char *name, int status, const char *arguments);
PGconn *connect_as_test_role(const char *name);

/* Lets other users traverse the test's directory, and returns its path. */
const char *share_test_directory(void);
