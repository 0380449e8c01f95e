#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fs/state/probe.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

// Orders questions, answers and writes, where a clock could tie.
enum class Serial : std::uint64_t {};

// Each device has one set of lanes and the host another. A lane runs only a few queries at a time, so
// a stuck driver holds up only questions of the same kind about the same device.
enum class Lane : std::uint8_t {
    names,       // what the kernel holds in memory
    attributes,  // of ports, which drivers ask the hardware about
    counters,
    tables,
    control,  // writes
    modes,    // counter modes; all devices share this one
    interfaces,
    callers,  // /proc
    rendering,
};

// How long an answer is reused.
enum class Keep : std::uint8_t {
    ttl,
    structure,  // which files exist: at least a second
    long_term,  // what the kernel can do: ten minutes
    once,       // for the asker alone
    command,    // the same, and it outdates every earlier answer about the device
};

struct Question {
    const Device* device = nullptr;  // nullptr for the host as a whole
    std::string topic;               // unique for the device; it also names the query in the log
    Lane lane = Lane::names;
    Keep keep = Keep::ttl;
    // For what is derived from other answers: a digest of those. Only an equal one will do.
    std::uint64_t inputs = 0;
};

using Fetch = std::function<std::shared_ptr<const void>(Probe&)>;

struct Answer {
    std::shared_ptr<const void> value;
    std::optional<Error> error;
    Serial asked{};
    std::uint64_t inputs = 0;
    std::optional<Error> setback;  // see Probe
};

// Thrown by a step that needs an answer which is on its way. The step runs again when it has arrived.
struct Pending {};

// One reader's request, from its first step to its reply.
struct Inquiry {
    Serial began{};
    bool fresh = false;  // takes only answers that were asked for after it began
    // What it has been told stays true for it, however long the rest takes.
    std::map<std::string, const Answer*, std::less<>> answers;
    // Owns those answers. Queries that refer to them take a share, and never look inside.
    std::shared_ptr<std::vector<std::shared_ptr<const Answer>>> owned =
        std::make_shared<std::vector<std::shared_ptr<const Answer>>>();
    std::size_t awaited = 0;
    std::function<void(const std::shared_ptr<Inquiry>&)> resume;  // empty once it has ended

    const Answer* tell(std::string key, const std::shared_ptr<const Answer>& answer) {
        owned->push_back(answer);
        return answers.emplace(std::move(key), answer.get()).first->second;
    }

    void end() {
        resume = nullptr;
        answers.clear();
        owned.reset();
    }
};

}  // namespace rdmafs
