/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_STATUS_H
#define DWU_STATUS_H

#include <linux/seq_file.h>

int dwu_status_show(struct seq_file *out, void *unused);

#endif /* DWU_STATUS_H */
