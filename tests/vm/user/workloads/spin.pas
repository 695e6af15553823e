{ SPDX-License-Identifier: GPL-2.0 }
program spinning;

var
  sum, round: longint;

procedure spin;
var
  i: longint;
begin
  for i := 1 to 1000000 do
    sum := sum xor i;
end;

procedure inner;
var
  digits: ansistring;
begin
  str(sum, digits);
  spin;
end;

begin
  for round := 1 to 200 do
    inner;
end.
