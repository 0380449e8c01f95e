#pragma once

#include "mount-helpers/rdmafs-save/copier.hpp"

namespace rdmafs {

enum class Owners { kept, left_out };

// The bytes of a capture's .tar.gz. `earlier_label` is that of the capture which is being saved again.
std::string pack_capture(Copy contents, const std::optional<std::string>& earlier_label, Owners owners);

}  // namespace rdmafs
