/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The init of a test guest.  It serves the host over one byte stream, in
 * frames of a kind (one byte), a size (32 bits, big-endian) and a payload.
 */
#ifndef AGENT_H
#define AGENT_H

/* From the host.  Each word of a payload ends with a NUL. */
enum request {
	REQ_RUN = 'r', /* argv */
	REQ_CANCEL = 'c', /* kills the running command; has no reply */
	REQ_PUT = 'p', /* path, then the content */
	REQ_GET = 'g', /* path */
	REQ_INSMOD = 'i', /* path, parameters */
	REQ_RMMOD = 'u', /* name */
	REQ_NOTHING = 'n',
};

/* To the host.  Every reply ends with the new log records and a status. */
enum reply {
	REPLY_STDOUT = '1',
	REPLY_STDERR = '2',
	REPLY_LOG = 'k',
	REPLY_STATUS = 'x',
};

void boot(void);
void make_parents(const char *path);
int insert_module(const char *path, const char *parameters);

#endif
