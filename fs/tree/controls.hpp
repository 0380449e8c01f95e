#pragma once

#include "fs/tree/node.hpp"

// What a write to each control file does.
namespace rdmafs::tree::control {

void set_counter_mode(View& view, const Place& place, std::string_view written);
void change_binding(View& view, const Place& place, std::string_view written);
void switch_optional_counter(View& view, const Place& place, std::string_view written);
void write_sysfs(View& view, const Place& place, std::string_view written);

}  // namespace rdmafs::tree::control
