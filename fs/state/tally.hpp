#pragma once

#include <optional>

#include "netlink/posix/error.hpp"

namespace rdmafs {

// Lets the parts of a table fail one by one. The cache has logged why.
class Tally {
public:
    // Whether the part ran to its end.
    template <class Part>
    bool attempt(const Part& part) {
        try {
            part();
            return true;
        } catch (const Error& error) {
            if (!failure_ && !error.is_removal()) {
                failure_ = error;
            }
            return false;
        }
    }

    // The same, as a part for View::together().
    template <class Part>
    auto optional(Part part) {
        return [this, part] { attempt(part); };
    }

    [[nodiscard]] bool has_failures() const { return failure_.has_value(); }

    // An error is never shown as an empty table.
    void fail_unless(bool something_was_read) const {
        if (failure_ && !something_was_read) {
            throw Error(*failure_);
        }
    }

private:
    std::optional<Error> failure_;
};

}  // namespace rdmafs
