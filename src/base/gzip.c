#include "base/gzip.h"

#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, USUAL_MEMORY_LEVEL = 8, READ_AT_ONCE = 64 * 1024 };

struct buffer gzip_pack(const struct buffer *contents)
{
	z_stream stream = { .next_in = contents->items, .avail_in = (uInt)contents->count };
	struct buffer packed = { 0 };

	allocated(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, USUAL_MEMORY_LEVEL,
			       Z_DEFAULT_STRATEGY) == Z_OK
			  ? &stream
			  : NULL);
	stream.avail_out = (uInt)deflateBound(&stream, contents->count);
	stream.next_out = array_reserve(&packed, stream.avail_out);
	deflate(&stream, Z_FINISH);
	packed.count = stream.total_out;
	deflateEnd(&stream);
	return packed;
}

bool gzip_read(int fd, size_t most, struct buffer *contents)
{
	gzFile file = gzdopen(fd, "r");
	int size = 1;

	while (file && size > 0 && contents->count <= most) {
		array_reserve(contents, contents->count + READ_AT_ONCE);
		size = gzread(file, contents->items + contents->count, READ_AT_ONCE);
		contents->count += size > 0 ? (size_t)size : 0;
	}
	return gzclose(file) == Z_OK && !size;
}
