// SPDX-License-Identifier: GPL-2.0
/* Searches a licence with PCRE2's JIT. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

static const char *const patterns[] = {
	"(\\w+)\\s+(\\w+)\\s+\\1",
	"(?:[a-z]+ing|[A-Z][a-z]*ed|(a|b|c)+d)\\b.*?x",
	"\\((?:[^()]++|(?R))*\\)",
	"(*UCP)(?i)\\p{L}+tion\\b(?=\\s\\p{Lu})",
};

int main(void)
{
	static unsigned char text[1 << 16];
	FILE *file = fopen("/usr/share/common-licenses/GPL-2", "r");
	size_t size = file ? fread(text, 1, sizeof(text), file) : 0, at;
	pcre2_match_data *match = pcre2_match_data_create(9, NULL);
	int error;

	for (size_t i = 0; i < sizeof(patterns) / sizeof(*patterns); i++) {
		pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[i],
						 PCRE2_ZERO_TERMINATED, 0,
						 &error, &at, NULL);

		if (!code || pcre2_jit_compile(code, PCRE2_JIT_COMPLETE))
			return 1;
		for (int round = 0; round < 200; round++)
			for (at = 0; pcre2_jit_match(code, text, size, at, 0,
						     match, NULL) > 0;)
				at = pcre2_get_ovector_pointer(match)[1];
	}
	return !size;
}
