#pragma once

#include "mount-helpers/rdmafs-save/copier.hpp"
#include "mount-helpers/rdmafs-save/source.hpp"

namespace rdmafs {

// The `tree` and `sys` of a capture, by their paths in its folder. Links are relative, and stay inside.
Copy capture_contents(const CaptureSource& source);

// Whether sysfs shows this attribute only to root.
bool is_root_only(const FileInfo& file);

// Cuts a PCI function's `vpd` and `config` down to what rdmafs uses. Both can hold serial numbers.
void keep_what_is_used(std::string_view path, CopiedFile& file);

}  // namespace rdmafs
