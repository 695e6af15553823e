// SPDX-License-Identifier: GPL-2.0
#include "decompress.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define MAX_PLAIN_BYTES (2ULL << 30)
#define MAX_XZ_MEMORY (256 << 20)
#define GZIP_WINDOW (16 + MAX_WBITS)

struct sink {
	int fd;
	u64 total;
	const char *error;
	u8 buffer[1 << 16];
};

static bool drain(struct sink *sink, size_t size)
{
	bool first = !sink->total && size >= SELFMAG;

	sink->total += size;
	if (first && memcmp(sink->buffer, ELFMAG, SELFMAG))
		sink->error =
			"compressed data is not an ELF file; give an executable, library, object, module or vmlinux";
	else if (sink->total > MAX_PLAIN_BYTES)
		sink->error = "unpacks to over 2 GiB; decompress it first";
	else if (write(sink->fd, sink->buffer, size) != (ssize_t)size)
		sink->error = "no memory to unpack it; decompress it first";
	return !sink->error;
}

static bool unpack_xz(const u8 *data, size_t size, struct sink *sink)
{
	lzma_stream s = { .next_in = data, .avail_in = size };
	lzma_ret ret =
		lzma_stream_decoder(&s, MAX_XZ_MEMORY, LZMA_CONCATENATED);

	while (ret == LZMA_OK) {
		s.next_out = sink->buffer;
		s.avail_out = sizeof(sink->buffer);
		ret = lzma_code(&s, LZMA_FINISH);
		if (!drain(sink, s.next_out - sink->buffer))
			break;
	}
	lzma_end(&s);
	return ret == LZMA_STREAM_END;
}

static bool unpack_zstd(const u8 *data, size_t size, struct sink *sink)
{
	ZSTD_DStream *s = must(ZSTD_createDStream());
	ZSTD_inBuffer in = { .src = data, .size = size };
	ZSTD_outBuffer out = { sink->buffer, sizeof(sink->buffer) };
	size_t left;

	do {
		out.pos = 0;
		left = ZSTD_decompressStream(s, &out, &in);
	} while (!ZSTD_isError(left) && drain(sink, out.pos) &&
		 (in.pos < in.size || (left && out.pos)));
	ZSTD_freeDStream(s);
	return !left;
}

static bool unpack_gzip(const u8 *data, size_t size, struct sink *sink)
{
	z_stream s = { .next_in = data,
		       .avail_in = min_t(size_t, size, UINT_MAX) };
	int ret = inflateInit2(&s, GZIP_WINDOW);

	while (ret == Z_OK) {
		s.next_out = sink->buffer;
		s.avail_out = sizeof(sink->buffer);
		ret = inflate(&s, Z_NO_FLUSH);
		if (!drain(sink, s.next_out - sink->buffer))
			break;
	}
	inflateEnd(&s);
	return ret == Z_STREAM_END;
}

static const struct format {
	const char *magic;
	bool (*unpack)(const u8 *data, size_t size, struct sink *sink);
} formats[] = {
	{ "\xfd\x37zXZ", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
	{ "\x1f\x8b", unpack_gzip },
};

static const struct format *find_format(const u8 *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size >= length && !memcmp(data, formats[i].magic, length))
			return &formats[i];
	}
	return NULL;
}

bool is_compressed(const u8 *data, size_t size)
{
	return find_format(data, size);
}

const char *decompress(const u8 *data, size_t size, int fd)
{
	struct sink sink = { .fd = fd };

	if (find_format(data, size)->unpack(data, size, &sink) || sink.error)
		return sink.error;
	return "compressed data is truncated or damaged; copy or install the file again";
}
