#pragma once

#include <map>

#include "formatters/rows/counters.hpp"
#include "formatters/rows/health.hpp"
#include "formatters/rows/links.hpp"
#include "formatters/rows/usage.hpp"
#include "fs/sample/growth.hpp"
#include "fs/sample/sample.hpp"
#include "fs/sample/settings.hpp"

// What is remembered from one sample to the next, as a plain value. A failed part changes nothing in it.
namespace rdmafs {

inline constexpr Duration flap_window = std::chrono::hours(24);
// A link comes up, and a subnet manager then brings its port up, within seconds.
inline constexpr Duration time_to_come_up = std::chrono::seconds(30);
// Drivers are loaded, links trained and interfaces configured within minutes of a boot.
inline constexpr Duration time_to_boot = std::chrono::minutes(2);

template <class Value>
using ByName = std::map<std::string, Value, std::less<>>;

// Of an error counter.
struct CounterPast {
    std::optional<std::uint64_t> value;
    TimePoint taken;
    bool compared = false;  // it has had two samples
    std::optional<WallTime> last_rise;
    Growth growth;
    Growth hourly;                  // whatever the window, where there is a limit for the hour
    std::optional<Rise> filled_by;  // while it stays full
};

// A count of the times that a link went down.
struct FallCounter {
    std::optional<std::uint64_t> times;
    TimePoint taken;
    TimePoint last_counted;  // a fall that was seen later accounts for the next rise
    Growth falls;
};

// Of an interface with a cable, below one port.
struct CarrierPast {
    std::optional<std::uint64_t> mtu;
    FallCounter carrier_downs;
    FallCounter link_downs;  // the hardware's own count
    bool has_link_downs = false;
    CounterPast crc_errors;
};

struct TrafficPoint {
    TimePoint taken;
    TrafficTotals totals;
};

struct PortPast {
    TimePoint taken;
    std::optional<PortState> state;
    std::optional<PhysicalState> physical_state;
    std::optional<double> rate;
    std::optional<double> best_rate;
    TimePoint best_rate_seen;
    bool was_up = false;
    bool has_just_come_up = false;  // for the first time, so what it has counted so far is noise
    bool is_recovering = false;     // it has been seen down since it was last up
    bool is_restarting = false;     // its device is back, and it has not been up since
    bool is_unexplained = false;    // it fell, and its errors have not been looked at since
    Due restarted;
    Due waiting_since;  // the link is up, but the port is not active
    Due last_fall;
    Growth falls_seen;
    FallCounter link_downed;
    std::uint64_t most_members = 0;  // of its bond
    ByName<CarrierPast> carriers;
    ByName<CounterPast> counters;
    std::vector<TrafficPoint> traffic;  // the newest, back to one that is a second older
};

struct CablePast {
    TimePoint taken;
    bool is_up = false;
    std::optional<std::uint64_t> times_down;
    std::optional<double> gigabits_per_second;
    std::optional<Module> module;
    std::optional<std::string> serial;  // the last that was seen
    bool was_empty = false;             // the cage was, before any module was seen
    ByName<CounterPast> counters;
};

// What was last read of a device's cables, card and slot. The verdict uses this, and does not ask again.
struct PhysicalPast {
    std::map<PortNumber, ByName<CablePast>> cables;
    Got<std::vector<Sensor>> sensors;
    Got<std::vector<Reporter>> reporters;
    ByName<CounterPast> reported_errors;
    ByName<CounterPast> pcie_errors;
    std::optional<bool> has_verbs;
    bool had_verbs = false;
};

// It stays the same across a rename, and across a reload of the driver.
struct DevicePast {
    std::string name;
    std::optional<Guid> guid;
    std::optional<Role> role;
    std::string function_directory;
    bool is_away = false;       // by the kernel's notice
    bool is_reloading = false;  // while it has been away, its driver has gone too
    Due came_back;
    Growth returns;
    Due blocked_since;  // by the lock on network configuration
    std::map<PortNumber, PortPast> ports;
    ByName<CounterPast> counters;
    PhysicalPast physical;
    std::optional<std::string> firmware;
    std::optional<std::string> pcie_link;
    bool is_from_store = false;  // this mount has not seen it yet
};

// One set of counters that QPs are bound to.
struct BoundCounterPast {
    ThreadId thread{};
    std::string cgroup;
    JobTraffic traffic;
};

struct BoundCountersPast {
    TimePoint taken;
    std::map<CounterId, BoundCounterPast> counters;
};

// The growth of a job's bound counters, added up, so that its totals do not fall when one of them goes.
struct JobPast {
    TimePoint seen;
    std::map<DeviceIndex, JobTraffic> traffic;
};

// One line of `accept`. It makes notes of the findings that it covers, while they are no worse than `found`.
struct Acceptance {
    Selector selector;
    std::optional<std::string> found;
    std::optional<WallTime> until;
    std::string until_as_typed;
    std::string comment;
    std::optional<std::string> pci_address;  // of the card that was meant, since names shift
    bool is_from_file = false;
    bool is_of_a_note = false;  // so it does not cover the warning that the note may become
    // These two are by rules::place_of().
    ByName<std::string> standing;  // the best value that each finding has had
    std::set<std::string> lapsed;  // they have got worse, or cleared

    [[nodiscard]] bool has_expired(WallTime now) const { return until && *until <= now; }
};

// The first minutes after a boot, in which a thing that is absent may still come.
struct Settling {
    TimePoint until;
    std::set<std::string> old_faults;  // that stood before, by rules::place_of()
};

// What the last verdict went by, so that it can be reached again elsewhere.
struct Criteria {
    std::vector<Expectation> expectations;
    std::vector<Selector> ignored;
    bool is_brief = false;
};

struct Past {
    Duration window{};  // how far back a rise counts
    TimePoint listed;   // when the newest sample of all devices began
    std::map<DeviceIndex, DevicePast> devices;
    std::vector<DevicePast> absent;
    TimePoint judged;
    Verdict verdict;
    std::map<DeviceIndex, std::map<PortNumber, BoundCountersPast>> bound_counters;
    ByName<JobPast> jobs;  // by cgroup
    std::vector<Acceptance> acceptances;
    std::string accept_file;  // as it was last read
    std::optional<Settling> settling;
    bool may_be_anothers = false;  // it comes from a store, and none of its adapters has been seen here
    std::optional<std::string> not_recording;  // why the history cannot be written
    Criteria criteria;

    [[nodiscard]] const DevicePast& of(DeviceIndex device) const { return found_or_empty(devices, device); }
    [[nodiscard]] const PortPast& of(DeviceIndex device, PortNumber port) const {
        return found_or_empty(of(device).ports, port);
    }
};

}  // namespace rdmafs
