#include "netlink/generic.hpp"

#include <linux/genetlink.h>

namespace rdmafs::netlink {

std::optional<Family> Family::find(Session& generic, const std::string& name) {
    const auto decode = [](const Attributes& reply) {
        return std::optional(Family(reply.required<std::uint16_t>(Attr{CTRL_ATTR_FAMILY_ID})));
    };
    return generic.ask_if_offered(
        {ENOENT}, Family(GENL_ID_CTRL).request(CTRL_CMD_GETFAMILY).put(Attr{CTRL_ATTR_FAMILY_NAME}, name),
        decode);
}

Message Family::request(std::uint8_t command) const {
    return Message(id_).append_header(genlmsghdr{.cmd = command, .version = 1});
}

}  // namespace rdmafs::netlink
