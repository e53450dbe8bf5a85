// SPDX-License-Identifier: GPL-2.0
/* Write arbitrary text so that a JSON or CSV parser reads it as one string. */
#include "quote.h"

#include <stdbool.h>
#include <string.h>

/* The length of the multi-byte character at @s, or 0 if RFC 3629 forbids it. */
static int utf8_sequence_len(const unsigned char *s)
{
	static const unsigned int shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int len = s[0] >= 0xf0 ? 4 : s[0] >= 0xe0 ? 3 : 2;
	unsigned int code = s[0] & (0x7f >> len);

	if (s[0] < 0xc0 || s[0] >= 0xf8)
		return 0;

	for (int i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}

	if (code < shortest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return len;
}

/**
 * fputs_json_escaped - Write the inside of a JSON string, as in RFC 8259.
 * @str: The text. A byte that is not UTF-8 becomes U+FFFD; the kernel leaves
 *       such bytes when it cuts a thread's name in the middle of a character.
 * @fp: Where to write.
 */
void fputs_json_escaped(const char *str, FILE *fp)
{
	static const char special[] = "\"\\\b\f\n\r\t";
	static const char escaped[] = "\"\\bfnrt";
	const unsigned char *s = (const unsigned char *)str;

	while (*s) {
		const char *found = strchr(special, *s);
		int len = *s < 0x80 ? 1 : utf8_sequence_len(s);

		if (found)
			fprintf(fp, "\\%c", escaped[found - special]);
		else if (*s < 0x20)
			fprintf(fp, "\\u%04x", *s);
		else if (len)
			fwrite(s, 1, len, fp);
		else
			fputs("\\ufffd", fp);
		s += len ?: 1;
	}
}

/**
 * fputs_csv_field - Write a CSV field, quoted as in RFC 4180 only if it must be.
 * @str: The text.
 * @sep: The field separator, which is not written.
 * @fp: Where to write.
 */
void fputs_csv_field(const char *str, const char *sep, FILE *fp)
{
	bool has_sep = *sep && strstr(str, sep);

	if (!has_sep && !strpbrk(str, "\"\r\n")) {
		fputs(str, fp);
		return;
	}

	fputc('"', fp);
	for (; *str; str++) {
		if (*str == '"')
			fputc('"', fp);
		fputc(*str, fp);
	}
	fputc('"', fp);
}
