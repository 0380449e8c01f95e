#include "fs/drivers/drivers.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "fs/drivers/catalogue.hpp"

namespace rdmafs::drivers {
namespace {

constexpr std::uint64_t largest_in(unsigned bits) {
    return std::numeric_limits<std::uint64_t>::max() >> (64 - bits);
}

std::string_view bare(const Driver& driver, std::string_view name) {
    if (name.starts_with(driver.prefix)) {
        name.remove_prefix(driver.prefix.size());
    }
    if (name.ends_with(driver.suffix)) {
        name.remove_suffix(driver.suffix.size());
    }
    return name;
}

const Meaning* listed_by(const Driver& driver, std::string_view name) {
    return driver.counters.find(bare(driver, name));
}

// Drivers take each other's names for the same thing, but not each other's widths.
Meaning unlisted_meaning(std::string_view name) {
    for (const Driver& other : catalogue()) {
        if (const Meaning* meaning = other.counters.find_whole(name)) {
            return {.error = meaning->error, .gauge = meaning->gauge, .symptom = meaning->symptom};
        }
    }
    return guess_meaning(name);
}

const Driver* bound_as(std::optional<std::string_view> bound_driver) {
    for (const Driver& driver : catalogue()) {
        const std::vector<std::string_view> names = names_in(driver.bound_to);
        if (std::ranges::find(names, bound_driver) != names.end()) {
            return &driver;
        }
    }
    return nullptr;
}

}  // namespace

const Driver& find(std::optional<std::string_view> bound_driver,
                   std::span<const std::string_view> counter_names, std::string_view node_description) {
    const auto names_known_to = [counter_names](const Driver& driver) {
        return std::ranges::count_if(
            counter_names, [&](std::string_view name) { return listed_by(driver, name) != nullptr; });
    };
    const Driver* bound = bound_as(bound_driver);
    const Driver* best = bound != nullptr ? bound : &generic_driver();
    std::ptrdiff_t to_beat = std::max(names_known_to(*best), std::ssize(counter_names) / 2);
    for (const Driver& driver : catalogue()) {
        if (!node_description.empty() && node_description == driver.node_description) {
            return driver;
        }
        // Older kernels give a software device the parent of the Ethernet adapter below it.
        if (bound != nullptr && !driver.traits.software) {
            continue;
        }
        // A pattern such as active_* fits too many drivers to tell one by.
        const auto is_listed_whole = [&](std::string_view name) {
            return driver.counters.find_whole(bare(driver, name)) != nullptr;
        };
        if (std::ranges::any_of(counter_names, is_listed_whole) && names_known_to(driver) > to_beat) {
            best = &driver;
            to_beat = names_known_to(driver);
        }
    }
    return *best;
}

const Traits& traits_of(const Driver& driver) {
    return driver.traits;
}

const Traits& traits_of(std::string_view bound_driver) {
    const Driver* bound = bound_as(bound_driver);
    return (bound != nullptr ? *bound : generic_driver()).traits;
}

std::uint64_t largest_value(const Meaning& meaning) {
    return largest_in(meaning.bits == Meaning::unknown_bits ? 64 : meaning.bits);
}

Meaning meaning_of(const Driver& driver, CounterSource source, std::string_view name) {
    const Meaning* listed =
        source == CounterSource::pma ? pma_counters().find(name) : listed_by(driver, name);
    Meaning meaning = listed != nullptr ? *listed : unlisted_meaning(name);
    meaning.source = source;
    if (source == CounterSource::pma) {
        meaning.saturates = !driver.pma_wraps;
        if (listed == nullptr && !name.ends_with("_64")) {
            meaning.bits = Meaning::unknown_bits;
        }
    }
    return meaning;
}

const Driver& named(std::string_view name) {
    const auto found =
        std::ranges::find(catalogue(), name, [](const Driver& each) { return each.traits.name; });
    return found != catalogue().end() ? *found : generic_driver();
}

const KnownCounter& counter(const Driver& driver, CounterSource source, std::string_view name) {
    using ByName = std::unordered_map<std::string_view, std::unique_ptr<const KnownCounter>>;
    static std::mutex mutex;
    // Never destroyed, since a worker may outlive main().
    static auto& all = *new std::map<std::pair<const Driver*, CounterSource>, ByName>();
    const std::lock_guard lock(mutex);
    ByName& known = all[{&driver, source}];
    if (const auto found = known.find(name); found != known.end()) {
        return *found->second;
    }
    auto made = std::make_unique<const KnownCounter>(
        KnownCounter{std::string(name), meaning_of(driver, source, name)});
    const std::string_view key = made->name;
    return *known.emplace(key, std::move(made)).first->second;
}

std::optional<bool> is_saturated(const Meaning& meaning, std::uint64_t value) {
    if (!meaning.saturates) {
        return std::nullopt;
    }
    if (meaning.bits == Meaning::unknown_bits) {
        // A wide counter is never seen to rest on exactly 2^32 - 1.
        return value == largest_in(32) || value == largest_in(64);
    }
    return value == largest_in(meaning.bits);
}

std::optional<std::uint64_t> rise(const Meaning& meaning, std::uint64_t before, std::uint64_t after) {
    if (meaning.gauge) {
        return std::nullopt;
    }
    if (after >= before) {
        return after - before;
    }
    const unsigned bits = meaning.bits == Meaning::unknown_bits ? 32 : meaning.bits;
    if (meaning.saturates || bits == 64) {
        return std::nullopt;
    }
    // A wrap and a reset look alike. A made-up rise would be a false alarm, so only a short step over the
    // top counts as a wrap. It is told from the fall alone, because the kernel adds the QPs' counters to a
    // port's, and their sum can lie above the top.
    const std::uint64_t range = largest_in(bits) + 1;
    const std::uint64_t longest_step = std::min(range / 16, std::uint64_t{1} << 24U);
    const std::uint64_t fall = before - after;
    if (fall > range || range - fall > longest_step) {
        return std::nullopt;
    }
    return range - fall;
}

std::optional<EthernetTotal> ethernet_total_of(const Driver& driver, std::string_view statistic) {
    const EthernetTotal* total = driver.ethernet.find(statistic);
    return total != nullptr ? std::optional(*total) : std::nullopt;
}

const Driver& find_ethernet(std::string_view name, const Counters& statistics) {
    if (const Driver* bound = bound_as(name)) {
        return *bound;
    }
    return *std::ranges::max_element(catalogue(), {}, [&](const Driver& driver) {
        return std::ranges::count_if(
            statistics, [&](const Counter& each) { return driver.ethernet.find(each.name) != nullptr; });
    });
}

}  // namespace rdmafs::drivers
