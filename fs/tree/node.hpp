#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "fs/collect/engine.hpp"

namespace rdmafs::tree {

// What a file is about. It holds ids, never records, so it stays true as the kernel's state changes.
struct Location {
    std::optional<DeviceIndex> device;
    PortNumber port{};
    CounterId counter{};
    std::string path;                   // below the device's directory, as sysfs has it; otherwise below ours
    std::string name;                   // in a family of files: the member's name, unescaped
    EventLog::Generation generation{};  // of a log

    [[nodiscard]] Location below(std::string_view child) const {
        return {device, port, counter, join_path(path, child)};
    }
};

enum class Kind : std::uint8_t {
    directory,
    value,  // rendered by read(), which reports its error, as in sysfs
    table,  // rendered by open(), so that its size is known
    link,
    log,  // only ever grows, so it needs no snapshot
};

// How long the kernel may go on believing that a name exists.
enum class Lifetime : std::uint8_t {
    fixed,
    structural,  // comes and goes with drivers
    brief,       // a device
    none,        // a write can remove it
};

class Listing;

// Adds a directory's child, or a whole family of them, to a listing.
using Children = std::function<void(Request&, const Location& directory, Listing&)>;
using Layout = std::vector<Children>;
// The whole text: a leaf never sees an offset.
using Show = std::function<Text(Request&, const Location&)>;
using Store = std::function<void(Request&, const Location&, std::string_view written)>;

// What all the nodes of one declaration have in common.
struct Declaration {
    Kind kind = Kind::value;
    Show show;
    Store store;
    Layout layout;                 // on a clash of names, the first wins
    bool can_be_unplugged = true;  // with its device, if it has one
};

// All that a file takes from the mode of the one in sysfs that it stands for.
inline constexpr mode_t read_bits = 0444;

struct Node {
    std::string name;
    const Declaration* declaration = nullptr;
    Location location;
    mode_t permissions = 0;
    Lifetime lifetime = Lifetime::fixed;
    std::optional<std::uint64_t> size;  // where that is known without reading
};

// Collects the children of a directory: all of them, or the one that is being looked up.
class Listing {
public:
    enum class Hidden { left_out, included };

    explicit Listing(Hidden hidden) : hidden_(hidden) {}
    explicit Listing(std::string_view wanted) : wanted_(wanted), hidden_(Hidden::included) {}

    // A directory asks this first, so that a lookup queries only what decides about its own name.
    [[nodiscard]] bool wants(const std::string& name) const {
        return wanted_ ? name == *wanted_ : !names_.contains(name);
    }
    [[nodiscard]] std::optional<std::string_view> looked_up() const { return wanted_; }
    [[nodiscard]] bool shows_hidden() const { return hidden_ == Hidden::included; }

    // The child's path follows from its name, and its permissions from its declaration. Both can be changed.
    Node& add(const std::string& name, const Declaration& declaration, const Location& directory,
              Lifetime lifetime);

    std::vector<Node> nodes;

private:
    std::optional<std::string_view> wanted_;
    Hidden hidden_;
    std::unordered_set<std::string> names_;
};

// Both throw ENODEV for a directory of a device that has gone.
std::vector<Node> children(Request& request, const Node& directory,
                           Listing::Hidden hidden = Listing::Hidden::left_out);
std::optional<Node> child(Request& request, const Node& directory, std::string_view name);

const Node& root(const Host& host);

}  // namespace rdmafs::tree
