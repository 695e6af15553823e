// SPDX-License-Identifier: GPL-2.0
// Something for the C++ compiler to do while it is sampled.
#include <regex>

bool matches(const std::string &text, const std::wstring &wide)
{
	return std::regex_match(text, std::regex(text)) &&
	       std::regex_search(wide, std::wregex(wide));
}
