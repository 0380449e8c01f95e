#pragma once

#include <functional>

#include "formatters/table.hpp"
#include "fs/sample/past.hpp"
#include "fs/sample/sample.hpp"

namespace rdmafs::model {

// One file that is computed from a sample, whether that is of now, of an earlier time or of another node.
struct Report {
    std::string path;  // below the mount point
    Part parts = Part::none;
    // Pure. It throws if the sample has nothing but failures for it.
    std::function<std::string(const Sample&, const Past&, text::Format)> text;
    bool uses_past = false;       // so the sample is remembered first
    bool judges_devices = false;  // its rows tell what could not be read, so `strict` does not fail it
    bool Features::*served_if = nullptr;
};

// Those that are tables at the top of the tree, each with a twin in json/.
std::span<const Report> node_tables();
// Those of resources/, likewise. They can also be had for one device.
std::span<const Report> resource_tables();

// Any report. Besides those above, there are cm, status, reason, accept, the metrics, counter_bindings and
// .verdict.
const Report& report_at(std::string_view path);

// What .verdict would be by today's rules, for the frame that it once ended with. Of the settings, expect=
// replaces what held then, and ignore= adds to it.
std::string judge_anew(std::string_view encoded_frame, const Settings& settings);

// The role of every column of every table, by its header.
text::ColumnRoles column_roles();

}  // namespace rdmafs::model
