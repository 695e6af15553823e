// SPDX-License-Identifier: GPL-2.0
#include "profile.h"

#define UNKNOWN "[unknown]"

u32 profile_object(struct profile *p, const char *name, void *owner,
		   enum code_kind kind)
{
	const struct profile_object object = { name, owner, kind };

	return set_get(&p->objects, kind, &object);
}

static const char *make_up_name(const char *object, u64 start)
{
	const char *name = basename(object ?: UNKNOWN);

	if (start)
		return intern_taken(xasprintf("%s+0x%llx", name, start));
	return *name == '[' ? intern_text(name) :
			      intern_taken(xasprintf("[%s]", name));
}

u32 profile_lines(struct profile *p, u32 object, const struct source *source)
{
	u32 id = 0;

	for (size_t i = source->nr_lines; i--;) {
		const struct source_line *from = &source->lines[i];
		struct profile_line line = { from->function, from->file,
					     from->line, id, !from->function };

		if (!line.function)
			line.function = make_up_name(p->objects.at[object].name,
						     id ? 0 : source->start);
		id = set_get(&p->lines, caller, &line);
	}
	return id;
}

u32 profile_label(struct profile *p, const char *text)
{
	u32 object = profile_object(p, NULL, NULL, CODE_LABEL);
	u32 line = profile_lines(p, object, source_of_name(text));
	u32 id = profile_location(p, object, 0, line);

	p->locations.at[id].line = line;
	return id;
}
