#pragma once

#include <mutex>

#include "fs/cache/shared_memory.hpp"
#include "netlink/devices.hpp"
#include "netlink/posix/clock.hpp"

namespace rdmafs {

// Sysfs says EINVAL both of a PMA that has failed and of one that a function does not have. They are told
// apart by whether it has ever answered. Some drivers log every refusal, so one that never has is asked
// rarely. The record survives a restart of the serving process. Any thread may call.
class PmaRecord {
public:
    // The files that one kind of hardware query reads. A virtual function may refuse only one kind.
    struct Group {
        DeviceIndex device{};
        std::string directory;
        bool traffic = false;

        [[nodiscard]] std::uint64_t key() const { return key_from(device, directory, traffic); }
    };

    enum class Outlook { worth_asking, refuses, fails };

    // The watcher never repeats a refusal, and a failure only once an hour. A reader is owed the present.
    [[nodiscard]] Outlook outlook(const Group& group, TimePoint now, bool for_watcher) const;
    void note_answer(const Group& group);
    // Returns false if it has answered before, which makes this a failure.
    bool note_refusal(const Group& group, TimePoint now);

    // For a device that has recovered from something else.
    void ask_again(DeviceIndex device);
    void keep_only(const std::vector<Device>& devices);

private:
    struct Tries {
        DeviceIndex device{};
        bool answered = false;
        Duration pause{};
        TimePoint next_try = TimePoint::min();
        Due failed;
    };

    mutable std::mutex mutex_;
    mutable SharedMap<Tries, 65536> groups_;
};

}  // namespace rdmafs
