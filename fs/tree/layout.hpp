#pragma once

#include "fs/model/reports.hpp"
#include "fs/tree/declare.hpp"

// The parts of the tree, each declared in the file of its name. root.cpp puts them together.
namespace rdmafs::tree {

Declaration device_directory();
Children counters_directory();
Children hw_counters_directory();
Children optional_counters_directory();
Children qp_counters_directory();
Declaration daemon_directory();
Children source_file();
Children version_file();
Declaration replayed_root();

// Debian's node_exporter drops every device if one has no such file.
inline Children board_id_for_exporters(Condition exists = {}) {
    return hidden("board_id", value([](Request&, const Location&) { return "\n"; }), std::move(exists));
}

inline std::string file_name_of(std::string_view table, text::Format format) {
    return std::string(last_component(table)) + (format == text::Format::json ? ".json" : "");
}

Children accept_file();
Children history_directory();
// The directories history/WHEN/, which are found by name and never listed.
Children periods();

Children event_logs();
Children events_table(text::Format format);
Children incomplete_table(text::Format format);

// In a device's directory these show its rows alone.
Layout report_files(std::span<const model::Report> reports, text::Format format = text::Format::aligned);
Layout other_reports();

// Whatever sysfs has at this place and below, with no list of known names.
void from_sysfs(Request& request, const Location& here, Listing& listing);

// Where the links of a simulated or saved sysfs lead: all of it, in a hidden directory.
Children sysfs_copy();

// A report as a file. Its sample is gathered once for all its readers, and its text is made on a worker.
// In a device's directory, or a port's, it shows the rows of that alone.
Declaration rendered(const model::Report& report, text::Format format = text::Format::aligned);

}  // namespace rdmafs::tree
