# SPDX-License-Identifier: GPL-2.0
use strict;
use warnings;

for (1 .. $ARGV[0]) {
	my %count;
	my $text = join ' ', map { $_ * 7919 % 1009 } 1 .. 2000;

	$count{$1}++ while $text =~ /(\d+)/g;
	my @sorted = sort { $count{$a} <=> $count{$b} or $a cmp $b } keys %count;
}
