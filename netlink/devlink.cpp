#include "netlink/devlink.hpp"

#include "netlink/generic.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {

// The numbers are those of linux/devlink.h, which older headers lack.
std::vector<Reporter> query_reporters(Session& generic, const std::string& pci_address) {
    constexpr std::uint8_t health_reporter_get = 52;
    constexpr Attr bus_name{1};
    constexpr Attr device_name{2};
    constexpr Attr port_index{3};
    constexpr Attr reporter{114};
    constexpr Attr name{115};
    constexpr Attr state{116};
    constexpr Attr error_count{117};
    const std::string pci = "pci";
    std::vector<Reporter> all;
    const auto devlink = Family::find(generic, "devlink");
    if (!devlink) {
        return all;
    }
    // The function may have no devlink, or the kernel no reporters.
    tolerating({ENODEV, EOPNOTSUPP}, [&] {
        Session::Dump dump = generic.dump(
            devlink->request(health_reporter_get).put(bus_name, pci).put(device_name, pci_address));
        while (const auto payload = dump.next()) {
            const Attributes reply(payload->subspan(std::min(Family::header_size, payload->size())));
            // Older kernels answer for every device.
            if (reply.text(bus_name) == pci && reply.text(device_name) == pci_address &&
                !reply.has(port_index)) {
                const Attributes own = reply.nested(reporter);
                all.push_back({own.required_text(name), own.required<std::uint8_t>(state) != 0,
                               own.required<std::uint64_t>(error_count)});
            }
        }
    });
    return all;
}

}  // namespace rdmafs::netlink
