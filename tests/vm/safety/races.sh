#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# races.sh MODULE BYSTANDER RESIDENT SECONDS LOADS WALKS
#
# Runs in a guest, beside the programs of tests/vm/user.  Changes all that can
# change, at once, while sampling from IRQ and NMI.  It stops when it has run for
# SECONDS, reloaded dwunwind LOADS times, and seen WALKS walks.  It prints the
# status that each load had at its end.
set -u
module=$1 bystander=$2 resident=$3 seconds=$4 loads=$5 walks=$6
parameters=/sys/module/dwunwind/parameters

# Most steps fail while dwunwind or a CPU is away, and that is as it should be.
repeat() {
	while [ ! -e stop ]; do
		"$@" || sleep 0.5
	done >/dev/null 2>&1 &
}

sample() {
	./record -a -e "$1" -o /dev/null sleep 10
}

processes() {
	./stacks forks && ./static execs ./stacks plain &&
		./stacks reloads ./libtwo.so ./libtwo.so && sleep 0.2
}

other_module() {
	insmod "$bystander" && rmmod bystander && sleep 1
}

replace_table() {
	dwunwind load "$resident" && sleep 1
}

flip() {
	echo "$2" >"$1"
	sleep "$3"
	echo "$4" >"$1"
	sleep "$5"
}

count_walks() {
	awk '/^count walks/ { sum += $3 } END { print sum + 0 }' statuses
}

rm -f stop
: >statuses
repeat sample clock
repeat sample tp:nmi/nmi_handler
repeat processes
repeat other_module
repeat replace_table
repeat flip $parameters/user_budget_kb 40 0.7 65536 2
repeat flip $parameters/perf_hook 0 0.1 1 11
repeat flip /sys/devices/system/cpu/cpu1/online 0 0.5 1 7

renice -n -15 -p $$ >/dev/null
end=$(($(date +%s) + seconds))
while [ "$loads" -gt 0 ] || [ "$(date +%s)" -lt "$end" ] ||
	[ "$(count_walks)" -lt "$walks" ]; do
	sleep 2
	cat /dev/dwunwind >>statuses
	until rmmod dwunwind 2>/dev/null; do
		sleep 0.1
	done
	insmod "$module" || exit
	loads=$((loads - 1))
done

touch stop
wait
grep -E '^(version|count)' statuses
