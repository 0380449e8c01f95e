#pragma once

#include "mount-helpers/rdmafs-save/copier.hpp"

// What a capture may hold of the attributes that sysfs shows only to root.
namespace rdmafs {

bool is_root_only(const FileInfo& file);

// Cuts a PCI function's `vpd` and `config` down to what rdmafs uses. Both can hold serial numbers.
void keep_what_is_used(std::string_view path, CopiedFile& file);

}  // namespace rdmafs
