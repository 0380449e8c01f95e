#pragma once

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "netlink/addresses.hpp"
#include "netlink/census.hpp"
#include "netlink/lists.hpp"

// The objects that the kernel tracks. A kind is a record with a `kind`, a `decode` and an `order`,
// and a place in ResourceKinds.
// Memory keys are never decoded, so that no file can show them.
namespace rdmafs {

struct DriverDetail {
    std::string name;
    std::variant<std::string, std::int64_t, std::uint64_t> value;
    bool hexadecimal = false;
};

using DriverDetails = std::vector<DriverDetail>;

// What every object but a QP has. Kernels without object ids send no id.
struct TrackedObject {
    std::optional<ObjectId> id;
    Owner owner;
    DriverDetails driver;

    [[nodiscard]] auto order() const { return id; }
};

struct Qp {
    Qpn qpn{};
    std::optional<PortNumber> port;
    std::optional<Qpn> remote_qpn;
    std::optional<QpType> type;
    std::optional<QpState> state;
    std::optional<MigrationState> migration_state;
    std::optional<std::uint32_t> send_psn;
    std::optional<std::uint32_t> receive_psn;
    std::optional<ObjectId> pd;
    std::optional<std::string> subtype;
    Owner owner;
    DriverDetails driver;

    [[nodiscard]] auto order() const { return std::tuple(qpn, port); }
    static const netlink::ObjectKind kind;
    static Qp decode(const netlink::Attributes& row);
};

struct CmId : TrackedObject {
    std::optional<PortNumber> port;
    std::optional<Qpn> qpn;
    std::optional<QpType> qp_type;
    CmState state{};
    PortSpace port_space{};
    SocketAddress source;
    SocketAddress destination;

    static const netlink::ObjectKind kind;
    static CmId decode(const netlink::Attributes& row);
};

struct Cq : TrackedObject {
    std::optional<std::uint32_t> entries;
    std::optional<std::uint64_t> users;
    std::optional<PollContext> poll_context;
    std::optional<Switch> adaptive_moderation;
    std::optional<ObjectId> context;

    static const netlink::ObjectKind kind;
    static Cq decode(const netlink::Attributes& row);
};

struct Mr : TrackedObject {
    std::optional<std::uint64_t> length;
    std::optional<ObjectId> pd;

    static const netlink::ObjectKind kind;
    static Mr decode(const netlink::Attributes& row);
};

struct MrStatistics : TrackedObject {
    Counters counters;

    static const netlink::ObjectKind kind;
    static MrStatistics decode(const netlink::Attributes& row);
};

struct Pd : TrackedObject {
    std::optional<std::uint64_t> users;
    std::optional<ObjectId> context;

    static const netlink::ObjectKind kind;
    static Pd decode(const netlink::Attributes& row);
};

struct QpnRange {
    Qpn first{};
    Qpn last{};
};

struct Srq : TrackedObject {
    std::optional<SrqType> type;
    std::vector<QpnRange> qps;
    std::optional<ObjectId> pd;
    std::optional<ObjectId> cq;

    static const netlink::ObjectKind kind;
    static Srq decode(const netlink::Attributes& row);
};

struct Context : TrackedObject {
    static const netlink::ObjectKind kind;
    static Context decode(const netlink::Attributes& row);
};

// A set of hardware counters that some QPs are bound to.
struct QpCounter {
    CounterId id{};
    PortNumber port{};
    BindingMode mode = BindingMode::none;
    std::optional<QpType> qp_type;
    Owner owner;
    std::vector<Qpn> qps;
    Counters counters;

    [[nodiscard]] auto order() const { return id; }
    static const netlink::ObjectKind kind;
    static QpCounter decode(const netlink::Attributes& row);
};

template <class... Objects>
struct KindList {
    // An array of what `make<Object>()` gives for each.
    template <class Make>
    static constexpr auto map(const Make& make) {
        return std::array{make.template operator()<Objects>()...};
    }

    template <class Visit>
    static void each(const Visit& visit) {
        (visit.template operator()<Objects>(), ...);
    }

    template <template <class> class Holder>
    using Variant = std::variant<Holder<Objects>...>;
};

// Each gets a table in resources/, in json/ and in every device.
using ResourceKinds = KindList<CmId, Qp, Cq, Mr, Pd, Srq, Context, MrStatistics, QpCounter>;

namespace netlink {

Counters decode_counters(const Attributes& row);

template <class Object>
std::vector<Object> query_objects(Session& session, const ObjectScope& scope) {
    std::vector<Object> objects;
    take_census(session, Object::kind, scope,
                [&](const Attributes& row) { objects.push_back(Object::decode(row)); });
    // Sorting a large table takes long enough to look like a stall.
    std::size_t looks = 0;
    sort_by(objects, [&](const Object& object) {
        constexpr std::size_t between_signs_of_life = 2048;
        if (++looks % between_signs_of_life == 0) {
            session.report_progress();
        }
        return object.order();
    });
    return objects;
}

}  // namespace netlink
}  // namespace rdmafs
