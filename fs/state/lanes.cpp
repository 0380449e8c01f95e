#include "fs/state/lanes.hpp"

#include <algorithm>

namespace rdmafs {
namespace {

// Formatting reports no progress, and cannot be stuck in a driver.
constexpr std::chrono::seconds rendering_allowance{60};

std::size_t width_of(Lane lane) {
    switch (lane) {
        case Lane::control:  // optional counters are read, changed and written back
        case Lane::modes:    // one for all devices; see query_counter_mode()
        case Lane::interfaces: return 1;
        case Lane::rendering: return 4;
        default: return 2;
    }
}

Answer answer_for(const Flight& flight, const Fetch& fetch, Probe& probe) {
    Answer answer{.asked = flight.asked, .inputs = flight.inputs};
    try {
        answer.value = fetch(probe);
    } catch (const Error& error) {
        answer.error = error;
    } catch (const std::bad_alloc&) {
        answer.error = Error(ENOMEM, "out of memory");
    } catch (const std::exception& error) {
        answer.error = Error(EIO, error.what());
    }
    answer.setback = std::exchange(probe.setback, std::nullopt);
    return answer;
}

bool is_wanted(const Flight& flight) {
    return std::any_of(flight.waiters.begin(), flight.waiters.end(),
                       [](const Flight::Waiter& waiter) { return waiter.inquiry->resume != nullptr; });
}

}  // namespace

Lanes::Lanes(Environment& environment, Workers& workers, Landing land)
    : environment_(environment), workers_(workers), land_(std::move(land)) {}

Lanes::LaneId Lanes::lane_of(const Flight& flight) {
    return {flight.lane == Lane::modes ? std::nullopt : flight.device, flight.lane};
}

void Lanes::add(const std::shared_ptr<Flight>& flight) {
    Traffic& traffic = lanes_[lane_of(*flight)];
    if (traffic.running.size() < width_of(flight->lane) && traffic.queued.empty()) {
        traffic.running.push_back(flight);
        launch(flight);
    } else {
        traffic.queued.push_back(flight);
    }
}

void Lanes::withdraw(const Flight& queued) {
    lanes_[lane_of(queued)].queued.remove_if([&](const auto& flight) { return flight.get() == &queued; });
}

TimePoint Lanes::deadline(const Flight& flight) const {
    const auto progress_of = [this](const Flight& running) {
        const TimePoint progress = running.progress;
        // Until a thread takes it, it lives on the progress of the pool.
        return progress == TimePoint::min() ? std::max(workers_.last_start(), running.launched) : progress;
    };
    TimePoint progress = flight.running ? progress_of(flight) : environment_.now();
    const auto lane = lanes_.find(lane_of(flight));
    if (!flight.running && lane != lanes_.end() && lane->second.running.size() >= width_of(flight.lane)) {
        progress = TimePoint::min();
        for (const auto& ahead : lane->second.running) {
            progress = std::max(progress, progress_of(*ahead));
        }
    }
    return progress + environment_.settings.timeout +
           (flight.lane == Lane::rendering ? rendering_allowance : Duration());
}

void Lanes::dispatch(const LaneId& id) {
    Traffic& traffic = lanes_[id];
    std::vector<std::shared_ptr<Flight>> dropped;
    while (!traffic.queued.empty() && traffic.running.size() < width_of(id.second)) {
        const std::shared_ptr<Flight> flight = traffic.queued.front();
        traffic.queued.pop_front();
        if (is_wanted(*flight)) {
            traffic.running.push_back(flight);
            launch(flight);
        } else {
            dropped.push_back(flight);
        }
    }
    if (traffic.running.empty()) {
        lanes_.erase(id);
    }
    for (const auto& flight : dropped) {
        land_(*flight, std::nullopt);
    }
}

void Lanes::launch(const std::shared_ptr<Flight>& flight) {
    flight->running = true;
    flight->launched = environment_.now();
    flight->progress = TimePoint::min();
    // `running` keeps the flight alive until its completion, so the worker needs no share in it.
    workers_.submit(
        [this, flying = flight.get(), fetch = std::exchange(flight->fetch, nullptr)](Probe& probe) {
            probe.report_progress_to(&flying->progress);
            probe.made_progress();
            Answer answer = answer_for(*flying, fetch, probe);
            probe.made_progress();
            probe.report_progress_to(nullptr);
            return [this, flying, answer = std::move(answer)] {
                const LaneId id = lane_of(*flying);
                auto& running = lanes_[id].running;
                const auto position = std::find_if(running.begin(), running.end(),
                                                   [&](const auto& f) { return f.get() == flying; });
                const std::shared_ptr<Flight> landed = *position;
                running.erase(position);
                dispatch(id);
                land_(*landed, answer);
            };
        });
}

}  // namespace rdmafs
