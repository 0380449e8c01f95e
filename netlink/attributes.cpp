#include "netlink/attributes.hpp"

#include <linux/netlink.h>

#include <algorithm>
#include <limits>

#include "netlink/posix/error.hpp"

namespace rdmafs::netlink {
namespace {

// libmnl's iterators stop silently at a damaged attribute, which would pass half a row as a whole one.
template <class Visit>
void walk(Bytes run, const Visit& visit) {
    while (!run.empty()) {
        if (run.size() < sizeof(nlattr)) {
            throw_malformed("an attribute header is cut short");
        }
        const auto header = prefix_as<nlattr>(run);
        if (header.nla_len < sizeof(nlattr) || header.nla_len > run.size()) {
            throw_malformed("an attribute does not fit its message");
        }
        visit(static_cast<Attr>(header.nla_type & NLA_TYPE_MASK),
              run.subspan(sizeof(nlattr), header.nla_len - sizeof(nlattr)));
        run = run.subspan(std::min<std::size_t>(aligned(header.nla_len), run.size()));
    }
}

}  // namespace

void throw_malformed(const std::string& what) {
    throw Error(EBADMSG, "malformed netlink message: " + what);
}

void for_each_attribute(Bytes run, const std::function<void(Attr, Bytes)>& visit) {
    walk(run, visit);
}

std::string payload_text(Bytes payload) {
    const auto end = std::ranges::find(payload, std::byte{0});
    if (end == payload.end()) {
        throw_malformed("a string has no terminator");
    }
    return {reinterpret_cast<const char*>(payload.data()), static_cast<std::size_t>(end - payload.begin())};
}

Attributes::Attributes(Bytes run) : run_(run) {
    if (run.size() > std::numeric_limits<std::uint16_t>::max()) {
        throw_malformed("it is larger than any that the kernel sends");
    }
    walk(run, [this](Attr type, Bytes payload) {
        if (const auto at = static_cast<std::size_t>(type); at < attr_limit) {
            offsets_.at(at) = static_cast<std::uint16_t>(payload.data() - run_.data());
        }
    });
}

Bytes Attributes::required_bytes(Attr type) const {
    const std::size_t offset = offsets_.at(static_cast<std::size_t>(type));
    if (offset == 0) {
        throw_malformed("attribute " + std::to_string(static_cast<unsigned>(type)) + " is missing");
    }
    const auto header = payload_as<nlattr>(run_.subspan(offset - sizeof(nlattr), sizeof(nlattr)));
    return run_.subspan(offset, header.nla_len - sizeof(nlattr));
}

std::optional<Bytes> Attributes::bytes(Attr type) const {
    return has(type) ? std::optional(required_bytes(type)) : std::nullopt;
}

std::optional<std::string> Attributes::text(Attr type) const {
    return has(type) ? std::optional(required_text(type)) : std::nullopt;
}

void Attributes::each(Attr table, Attr entry, const std::function<void(const Attributes&)>& visit) const {
    walk(required_bytes(table), [&](Attr type, Bytes payload) {
        if (type == entry) {
            visit(Attributes(payload));
        }
    });
}

}  // namespace rdmafs::netlink
