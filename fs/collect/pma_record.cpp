#include "fs/collect/pma_record.hpp"

#include <algorithm>

namespace rdmafs {

PmaRecord::Outlook PmaRecord::outlook(const Group& group, TimePoint now, bool for_watcher) const {
    const std::lock_guard lock(mutex_);
    const Tries* tries = groups_.find(group.key());
    if (tries != nullptr && !tries->answered && (for_watcher || now < tries->next_try)) {
        return Outlook::refuses;
    }
    return tries != nullptr && for_watcher && tries->failed > now - std::chrono::hours(1)
               ? Outlook::fails
               : Outlook::worth_asking;
}

void PmaRecord::note_answer(const Group& group) {
    const std::lock_guard lock(mutex_);
    groups_[group.key()] = {.device = group.device, .answered = true};
}

bool PmaRecord::note_refusal(const Group& group, TimePoint now) {
    constexpr Duration first_pause = std::chrono::seconds(10);
    constexpr Duration longest_pause = std::chrono::hours(1);
    const std::lock_guard lock(mutex_);
    Tries& tries = groups_[group.key()];
    tries.device = group.device;
    tries.failed = now;
    if (!tries.answered && tries.next_try <= now) {
        tries.pause = std::clamp(6 * tries.pause, first_pause, longest_pause);
        tries.next_try = now + tries.pause;
    }
    return !tries.answered;
}

void PmaRecord::ask_again(DeviceIndex device) {
    const std::lock_guard lock(mutex_);
    groups_.sift([&](Tries& tries) {
        tries.failed = tries.device == device ? Due() : tries.failed;
        return tries.device != device || tries.answered;
    });
}

void PmaRecord::keep_only(const std::vector<Device>& devices) {
    const std::lock_guard lock(mutex_);
    groups_.sift([&](const Tries& tries) {
        return std::ranges::binary_search(devices, tries.device, {}, &Device::index);
    });
}

}  // namespace rdmafs
