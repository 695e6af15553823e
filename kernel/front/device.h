/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/dwunwind, through which the tool loads tables and reads the status. */
#ifndef DWU_DEVICE_H
#define DWU_DEVICE_H

int dwu_device_init(void);
void dwu_device_exit(void);

#endif /* DWU_DEVICE_H */
