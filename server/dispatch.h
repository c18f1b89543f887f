/* Turns an HTTP message into a response: it checks the limits, authenticates, finds the route,
 * opens the session and reports errors. */
#pragma once

#include "server/admission.h"
#include "server/authentication.h"

/* What the threads of a server share. It borrows its members. */
typedef struct {
    const Authenticator *authenticator;
    const ServerLimits *limits;
    const char *base_path;
    const char *config_path; /* --config, or NULL */
    ConnectionPool *pool;
    AdmissionQueue *admission_queue;
} Dispatcher;

/* A request as it was received. */
typedef struct {
    HttpMethod method;
    const char *target;       /* the encoded path and query */
    const char *content_type; /* or NULL */
    Span body;
    bool is_body_too_large; /* `body` is then incomplete */
    Credentials credentials;
} HttpMessage;

/* Fills the initialized `response`, and flushes it. Any thread may call it. */
void dispatcher_handle_message(const Dispatcher *dispatcher, const HttpMessage *message,
                               Response *response);
