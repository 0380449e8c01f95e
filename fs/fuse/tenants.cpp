#include "fs/fuse/tenants.hpp"

#include "fs/collect/processes.hpp"

namespace rdmafs::fuse {
namespace {

// Far too short for a thread's id to come round again. The TTL would not do, since it can be hours.
constexpr std::chrono::milliseconds tenant_life{100};

}  // namespace

// The caller sleeps in its request, so its id cannot pass to another thread during the query.
OpenFiles::Identify Tenants::of_caller(Request& request) {
    return [this, &request] {
        const Caller& caller = request.caller;
        const TimePoint now = request.context.environment.now();
        if (caller.thread != last_caller_.thread || caller.user != last_caller_.user ||
            now > last_found_ + tenant_life) {
            Tenant tenant{.user = caller.user};
            failure_of([&] { tenant = request.ask(query::TenantOf{caller.thread, caller.user}); });
            last_caller_ = caller;
            last_tenant_ = std::move(tenant);
            last_found_ = now;
        }
        return last_tenant_;
    };
}

}  // namespace rdmafs::fuse
