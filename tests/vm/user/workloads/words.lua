-- SPDX-License-Identifier: GPL-2.0
local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

for _ = 1, tonumber(arg[1]) do
  local words = {}
  for i = 1, 20000 do
    words["w" .. i * 7919 % 1009] = i
  end
  fibonacci(24)
end
