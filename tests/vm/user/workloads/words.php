<?php // SPDX-License-Identifier: GPL-2.0
function fibonacci($n)
{
    return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2);
}

for ($round = 0; $round < $argv[1]; $round++) {
    $words = [];
    for ($i = 0; $i < 20000; $i++) {
        $word = "w" . $i * 7919 % 1009;
        $words[$word] = ($words[$word] ?? 0) + strlen($word);
    }
    usort($words, fn($a, $b) => $a <=> $b);
    fibonacci(22);
}
