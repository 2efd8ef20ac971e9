/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_ERROR_H
#define MONITOR_ERROR_H

#include "monitor/protocol.h"
#include "sources/error.h"

/* Gives a struct control_error its code and its text. Is false. */
#define control_refuse(error, error_code, ...) \
	((error)->code = (error_code), host_refuse(&(error)->text, __VA_ARGS__))

#endif
