#pragma once

#include "mount-helpers/rdmafs-save/copier.hpp"
#include "mount-helpers/rdmafs-save/source.hpp"

namespace rdmafs {

// The `tree` and `sys` of a capture, by their paths in its folder. Links are relative, and stay inside.
Copy capture_contents(const CaptureSource& source);

}  // namespace rdmafs
