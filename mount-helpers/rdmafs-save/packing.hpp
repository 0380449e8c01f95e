#pragma once

#include "mount-helpers/rdmafs-save/copier.hpp"

namespace rdmafs {

enum class Owners { kept, left_out };

// The bytes of a capture's .tar.gz.
std::string pack_capture(Copy contents, Owners owners);

}  // namespace rdmafs
