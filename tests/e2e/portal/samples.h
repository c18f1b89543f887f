/* Requests that cover every route of the portal, on the warehouse of access/fixture.h. */
#pragma once

#include "tests/e2e/portal/client.h"

/* Every name in the rows that access_test.c hides from ann and cyd contains it. */
#define HIDDEN "hidden"
#define HIDDEN_JOB "77000001"
#define HIDDEN_ARRAY "77000002"

typedef struct {
    const char *target;
    const char *form; /* NULL for GET */
    bool is_static;
} SampleRequest;

/* Returns an array that ends with {}. */
const SampleRequest *list_sample_requests(void);

/* Sends `request` as the test's role `name`. */
HttpReply send_sample(const TestServer *portal, const char *name, const SampleRequest *request);

/* Returns the status and the body, without the times at which pages are made. */
const char *describe_reply(HttpReply reply);
