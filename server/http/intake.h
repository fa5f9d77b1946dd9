/* A request on its way in: its route, its right to call, its body, and at last its line in the log. */
#ifndef NADIR_SERVER_HTTP_INTAKE_H
#define NADIR_SERVER_HTTP_INTAKE_H

#include "server/http/exchange.h"

/* The first two return false to close the connection. */
bool intake_begin(exchange *self);
bool intake_add(exchange *self, slice piece, int socket);
void intake_finish(exchange *self);
void intake_time_out(exchange *self, int socket);
void intake_record(exchange *self);

#endif
