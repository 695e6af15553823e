// SPDX-License-Identifier: GPL-2.0
#include "common/show.h"

#include <linux/string_helpers.h>

#include "compat/compat.h"

/* A name may hold any byte. This leaves one word of ASCII. */
void dwu_show_text(struct seq_file *out, const char *name)
{
	seq_escape_str(out, name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND,
		       " \\");
}

/* Ends a line with a name. */
void dwu_show_name(struct seq_file *out, const char *name)
{
	seq_putc(out, ' ');
	dwu_show_text(out, name);
	seq_putc(out, '\n');
}

/* @error says why @table is NULL, if it is. */
void dwu_show_table(struct seq_file *out, const char *kind, const char *name,
		    const struct dwu_table *table, enum dwu_error error)
{
	if (table)
		seq_printf(out, "table %s %u %zu %u %s %u", kind,
			   table->nr_rows, table->bytes, table->nr_dropped,
			   dwu_error_name(table->first_error),
			   table->first_error_offset);
	else
		seq_printf(out, "table %s 0 0 0 %s 0", kind,
			   dwu_error_name(error));
	dwu_show_name(out, name);
}
