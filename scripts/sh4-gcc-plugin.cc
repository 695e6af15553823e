// SPDX-License-Identifier: GPL-2.0
/*
 * Debian 12's sh4 compiler gets plain conditionals wrong in its
 * sh_treg_combine passes, and the kernel hangs as it is decompressed.
 * -fdisable-rtl-* does not know those passes, so this closes their gate.
 */
#include <gcc-plugin.h>
#include <tree-pass.h>

int plugin_is_GPL_compatible;

static void gate(void *open, void *)
{
	if (current_pass && current_pass->name &&
	    startswith(current_pass->name, "sh_treg_combine"))
		*static_cast<bool *>(open) = false;
}

int plugin_init(plugin_name_args *plugin, plugin_gcc_version *)
{
	register_callback(plugin->base_name, PLUGIN_OVERRIDE_GATE, gate, NULL);
	return 0;
}
