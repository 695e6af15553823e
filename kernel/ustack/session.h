/* SPDX-License-Identifier: GPL-2.0 */
/* Follows address spaces, but only while somebody collects callchains. */
#ifndef DWU_SESSION_H
#define DWU_SESSION_H

#include "compat/task_work.h"

void dwu_session_request_refresh(void);
void dwu_session_request_work(task_work_func_t func);
void dwu_session_renew_lease(void);

#endif /* DWU_SESSION_H */
