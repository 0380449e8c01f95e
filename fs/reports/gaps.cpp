#include "fs/reports/gaps.hpp"

#include "fs/queries/identity.hpp"
#include "fs/reports/facts.hpp"

namespace rdmafs::report {
namespace {

// These are the limits of netlink, which any user's program can reach on a healthy device.
bool is_the_tables_fault(int code) {
    return code == EMSGSIZE || code == EAGAIN;
}

template <class Query>
void retry_if_failed(Request& request, const Query& query) {
    if (const int code = request.last_errno_of(query); code != 0 && !is_the_tables_fault(code)) {
        request.attempt([&] { request.ask(query); });
    }
}

}  // namespace

std::vector<Gap> gaps(Request& request, const std::string& table) {
    std::vector<Gap> found;
    for (const auto& [subject, error] : request.failures) {
        found.push_back({.table = table, .error = error.code()});
        if (subject != cache::Subject::host) {
            found.back().device = device(request, DeviceIndex{static_cast<std::uint32_t>(subject)}).name;
        }
    }
    return found;
}

void retry_failed_tables(Request& request, const Device& device) {
    const auto retries = ResourceKinds::map([&]<class Object>() {
        return std::function<void()>([&] { retry_if_failed(request, objects_on<Object>(request, device)); });
    });
    request.each(retries, [](const auto& retry) { retry(); });
}

std::optional<Error> trouble_with(Request& request, const Device& device) {
    const cache::Subject subject = subject_of(device.index);
    bool portless = false;
    request.attempt([&] {
        portless = ports(request, device).empty() || request.ask(query::Identity{device}).lost_its_ports;
    });
    if (portless) {
        return Error(ENODEV, "no ports");
    }
    if (const auto failure = request.failures.find(subject); failure != request.failures.end()) {
        return failure->second;
    }
    return request.context.cache.has_stalled(subject) ? std::optional(Error::system(ETIMEDOUT, "a query"))
                                                      : std::nullopt;
}

}  // namespace rdmafs::report
