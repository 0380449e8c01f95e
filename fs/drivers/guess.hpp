#pragma once

#include <string_view>

#include "fs/drivers/drivers.hpp"

namespace rdmafs::drivers {

// What the words in its name say of a counter that no driver lists.
Meaning guess_meaning(std::string_view name);

}  // namespace rdmafs::drivers
