// SPDX-License-Identifier: GPL-2.0
/*
 * Most runtimes add to their map as they go, so it is read once, at the end. A
 * JVM writes it only when asked, and may exit at any time, so it is asked again
 * for as long as samples come at new addresses.
 */
#include "generated.h"

#include <sys/wait.h>
#include <unistd.h>

#include "names/names.h"
#include "process/jvm.h"

/* The pause between requests is a share of the time so far, up to a limit. */
#define PAUSE_SHARE 8
#define LONGEST_PAUSE (4 * NS_PER_S)
/* It is also so many times as long as the JVM took to answer. */
#define PAUSE_FACTOR 4

bool may_ask_jvms = true;

/* @location changes when other code has taken the address. */
struct address {
	u64 value;
	u32 exact;
	u32 location;
};

/**
 * struct generated - the generated code of a process
 * @addresses: those that have been sampled
 * @profile: has their locations
 * @object: that of those locations
 * @nr_versions: of the map, so far
 * @pid: the process
 * @home: where its map is
 * @map: the map, in case it is deleted; or -1
 * @asks: it is a JVM, and has not refused
 * @has_news: an address has come since it was last asked
 * @asker: the child that is asking it, or 0
 * @first_seen: when its first address came
 * @asked: when it was last asked
 * @next_ask: when it may be asked again
 */
struct generated {
	SET_OF(struct address) addresses;
	struct profile *profile;
	u32 object;
	u32 nr_versions;
	pid_t pid;
	struct perf_map_home home;
	int map;
	bool asks;
	bool has_news;
	pid_t asker;
	u64 first_seen;
	u64 asked;
	u64 next_ask;
};

static bool maps_file(const struct maps *maps, const char *prefix)
{
	for (size_t i = 0; i < maps->count; i++)
		if (starts_with(basename(maps->all[i].name), prefix))
			return true;
	return false;
}

static const char *advice_for(const struct maps *maps)
{
	static const char *const runtimes[][2] = {
		{ "libjvm.so",
		  "run 'jcmd PID Compiler.perfmap' before the profile ends" },
		{ "node", "start it with --perf-basic-prof" },
		{ "libnode.so", "start it with --perf-basic-prof" },
		{ "libcoreclr.so", "start it with DOTNET_PerfMapEnabled=1" },
		{ "beam.", "start it with +JPperf map" },
		{ "opcache.so", "set opcache.jit_debug=16" },
		{ "libruby", "start it with --yjit-perf=map" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (maps_file(maps, runtimes[i][0]))
			return runtimes[i][1];
	return "have it write /tmp/perf-PID.map";
}

static void advise(const struct generated *g, const char *advice)
{
	g->profile->objects.at[g->object].advice = advice;
}

struct generated *generated_new(struct profile *profile, pid_t pid,
				const struct maps *maps)
{
	struct generated *g = xcalloc(1, sizeof(*g));
	static uintptr_t serial;

	/* No two processes share an object, as their addresses may be equal. */
	serial++;
	g->profile = profile;
	g->object = profile_object(profile, intern_text("[generated]"),
				   (void *)serial, CODE_GENERATED);
	g->pid = pid;
	g->first_seen = clock_now(CLOCK_MONOTONIC);
	advise(g, advice_for(maps));
	if (perf_map_find_home(&g->home, maps->pid))
		g->asks = may_ask_jvms && maps_file(maps, "libjvm.so");
	g->map = perf_map_open(&g->home);
	return g;
}

static u32 new_location(const struct generated *g, const struct address *a)
{
	return profile_location(g->profile, g->object, a->value,
				g->nr_versions << 1 | a->exact);
}

u32 generated_location(struct generated *g, u64 address, bool exact)
{
	u32 id = set_get(&g->addresses, exact,
			 (&(struct address){ address, exact }));
	struct address *a = &g->addresses.at[id];

	if (!a->location) {
		a->location = new_location(g, a);
		g->has_news = true;
	}
	return a->location;
}

static void reopen_map(struct generated *g)
{
	int fd = perf_map_open(&g->home);

	if (fd < 0)
		return;
	close(g->map);
	g->map = fd;
}

/* With @last, what the map lacks will never have a name. */
static void read_map(struct generated *g, bool last)
{
	struct profile *p = g->profile;
	struct perf_map map;

	reopen_map(g);
	perf_map_read(&map, g->map);
	g->nr_versions++;
	set_for_each(id, &g->addresses) {
		struct address *a = &g->addresses.at[id];
		const struct source *source =
			name_in_perf_map(&map, a->value, a->exact).source;
		u32 old = p->locations.at[a->location].line, line;

		if (!source_function(source) && (old || !last))
			continue;
		line = profile_lines(p, g->object, source);
		/* The samples so far keep the name that the code had then. */
		if (old && old != line)
			a->location = new_location(g, a);
		p->locations.at[a->location].line = line;
	}
	if (map.count && !g->asks)
		advise(g, "its perf map leaves that code out");
	perf_map_deinit(&map);
}

/* Returns whether the JVM has written its map. */
static bool take_answer(struct generated *g, int status)
{
	static const char *const advice[] = {
		[JVM_WROTE_MAP] =
			"that code came or went between two of its perf maps",
		[JVM_NOT_READY] = "it was not ready to be asked for a perf map",
		[JVM_SILENT] = "it did not answer a request for its perf map",
		[JVM_FORBIDS] = "start it without -XX:+DisableAttachMechanism",
		[JVM_TOO_OLD] = "only Java 17 and later can write a perf map",
		[JVM_OUT_OF_REACH] =
			"its /tmp cannot be written to, so it cannot be asked for a perf map",
	};
	enum jvm_answer answer = JVM_SILENT;

	if (WIFEXITED(status) && WEXITSTATUS(status) < ARRAY_SIZE(advice))
		answer = WEXITSTATUS(status);
	g->asker = 0;
	g->asks = answer == JVM_WROTE_MAP || answer == JVM_NOT_READY;
	g->has_news |= answer == JVM_NOT_READY;
	advise(g, advice[answer]);
	return answer == JVM_WROTE_MAP;
}

void generated_ask_again(struct generated *g)
{
	if (!g->asks || !g->has_news || g->asker)
		return;
	g->asker = max(jvm_ask(g->pid, &g->home), 0);
	g->asked = clock_now(CLOCK_MONOTONIC);
	g->has_news = false;
}

bool generated_tend(struct generated *g, u64 now)
{
	int status;

	if (g->map < 0)
		reopen_map(g);
	if (!g->asker) {
		if (now >= g->next_ask)
			generated_ask_again(g);
		return false;
	}
	if (waitpid(g->asker, &status, WNOHANG) <= 0)
		return false;
	g->next_ask = now + max(min((now - g->first_seen) / PAUSE_SHARE,
				    LONGEST_PAUSE),
				(now - g->asked) * PAUSE_FACTOR);
	if (!take_answer(g, status))
		return false;
	read_map(g, false);
	return true;
}

void generated_finish(struct generated *g)
{
	int status;

	if (g->asker && waitpid(g->asker, &status, 0) > 0)
		take_answer(g, status);
	read_map(g, true);
	close(g->map);
	close(g->home.tmp);
	set_clear(&g->addresses);
	free(g);
}
