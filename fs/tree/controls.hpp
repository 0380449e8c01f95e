#pragma once

#include "fs/tree/node.hpp"

// What a write to each control file does.
namespace rdmafs::tree::control {

void set_counter_mode(Request& request, const Location& location, std::string_view written);
void change_binding(Request& request, const Location& location, std::string_view written);
void switch_optional_counter(Request& request, const Location& location, std::string_view written);
void write_sysfs(Request& request, const Location& location, std::string_view written);

}  // namespace rdmafs::tree::control
