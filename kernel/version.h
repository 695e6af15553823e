/* SPDX-License-Identifier: GPL-2.0 */
/* The one version of the module, the tool and the packages. */
#ifndef DWU_VERSION_H
#define DWU_VERSION_H

/* A build from a clone adds its commit; see packaging/version. */
#ifndef DWUNWIND_VERSION
#define DWUNWIND_VERSION "0.2.0"
#endif

#endif /* DWU_VERSION_H */
