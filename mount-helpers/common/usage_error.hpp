#pragma once

#include <stdexcept>

namespace rdmafs {

// The user asked for something that makes no sense, as opposed to something that failed.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace rdmafs
