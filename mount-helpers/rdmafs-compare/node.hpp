#pragma once

#include <map>

#include "mount-helpers/rdmafs-compare/words.hpp"
#include "mount-helpers/sources/samples.hpp"
#include "mount-helpers/sources/text_table.hpp"

// What can be compared of one node. It is all that is kept of the node's tables.
namespace rdmafs::compare {

// A change that was seen at `by` happened at some time since the sample before.
struct Onset {
    WallTime after;
    WallTime by;
};

// The node itself, one of its adapters, or a port.
struct Place {
    Word rail{};  // the same for the same place on another node
    Word slot{};  // the rail of its adapter
    Word pci{};
    Word device{};
    Word port{};
    bool is_counted = false;  // its error counters were read, so one without a measure is zero
    bool is_up = false;
    double exposure = 0;  // to errors: its packets, or the samples of a span
};

using PlaceIndex = std::uint32_t;

struct Setting {
    PlaceIndex place = 0;
    Word what{};
    Word value{};
};

// A row of `health`, or a counter that is too full to rise.
struct Fault {
    PlaceIndex place = 0;
    Word check{};
    Word severity{};
    std::optional<WallTime> since;  // if it began within the span
};

enum class Quantity : std::uint8_t { damage, loss, throughput, packets, waits, unrecorded };

struct Measure {
    PlaceIndex place = 0;
    Word what{};
    Quantity quantity{};
    std::optional<double> value;
};

struct Node {
    std::string name;
    std::string identity;         // a GUID, which tells two times of one node from two nodes
    std::optional<Covered> span;  // absent for a moment
    Duration longest_pause{};     // that there may be between two of its samples
    std::vector<Place> places;    // the node's own is the first
    std::map<Word, Word> boards;  // by slot
    std::vector<Setting> settings;
    std::vector<Fault> findings;
    std::vector<Measure> measures;
    std::map<PlaceIndex, Onset> falls;  // of a port's link, of an adapter, or of the node itself
    std::string ending;                 // if the node fell: crash or shutdown
    std::optional<Onset> job_end;
};

// The tables' texts by their names, and the kernel's release as `kernel`. A span also has `when`,
// `falls` and `cut_short`.
using Tables = std::map<std::string, std::string, std::less<>>;

// Throws if a table is damaged.
Node node_of(Tables tables, Words& words);

}  // namespace rdmafs::compare
