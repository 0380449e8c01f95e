#include "formatters/parse.hpp"
#include "mount-helpers/common/command_line.hpp"
#include "tests/fuzz/targets.hpp"

namespace rdmafs::fuzz {
namespace {

void check(const Settings& settings) {
    using namespace std::chrono_literals;
    require(settings.ttl >= 0s && settings.ttl <= 24h, "ttl is in range");
    require(settings.timeout > 0s && settings.timeout <= 24h, "timeout is in range");
    require(!settings.watch || (*settings.watch > 0s && *settings.watch <= 24h), "watch is in range");
}

// Nothing if the input is refused.
template <class Parse>
std::optional<MountOptions> accepted(const Parse& parse) {
    try {
        MountOptions options = parse();
        check(options.settings);
        return options;
    } catch (const UsageError&) {
        return std::nullopt;
    } catch (const Printout&) {
        return std::nullopt;
    }
}

std::optional<MountOptions> from_list(std::string_view list) {
    return accepted([list] {
        MountOptions options;
        options.parse(list);
        return options;
    });
}

}  // namespace

// A list as after -o; or, if there is a NUL, arguments separated by NULs.
void options(std::string_view input) {
    const auto words = text::split(input, '\0');
    if (words.size() > 1) {
        const Arguments arguments(words.begin(), words.end());
        accepted([&] { return parse_rdmafs(arguments).options; });
        accepted([&] { return parse_mount_helper(arguments).options; });
        accepted([&] { return parse_rdmafs_run(arguments).options; });
    } else if (const auto first = from_list(input); first && input.find('\xef') == std::string_view::npos) {
        // Byte-order marks are left out: each reading takes one more off a value.
        const auto second = from_list(first->describe());
        require(second && second->describe() == first->describe(), "the options in force can be given again");
    }
}

}  // namespace rdmafs::fuzz
