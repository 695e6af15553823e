/* SPDX-License-Identifier: GPL-2.0 */
/* The one version of the module, the tool and the packages. */
#ifndef DWU_VERSION_H
#define DWU_VERSION_H

#define DWUNWIND_VERSION "0.1.0"

#endif /* DWU_VERSION_H */
