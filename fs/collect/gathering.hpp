#pragma once

#include "fs/collect/gatherer.hpp"

namespace rdmafs {

// One sample that is being filled. The list of devices comes first. Then each device's identity leads to its
// parts, side by side with the others'. When all of those have come, what depends on several of them follows.
class Gathering : public std::enable_shared_from_this<Gathering> {
public:
    using Done = std::function<void(std::shared_ptr<const Sample>)>;

    Gathering(Request& request, const Need& need, Done done);

    void start();

private:
    using Then = std::function<void()>;

    // `of` is the device that is to blame if it fails, or null for the host.
    template <class Query>
    void fetch(Got<typename Query::Answer>& into, DeviceSample* of, const Query& query, Then then = {}) {
        ++awaited_;
        request_->fetch(query, [self = shared_from_this(), &into, of,
                                then = std::move(then)](const cache::Result& result) {
            into = {std::static_pointer_cast<const typename Query::Answer>(result.answer), result.error,
                    result.taken};
            self->note_failure(of, result.error);
            if (then) {
                then();
            }
            self->release();
        });
    }

    // For an answer that only decides something, and is no part of the sample.
    template <class Query, class Decide>
    void consult(DeviceSample* of, const Query& query, Decide decide) {
        const auto answer = std::make_shared<Got<typename Query::Answer>>();
        fetch(*answer, of, query, [answer, decide = std::move(decide)] { decide(*answer); });
    }

    [[nodiscard]] bool needs(Part any_of) const { return sample_->need.has(any_of); }
    void note_failure(DeviceSample* of, const std::shared_ptr<const Error>& error);
    void release();

    // gatherer.cpp: the host
    void take_devices(const std::vector<Device>& devices);
    void fetch_features(std::size_t seen_on);
    void fetch_devices_from(std::size_t first);
    void with_interfaces(Then then);
    void fetch_owners();
    void fetch_charges();
    void fetch_what_follows();
    void fetch_aliases();
    void finish();

    // device_parts.cpp
    void fetch_device(DeviceSample& device);
    void fetch_identity(DeviceSample& device);
    void fetch_objects(DeviceSample& device);
    void find_role(DeviceSample& device);
    void find_uplinks(DeviceSample& device);
    void fetch_parts(DeviceSample& device, const std::set<PortNumber>& uplinks);
    void fetch_port(DeviceSample& device, PortSample& port, bool is_switchdev);
    void fetch_link(DeviceSample& device, PortSample& port, Part wanted, bool is_switchdev, Then then);
    void fetch_counters(DeviceSample& device, PortSample* port, Then then = {});
    void fetch_modes(DeviceSample& device, PortSample& port);
    void confirm_falls(const DeviceSample& device, PortSample& port);
    void diagnose(DeviceSample& device);

    // physical.cpp
    void fetch_function(DeviceSample& device);
    void fetch_physical();

    std::shared_ptr<Request> request_;
    Engine& engine_;
    Done done_;
    std::shared_ptr<Sample> sample_ = std::make_shared<Sample>();
    std::size_t awaited_ = 1;  // also while a stage is being begun
    std::size_t stages_begun_ = 0;
    std::vector<Then> await_interfaces_;
};

}  // namespace rdmafs
