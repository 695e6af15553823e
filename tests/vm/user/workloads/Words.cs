// SPDX-License-Identifier: GPL-2.0
using System.Linq;

class Words {
    static long Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    static void Main(string[] args) {
        for (int round = int.Parse(args[0]); round > 0; round--) {
            Enumerable.Range(0, 5000).GroupBy(i => "w" + i * 7919 % 1009)
                .OrderBy(group => group.Count()).First();
            Fibonacci(25);
        }
    }
}
