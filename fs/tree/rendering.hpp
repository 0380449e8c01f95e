#pragma once

#include "fs/tree/declare.hpp"

namespace rdmafs::tree {

// Makes the text, on a worker. It is pure, and may refer to any answer that went into it.
using Formatter = std::function<std::string(text::Format)>;

struct Table {
    // A step. It is taken once for all the readers of a file, on the loop's thread.
    std::function<Formatter(Request&, const Location&)> gather;
    // Its name in daemon/incomplete. A table of one device has none, since it fails instead.
    std::string path;
    // Its rows tell what could not be read, so `strict` does not fail it.
    bool judges_devices = false;
    // For a table that is made from more than answers: a number that changes when the rest does.
    std::function<std::uint64_t(const Engine&)> version;
};

Declaration rendered(Table contents, text::Format format = text::Format::aligned);

}  // namespace rdmafs::tree
