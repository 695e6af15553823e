/* SPDX-License-Identifier: GPL-2.0 */
/* The module's device, and the status that it gives. */
#ifndef TOOL_DEVICE_H
#define TOOL_DEVICE_H

#include "json.h"

/**
 * struct device - the open device
 * @fd: for ioctls
 * @status: as "dwunwind status --json" prints it
 * @error: after a failure, one line: the cause, and what to do
 */
struct device {
	int fd;
	json_object *status;
	char error[256];
};

/* Fails, too, if the module is of another version. */
bool device_open(struct device *device);
void device_close(struct device *device);

/*
 * Makes one ioctl, and returns 0 or an errno. An open device pins the module, so
 * it is open only for that long.
 */
int device_ask(unsigned long command, void *argument);

/* The status's entry for @module, or for the kernel if that is NULL. */
json_object *device_table(const struct device *device, const char *module);

/* A member of an object in the status; 0 or NULL if it is absent. */
u64 status_number(json_object *object, const char *key);
const char *status_text(json_object *object, const char *key);

#endif /* TOOL_DEVICE_H */
