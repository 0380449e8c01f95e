#include "fs/state/view.hpp"

#include "netlink/devices.hpp"

namespace rdmafs {

void View::wait_if(bool waiting) {
    if (waiting) {
        throw Pending{};
    }
}

const void* View::value_of(const Answer& answer) {
    if (answer.error) {
        throw Error(*answer.error);
    }
    return answer.value.get();
}

const Answer* View::start(const Question& question, Fetch fetch) {
    wait_if(cached_only);
    // The reader may be gone before the query runs, so the query shares in what it refers to.
    const auto device = question.device != nullptr ? std::optional(question.device->index) : std::nullopt;
    Fetch guarded = [device, fetch = std::move(fetch), referents = inquiry_->owned](Probe& probe) {
        try {
            return fetch(probe);
        } catch (const Error& error) {
            // EINVAL is also how netlink says "no such device".
            if (device && error.code() == EINVAL) {
                netlink::query_device_name(probe.rdma, *device);
            }
            throw;
        }
    };
    const Answer* answer = state.cache.start(inquiry_, question, std::move(guarded));
    wait_if(answer == nullptr);
    return answer;
}

Text View::render(std::function<std::string(Probe&)> format, std::uint64_t version) {
    const std::string topic = "formatting table " + std::to_string(file);
    // A sum of scrambled serial numbers: the order in which the answers came does not matter.
    std::uint64_t inputs = version;
    for (const auto& [key, answer] : inquiry_->answers) {
        const std::uint64_t spread = raw(answer->asked) * 0x9e3779b97f4a7c15U;
        inputs += (spread ^ (spread >> 29U)) * 0xbf58476d1ce4e5b9U;
    }
    std::weak_ptr<const std::string>& newest = state.renderings[topic];
    // A table that has not changed is held once, however many have opened it over time.
    auto unless_unchanged = [format = std::move(format), newest](Probe& probe) {
        std::string rendered = format(probe);
        Text previous = newest.lock();
        return previous && *previous == rendered ? previous : shared(std::move(rendered));
    };
    Text text = ask({nullptr, topic, Lane::rendering, Keep::ttl, inputs}, std::move(unless_unchanged));
    newest = text;
    return text;
}

}  // namespace rdmafs
