// SPDX-License-Identifier: GPL-2.0
#include <stdexcept>

extern "C" void throws()
{
	throw std::runtime_error("nobody catches this");
}
