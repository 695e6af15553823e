/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/dwunwind, and who may change what. */
#ifndef DWU_DEVICE_H
#define DWU_DEVICE_H

int dwu_may_configure(void);
int dwu_may_set_param(void);
int dwu_device_init(void);
void dwu_device_exit(void);

#endif /* DWU_DEVICE_H */
