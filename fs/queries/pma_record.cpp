#include "fs/queries/pma_record.hpp"

#include <algorithm>

namespace rdmafs {

bool PmaRecord::is_left_alone(const Part& part, TimePoint now) const {
    const std::lock_guard lock(mutex_);
    const auto past = parts_.find(part);
    return past != parts_.end() && now < past->second.next_try;
}

void PmaRecord::note_answer(const Part& part) {
    const std::lock_guard lock(mutex_);
    parts_[part] = {.answered = true};
}

bool PmaRecord::note_refusal(const Part& part, TimePoint now) {
    constexpr Duration first_pause = std::chrono::seconds(10);
    constexpr Duration longest_pause = std::chrono::hours(1);
    const std::lock_guard lock(mutex_);
    Past& past = parts_[part];
    if (!past.answered && past.next_try <= now) {
        past.pause = std::clamp(6 * past.pause, first_pause, longest_pause);
        past.next_try = now + past.pause;
    }
    return !past.answered;
}

void PmaRecord::ask_again(DeviceIndex device) {
    const std::lock_guard lock(mutex_);
    std::erase_if(parts_,
                  [&](const auto& part) { return part.first.device == device && !part.second.answered; });
}

void PmaRecord::keep_only(const std::vector<Device>& devices) {
    const std::lock_guard lock(mutex_);
    std::erase_if(parts_, [&](const auto& part) {
        return !std::ranges::binary_search(devices, part.first.device, {}, &Device::index);
    });
}

}  // namespace rdmafs
