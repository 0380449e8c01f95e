#include "formatters/commands.hpp"
#include "formatters/escape.hpp"
#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"
#include "tests/fuzz/targets.hpp"

namespace rdmafs::fuzz {
namespace {

template <class Parse>
bool accepts(const Parse& parse) {
    try {
        parse();
        return true;
    } catch (const Error& error) {
        const std::string logged = text::printable(error.what());
        require(error.code() == EINVAL, "a bad write is EINVAL");
        require(logged.size() < 400 && logged.find('\n') == std::string::npos,
                "it is logged in one short line");
        return false;
    }
}

}  // namespace

void controls(std::string_view input) {
    const bool mode = accepts(
        [&] { require(text::parse_counter_mode(input) <= AutoMask::type_and_pid, "a mask has known bits"); });
    const bool binding = accepts([&] {
        const text::BindingCommand command = text::parse_binding(input);
        require(raw(command.qp) < 1U << 24U, "a QPN has 24 bits");
    });
    const bool on_or_off = accepts([&] { text::parse_switch(input); });
    require(!binding || !(mode || on_or_off), "a binding means nothing to another file");
    if (mode || binding || on_or_off) {
        require(text::trimmed(input).find('\n') == std::string_view::npos, "a command is one line");
    }
}

}  // namespace rdmafs::fuzz
