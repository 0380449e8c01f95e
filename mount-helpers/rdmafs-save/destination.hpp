#pragma once

#include <string>
#include <string_view>

#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {

// Where a capture goes. A file is replaced whole or not at all; `-`, a pipe or a device is written to.
class Destination {
public:
    // Throws if it is already clear that writing will fail.
    explicit Destination(const std::string& given);

    void write(std::string_view bytes) const;

private:
    std::string name_;  // for errors
    std::string path_;  // of a file
    UniqueFd stream_;
};

}  // namespace rdmafs
