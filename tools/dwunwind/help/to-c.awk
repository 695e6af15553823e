# SPDX-License-Identifier: GPL-2.0
# Turns each help/NAME.txt into a macro HELP_NAME, which is its text.

FNR == 1 {
	name = FILENAME
	gsub(/.*\/|\.txt$/, "", name)
	printf "\n#define HELP_%s", toupper(name)
	next
}

{
	gsub(/["\\]/, "\\\\&")
	printf " \\\n\t\"%s\\n\"", $0
}

END { print "" }
