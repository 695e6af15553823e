// SPDX-License-Identifier: GPL-2.0
/* The text that the device gives is private to one version. */
#include "device.h"

#include <dwunwind_load.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/error.h"
#include "version.h"

#define DEVICE_PATH "/dev/" DWUNWIND_DEVICE

u64 status_number(json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

const char *status_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static char *next_word(char **line)
{
	return strsep(line, " ") ?: "";
}

static u64 next_number(char **line)
{
	return strtoull(next_word(line), NULL, 10);
}

static char *next_name(char **line)
{
	if (!*line)
		return "";
	unescape_octal(*line);
	return *line;
}

/* count KEY N, where KEY is a dotted path */
static void parse_count(json_object *object, char *line)
{
	char *path = next_word(&line), *dot;

	for (; (dot = strchr(path, '.')); path = dot + 1) {
		*dot = '\0';
		object = json_object_object_get(object, path) ?:
				 json_add_object(object, path);
	}
	json_add_number(object, path, next_number(&line));
}

static char *describe_error(const char *name, u64 offset)
{
	for (enum dwu_error f = DWU_OK + 1; f < DWU_NR_ERRORS; f++) {
		if (strcmp(name, dwu_error_name(f)))
			continue;
		if (dwu_error_is_fatal(f))
			return xasprintf("%s: %s", name, dwu_error_text(f));
		return xasprintf("%s: %s (record 0x%llx)", name,
				 dwu_error_text(f), offset);
	}
	return NULL;
}

/* table KIND ROWS BYTES DROPPED FAULT FAULT_OFFSET NAME */
static void parse_table(json_object *table, char *line)
{
	const char *kind = next_word(&line);
	u64 rows = next_number(&line);
	u64 bytes = next_number(&line);
	u64 dropped = next_number(&line);
	const char *code = next_word(&line);
	char *error = describe_error(code, next_number(&line));

	json_add_text(table, "kind", kind);
	json_add_text(table, "name", next_name(&line));
	json_add_number(table, "rows", rows);
	json_add_number(table, "bytes", bytes);
	json_add_number(table, "dropped", dropped);
	json_add_text(table, "error", error);
	free(error);
}

/* cut REASON OFFSET COUNT INODE NAME */
static void parse_cut(json_object *cut, char *line)
{
	const char *reason = next_word(&line);
	u64 offset = next_number(&line);
	u64 count = next_number(&line);
	u64 inode = next_number(&line);

	json_add_text(cut, "file", next_name(&line));
	json_add_number(cut, "offset", offset);
	json_add_text(cut, "reason", reason);
	json_add_number(cut, "count", count);
	json_add_number(cut, "inode", inode);
}

static int most_frequent_first(const void *left, const void *right)
{
	json_object *const *a = left, *const *b = right;

	return compare(status_number(*b, "count"), status_number(*a, "count")) ?:
		       strcmp(status_text(*a, "file"), status_text(*b, "file")) ?:
		       compare(status_number(*a, "offset"),
			       status_number(*b, "offset"));
}

static void parse_status(json_object *status, char *text)
{
	json_object *tables = must(json_object_new_array());
	json_object *cuts = must(json_object_new_array());
	char *line;

	while ((line = strsep(&text, "\n"))) {
		const char *word = next_word(&line);

		if (!strcmp(word, "version"))
			json_add_text(status, word, next_word(&line));
		else if (!strcmp(word, "tracking"))
			json_add(status, word,
				 json_object_new_boolean(next_number(&line)));
		else if (!strcmp(word, "count"))
			parse_count(status, line);
		else if (!strcmp(word, "table"))
			parse_table(json_add_object(tables, NULL), line);
		else if (!strcmp(word, "cut"))
			parse_cut(json_add_object(cuts, NULL), line);
	}
	json_object_array_sort(cuts, most_frequent_first);
	json_add(status, "tables", tables);
	json_add(status, "cuts", cuts);
}

static const char *explain_errno(void)
{
	if (errno == EACCES || errno == EPERM)
		return "this needs root (CAP_SYS_ADMIN); run it with sudo";
	if (access("/sys/module/dwunwind", F_OK))
		return "the module is not loaded; run 'modprobe dwunwind'";
	return "the module is loaded, but not its device; mount devtmpfs on /dev";
}

/* A version with no commit after its "+" matches any build of that release. */
static bool is_our_version(const char *theirs)
{
	const char *ours = DWUNWIND_VERSION;
	size_t release = strcspn(ours, "+");

	if (strchr(ours, '+') && strchr(theirs, '+'))
		return !strcmp(ours, theirs);
	return strcspn(theirs, "+") == release &&
	       !strncmp(ours, theirs, release);
}

static bool read_status(struct device *device)
{
	char *text = device->fd < 0 ? NULL : read_all(device->fd, NULL);
	const char *version;

	if (!text) {
		const char *cause = strerror(errno);

		snprintf(device->error, sizeof(device->error),
			 DEVICE_PATH ": %s: %s", cause, explain_errno());
		return false;
	}
	device->status = must(json_object_new_object());
	parse_status(device->status, text);
	free(text);

	version = status_text(device->status, "version") ?: "unknown";
	if (is_our_version(version))
		return true;
	snprintf(
		device->error, sizeof(device->error),
		"the loaded module is version %.32s, but this tool is version %s; install both from one release, then 'rmmod dwunwind; modprobe dwunwind'",
		version, DWUNWIND_VERSION);
	return false;
}

bool device_open(struct device *device)
{
	*device = (struct device){
		.fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC),
	};
	if (read_status(device))
		return true;
	device_close(device);
	return false;
}

void device_close(struct device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	json_object_put(device->status);
	device->fd = -1;
	device->status = NULL;
}

json_object *device_table(const struct device *device, const char *module)
{
	json_object *tables = json_object_object_get(device->status, "tables");

	for (size_t i = 0; i < json_object_array_length(tables); i++) {
		json_object *table = json_object_array_get_idx(tables, i);

		if (!strcmp(status_text(table, "kind"),
			    module ? "module" : "kernel") &&
		    (!module || !strcmp(status_text(table, "name"), module)) &&
		    status_number(table, "rows"))
			return table;
	}
	return NULL;
}

int device_ask(unsigned long command, void *argument)
{
	int fd = open("/dev/" DWUNWIND_DEVICE, O_RDONLY | O_CLOEXEC), error;

	if (fd < 0)
		return errno == ENOENT ? ENODEV : errno;
	error = ioctl(fd, command, argument) ? errno : 0;
	close(fd);
	return error;
}
