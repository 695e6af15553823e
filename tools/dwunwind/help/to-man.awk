# SPDX-License-Identifier: GPL-2.0
# Turns help/dwunwind.txt, and then the commands' files, into the man page.
#
# A file has a usage line, a summary line and paragraphs. Then come its lists,
# each after a "Title:" line. An item is a term, two spaces or more, and a text
# that may go on in further lines. The items of "Example:" are commands.

function roff(text)
{
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	return text ~ /^\./ ? "\\&" text : text
}

BEGIN { print ".TH DWUNWIND 8 \"\" dwunwind \"System Manager's Manual\"" }

FNR == 1 {
	if (++files == 2)
		print ".SH COMMANDS"
	list = ""
	next
}

sub(/^Usage: /, "") {
	usage = roff($0)
	if (files > 1)
		print ".SS " usage
	next
}

files == 1 && FNR == 4 {
	sub(/\.$/, "")
	print ".SH NAME\ndwunwind \\- " tolower(substr($0, 1, 1)) substr($0, 2)
	print ".SH SYNOPSIS\n" usage "\n.SH DESCRIPTION"
	next
}

/^[A-Z][a-z ]*:$/ {
	list = substr($0, 1, length($0) - 1)
	print files == 1 ? ".SH " toupper(list) : ".PP\n" $0
	next
}

list == "Example" { print ".EX\n" roff($0) "\n.EE"; next }

sub(/^   +/, "") { print roff($0); next }

sub(/^  /, "") && match($0, /  +/) {
	print ".TP\n\\fB" roff(substr($0, 1, RSTART - 1)) "\\fR"
	print roff(substr($0, RSTART + RLENGTH))
	next
}

/^$/ { paragraph = FNR > 3; next }

{
	print (paragraph ? ".PP\n" : "") roff($0)
	paragraph = 0
}

END {
	print ".SH SEE ALSO"
	print ".BR perf\\-record (1),\n.BR readelf (1),\n.BR bpftrace (8)\n.PP"
	print "The manual's \\fItool\\fR page has the JSON formats, and its"
	print "\\fIfindings\\fR page each finding's cause and cure."
}
