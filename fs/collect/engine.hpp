#pragma once

#include <sys/types.h>

#include <map>

#include "fs/cache/request.hpp"
#include "fs/cache/workers.hpp"
#include "fs/collect/host_access.hpp"
#include "fs/history/history.hpp"

namespace rdmafs {

namespace store {
class Excerpt;
class Recorder;
}  // namespace store

class Engine;
using Request = cache::Request<Engine>;
using cache::Pending;

// A file's whole contents. Those who read the same contents share them.
using Text = std::shared_ptr<const std::string>;

inline Text shared(std::string contents) {
    return std::make_shared<const std::string>(std::move(contents));
}

struct Caller {
    uid_t user = 0;
    ThreadId thread{};  // 0 if it is outside our pid namespace
    bool is_watcher = false;
};

// What the FUSE session counts, for daemon/stats.
struct SessionCounts {
    std::uint64_t requests = 0;
    std::uint64_t nodes = 0;
    std::uint64_t open_files = 0;
    std::uint64_t snapshot_bytes = 0;
};

// What one sample has found out about a device, and the next need not.
struct Learned {
    struct Carrier {
        std::optional<std::uint64_t> confirmed_downs;
        bool hardware_counts = true;
    };

    std::optional<std::set<PortNumber>> uplinks;  // a driver registers its device anew to change them
    std::map<std::string, Carrier> carriers;
    Part failing_kinds = Part::none;
};

// The cache, the workers and the history of one host. One thread runs its loop: it waits on fd() until
// next_wakeup(), then calls attend(). Only that thread may touch it, and nothing that it does blocks.
class Engine {
public:
    using Caller = rdmafs::Caller;

    // See Workers for `withheld`.
    Engine(Environment& environment, History& history, const std::vector<int>& withheld = {});
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine();

    std::shared_ptr<Request> start(std::function<void(Request&)> step, Caller caller = {});

    [[nodiscard]] int fd() const { return workers.fd(); }
    [[nodiscard]] Due next_wakeup() const { return sooner(cache.next_wakeup(), next_sweep_); }
    void attend(bool fd_is_readable);

    // Makes sure of a sweep soon, which gives memory back.
    void note_activity();
    std::function<void()> after_sweep;

    Environment& environment;
    const Host& host = environment.host;
    const Settings& settings = environment.settings;
    History& history;
    Journal& journal = history.journal;
    cache::Workers workers;
    cache::Cache cache;
    std::unique_ptr<store::Recorder> recorder;  // under history=
    std::shared_ptr<const store::Excerpt> made_up_day;
    Due made_up_day_expires;
    std::map<DeviceIndex, Learned> learned;
    SessionCounts session;
    std::map<std::string, std::vector<Gap>> gaps;  // what each table's latest reading lacks

private:
    friend Request;

    template <class Query>
    static std::optional<DeviceKey> device_of(const Query& query) {
        if constexpr (requires { query.device; }) {
            return query.device;
        } else {
            return std::nullopt;
        }
    }

    template <class Query>
    static cache::Subject subject_of(const Query& query) {
        const auto device = device_of(query);
        return device ? rdmafs::subject_of(device->index) : cache::Subject::host;
    }

    template <class Query>
    static std::string describe(const Query& query) {
        const auto device = device_of(query);
        return device ? device->name + ": " + query.topic() : query.topic();
    }

    template <class Query>
    auto run(const Query& query, cache::Progress& progress) {
        HostAccess& access = HostAccess::of_this_thread(environment, progress);
        try {
            return query.run(access);
        } catch (const Error& error) {
            // EINVAL is also how netlink says "no such device".
            if (const auto device = device_of(query); device && error.code() == EINVAL) {
                access.check_for_removal(*device);
            }
            throw;
        }
    }

    Journal::Sink blocking_sink_;
    Due next_sweep_;
};

// The part's failure, unless that is only that a device has gone.
template <class Part>
std::optional<Error> failure_of(const Part& part) {
    try {
        part();
        return std::nullopt;
    } catch (const Error& error) {
        return error.is_removal() ? std::nullopt : std::optional(error);
    }
}

}  // namespace rdmafs
