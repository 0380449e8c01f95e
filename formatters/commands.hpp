#pragma once

#include <optional>
#include <string_view>

#include "netlink/statistics.hpp"

// What may be written to the control files. Anything else throws EINVAL, with what would be right.
namespace rdmafs::text {

struct BindingCommand {
    enum class Verb { bind, unbind };

    Verb verb = Verb::bind;
    Qpn qp{};
    std::optional<CounterId> counter;
};

AutoMask parse_counter_mode(std::string_view written);
BindingCommand parse_binding(std::string_view written);
Switch parse_switch(std::string_view written);

}  // namespace rdmafs::text
