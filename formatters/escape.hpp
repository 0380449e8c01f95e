#pragma once

#include <string>
#include <string_view>

// Names come from drivers and users, and may hold any byte. Each form below keeps different names
// different, by writing awkward bytes as a backslash and three octal digits, like /proc/mounts.
namespace rdmafs::text {

// One field of a table: never empty, never "-", and free of anything that could split it.
void append_field(std::string& out, std::string_view name);
std::string field(std::string_view name);

// One component of a path.
std::string file_name(std::string_view name);

// One line of the log. Only what a terminal would act on is escaped.
std::string printable(std::string_view message);

// Quoted strings. Their value is the name itself, unless that is not UTF-8 or looks like an escape.
void append_json_string(std::string& out, std::string_view name);
void append_label_value(std::string& out, std::string_view name);

}  // namespace rdmafs::text
