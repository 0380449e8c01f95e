#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "netlink/id_gaps.hpp"
#include "tests/sim/scenarios.hpp"
#include "tests/sim/test_kernel.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;
using netlink::Attr;
using netlink::IdGaps;
using netlink::Message;
using Ids = std::vector<std::uint32_t>;

constexpr PortNumber no_port{0};
constexpr PortNumber port_1{1};
constexpr PortNumber port_2{2};

// A two-port adapter without objects.
struct Adapter {
    std::shared_ptr<sim::TestKernel> kernel = sim::test_kernel();
    sim::Device& device = kernel->devices.front();
    netlink::ObjectScope scope{.ports = {port_1, port_2}};
    std::size_t requests = 0;
    std::size_t chunks_read = 0;
    std::size_t rows_built = 0;  // each would be a call of the driver
    std::size_t rows_at_progress = 0;
    std::size_t most_rows_without_progress = 0;
    std::chrono::microseconds row_time{0};
    netlink::Session session{sim::connector(kernel), [this](std::size_t sent) { observe(sent); },
                             [this] { return std::chrono::steady_clock::time_point(row_time * rows_built); }};

    Adapter() { device.objects.clear(); }

    void observe(std::size_t sent) {
        requests += sent;
        chunks_read += sent == 0 ? 1 : 0;
        most_rows_without_progress =
            std::max(most_rows_without_progress, rows_built - std::exchange(rows_at_progress, rows_built));
    }

    // Only a row's size matters to a census, so one unknown attribute stands for most of it.
    void add(const netlink::ObjectKind& kind, std::uint32_t id, PortNumber port = port_1) {
        const auto fill = [this, &kind, port, filler = std::string(row_size, 'x')](Message& row,
                                                                                   std::uint32_t own) {
            ++rows_built;
            if (kind.id == Attr::res_lqpn) {
                row.put(kind.id, own);
            }
            if (port != no_port) {
                row.put(Attr::port_index, port);
            }
            row.put(Attr{999}, filler);
        };
        device.add(kind.table, {id, port, std::make_shared<const sim::Object::Fill>(fill)});
    }

    Ids add_evenly(const netlink::ObjectKind& kind, std::uint32_t count, std::uint32_t stride) {
        Ids ids;
        for (std::uint32_t n = 0; n < count; ++n) {
            add(kind, ids.emplace_back(2 + n * stride));
        }
        return ids;
    }

    // Sorted, with any repeats left in.
    Ids census(const netlink::ObjectKind& kind) {
        Ids ids;
        netlink::take_census(session, kind, scope, [&](const netlink::Attributes& row) {
            ids.push_back(row.required<std::uint32_t>(kind.id));
        });
        std::sort(ids.begin(), ids.end());
        return ids;
    }

    // What the rdma tool would show.
    Ids one_dump(const netlink::ObjectKind& kind) {
        Ids ids;
        auto dump = session.dump(Message(kind.command, scope.device));
        while (const auto payload = dump.next()) {
            netlink::Attributes(*payload).each(kind.table, kind.entry, [&](const netlink::Attributes& row) {
                ids.push_back(row.required<std::uint32_t>(kind.id));
            });
        }
        std::sort(ids.begin(), ids.end());
        return ids;
    }

    void add_counter(std::uint32_t id, PortNumber port, std::uint32_t qps) {
        QpCounter& counter = device.qp_counters[CounterId{id}] = {CounterId{id}, port, BindingMode::manual};
        for (std::uint32_t n = 0; n < qps; ++n) {
            counter.qps.push_back(Qpn{id * 10000 + n});
        }
    }

    std::size_t row_size = 300;  // that of a CM id: about 100 to a chunk
};

struct Population {
    std::uint32_t count;
    std::uint32_t widest_step;      // between one id and the next
    std::uint32_t wildcard_period;  // one object in so many has no port; 0 for none
};

// Half of the objects stay. The others, and new ones, come and go whenever the kernel lets them.
class BusyAdapter : public Adapter {
public:
    BusyAdapter(const netlink::ObjectKind& kind, Population population, unsigned seed)
        : kind_(kind), population_(population), random_(seed), highest_(random_.below(1000)) {
        for (std::uint32_t n = 0; n < population.count; ++n) {
            highest_ += 1 + random_.below(population.widest_step);
            create(highest_, random_.below(2) == 0 ? steady_ : doomed_);
        }
        row_time = seed % 2 == 0 ? 0ms : 15ms;
        const std::uint32_t most_deaths = 1 + random_.below(8);
        const std::uint32_t most_births = random_.below(8);
        kernel->meanwhile = [this, most_deaths, most_births](sim::Kernel&) {
            destroy(random_.below(most_deaths + 1));
            for (std::uint32_t left = random_.below(most_births + 1); left > 0; --left) {
                // QP numbers come from the hardware: they land anywhere, and recur.
                create(kind_.id == Attr::res_lqpn ? 2 + random_.below(highest_ + 100) : ++highest_, doomed_);
            }
        };
    }

    [[nodiscard]] Ids missing_from(const Ids& seen) const { return without(steady_, seen); }

    // Those seen twice, or that never existed.
    [[nodiscard]] Ids surplus_in(const Ids& seen) const {
        return without(seen, {ever_.begin(), ever_.end()});
    }

private:
    static Ids without(const Ids& all, const Ids& some) {
        Ids rest;
        std::set_difference(all.begin(), all.end(), some.begin(), some.end(), std::back_inserter(rest));
        return rest;
    }

    void create(std::uint32_t id, Ids& fate) {
        if (device.find(kind_.table, id) == nullptr) {
            const std::uint32_t period = population_.wildcard_period;
            const bool portless = !kind_.asked_by_port || (period != 0 && random_.below(period) == 0);
            add(kind_, id, portless ? no_port : PortNumber{1 + random_.below(2)});
            fate.push_back(id);
            ever_.insert(id);
        }
    }

    void destroy(std::uint32_t count) {
        for (; count > 0 && !doomed_.empty(); --count) {
            std::swap(doomed_[random_.below(doomed_.size())], doomed_.back());
            device.remove(kind_.table, doomed_.back());
            doomed_.pop_back();
        }
    }

    const netlink::ObjectKind& kind_;
    Population population_;
    Random random_;
    std::uint32_t highest_;
    Ids steady_;
    Ids doomed_;
    std::set<std::uint32_t> ever_;
};

void check_promise(const netlink::ObjectKind& kind, Population population, unsigned seeds) {
    const Ids none;  // a comparison prints the ids, which empty() would not
    for (unsigned seed = 0; seed < seeds; ++seed) {
        CAPTURE(population.count, population.widest_step, population.wildcard_period, seed);
        BusyAdapter adapter(kind, population, seed);
        const Ids seen = adapter.census(kind);
        REQUIRE(adapter.missing_from(seen) == none);
        REQUIRE(adapter.surplus_in(seen) == none);
    }
}

TEST_CASE("id gaps agree with a plain set", "[census]") {
    constexpr std::uint32_t span = 48;
    for (unsigned seed = 0; seed < 60; ++seed) {
        Random random(seed);
        const IdGaps::Id base = seed % 2 == 0 ? 0 : IdGaps::end - span;
        IdGaps gaps;
        gaps.close(0, base);
        gaps.close(base + span, IdGaps::end);
        std::set<IdGaps::Id> open;
        while (open.size() < span) {
            open.insert(base + open.size());
        }
        for (int step = 0; step < 16; ++step) {
            const IdGaps::Id from = base + random.below(span);
            const IdGaps::Id to = std::min(from + random.below(12), base + span);
            CAPTURE(seed, step, from, to);
            gaps.close(from, to);
            gaps.close(to, from);  // an empty range
            open.erase(open.lower_bound(from), open.lower_bound(to));
            bool agree = gaps.size() == open.size() && gaps.empty() == open.empty();
            for (IdGaps::Id id = base; id <= base + span; ++id) {
                const auto next = open.lower_bound(id);
                agree &= gaps.contains(id) == open.contains(id) &&
                         gaps.next(id) == (next == open.end() ? IdGaps::end : *next);
            }
            REQUIRE(agree);
        }
        gaps.close(0, IdGaps::end);
        CHECK(gaps.empty());
    }
}

TEST_CASE("the simulated churn makes a plain dump lose and repeat rows", "[census]") {
    std::size_t missing = 0;
    std::size_t repeated = 0;
    for (unsigned seed = 0; seed < 6; ++seed) {
        BusyAdapter adapter(Qp::kind, {600, 8, 0}, seed);
        const Ids seen = adapter.one_dump(Qp::kind);
        missing += adapter.missing_from(seen).size();
        repeated += adapter.surplus_in(seen).size();
    }
    CHECK(missing > 0);
    CHECK(repeated > 0);
}

TEST_CASE("a steady CM id is seen exactly once, however ids are spread", "[census]") {
    for (const std::uint32_t step : {1U, 8U, 1000000U}) {
        check_promise(CmId::kind, {120, step, 0}, 8);
        check_promise(CmId::kind, {500, step, 0}, 3);
    }
}

TEST_CASE("so is a wildcard listener among them, which only a dump shows", "[census]") {
    for (const std::uint32_t step : {1U, 8U, 1000000U}) {
        check_promise(CmId::kind, {500, step, 4}, 3);
    }
}

TEST_CASE("so is each in a table large enough to be walked by id", "[census]") {
    check_promise(CmId::kind, {2400, 1, 0}, 1);
    check_promise(CmId::kind, {2400, 1, 300}, 1);
    check_promise(Mr::kind, {2400, 1, 0}, 1);
}

TEST_CASE("a steady QP is seen exactly once, while numbers land anywhere and recur", "[census]") {
    // The widest gaps are too wide to ask about, and are left to further dumps.
    for (const std::uint32_t step : {1U, 8U, 200U}) {
        check_promise(Qp::kind, {120, step, 0}, 8);
        check_promise(Qp::kind, {500, step, 10}, 3);
    }
    check_promise(Qp::kind, {500, 8000000, 10}, 3);
}

TEST_CASE("a steady SRQ is seen exactly once, though its row may have any size", "[census]") {
    check_promise(Srq::kind, {500, 1, 0}, 3);
    check_promise(Srq::kind, {500, 4, 0}, 3);
}

TEST_CASE("the last rows are not lost when deletions make a dump end early", "[census]") {
    // Rows of 1,024 bytes: 3 fill a page, and the first chunks hold 3, 3, 12, 12 and 31.
    for (const netlink::ObjectKind* kind : {&CmId::kind, &Qp::kind}) {
        for (const std::uint32_t count :
             {0U, 1U, 3U, 4U, 6U, 7U, 8U, 9U, 16U, 17U, 18U, 19U, 30U, 31U, 32U, 61U, 62U}) {
            for (const std::uint32_t stride : {1U, 4000000U}) {
                for (int moment = 0; moment < 10; ++moment) {
                    CAPTURE(std::string(kind->name), count, stride, moment);
                    Adapter adapter;
                    adapter.row_size = 999;
                    const Ids ids = adapter.add_evenly(*kind, count, stride);
                    const auto first_steady = ids.begin() + std::min(count, 3U);
                    adapter.kernel->meanwhile = [&, wait = moment](sim::Kernel&) mutable {
                        for (auto id = ids.begin(); wait == 0 && id != first_steady; ++id) {
                            adapter.device.remove(kind->table, *id);
                        }
                        --wait;
                    };
                    Ids seen = adapter.census(*kind);
                    std::erase_if(seen, [&](std::uint32_t id) { return id < 2 + 3 * stride; });
                    REQUIRE(seen == Ids(first_steady, ids.end()));
                }
            }
        }
    }
}

TEST_CASE_METHOD(Adapter, "each port's QP 0 and QP 1 are rows of their own", "[census]") {
    add_evenly(Qp::kind, 250, 1);
    for (const PortNumber port : {port_1, port_2}) {
        device.add(Qp{.qpn = Qpn{0}, .port = port, .type = QpType::smi});
        device.add(Qp{.qpn = Qpn{1}, .port = port, .type = QpType::gsi});
    }
    kernel->meanwhile = [this, id = 2U](sim::Kernel&) mutable { device.remove(Attr::res_qp, id++); };
    Strings first;
    for (const Qp& qp : netlink::query_objects<Qp>(session, scope)) {
        if (raw(qp.qpn) < 2) {
            first.push_back(std::to_string(raw(qp.qpn)) + " on " + std::to_string(raw(*qp.port)));
        }
    }
    CHECK(first == Strings{"0 on 1", "0 on 2", "1 on 1", "1 on 2"});
}

TEST_CASE("QP 1 is found where kernels before 5.11 file it, under its bare number", "[census]") {
    for (const std::uint32_t others : {0U, 1U, 250U}) {
        CAPTURE(others);
        Adapter adapter;
        adapter.kernel->release = sim::Release::v5_4;
        Ids expected = adapter.add_evenly(Qp::kind, others, 1);
        const auto fill = std::make_shared<const sim::Object::Fill>([](Message& row, std::uint32_t id) {
            sim::put_fields(row,
                            Qp{.qpn = Qpn{id}, .port = port_1, .type = id == 0 ? QpType::smi : QpType::gsi});
        });
        adapter.device.add(Attr::res_qp, {0, port_1, fill});
        adapter.device.add(Attr::res_qp, {1, port_1, fill});
        expected.insert(expected.begin(), {0, 1});
        CHECK(adapter.census(Qp::kind) == expected);
    }
}

TEST_CASE_METHOD(Adapter, "a switch's table is whole, though port 0 cannot be asked about", "[census]") {
    scope.ports = {no_port};
    const Ids ids = add_evenly(CmId::kind, 350, 3);
    CHECK(census(CmId::kind) == ids);
}

TEST_CASE("a kernel without object ids still gives each steady QP once", "[census]") {
    Adapter adapter;
    adapter.kernel->release = sim::Release::v4_18;
    adapter.scope.object_ids = false;
    const Ids ids = adapter.add_evenly(Qp::kind, 350, 1);
    adapter.kernel->meanwhile = [&, id = 2U](sim::Kernel&) mutable {
        adapter.device.remove(Attr::res_qp, std::min(id++, 9U));
    };
    Ids seen = adapter.census(Qp::kind);
    std::erase_if(seen, [](std::uint32_t id) { return id < 10; });
    CHECK(seen == Ids(ids.begin() + 8, ids.end()));
}

TEST_CASE_METHOD(Adapter, "a table that cannot be read whole is an error", "[census]") {
    add_evenly(Qp::kind, 400, 4000000);
    SECTION("because every dump is cut short") {
        kernel->meanwhile = [this, all = device.objects, sent = requests, chunks = 0](sim::Kernel&) mutable {
            chunks = std::exchange(sent, requests) == requests ? chunks + 1 : 0;
            device.objects = all;
            device.objects[Attr::res_qp].resize(chunks < 2 ? 400 : 0);
        };
        CHECK(errno_of([&] { census(Qp::kind); }) == EAGAIN);
    }
    SECTION("because the device goes away") {
        kernel->meanwhile = [this](sim::Kernel&) {
            device.attributes.index = DeviceIndex{chunks_read < 3 ? 0U : 9U};
        };
        CHECK(errno_of([&] { census(Qp::kind); }) == EINVAL);
    }
}

TEST_CASE_METHOD(Adapter, "a counter with 500 QPs is whole", "[census]") {
    for (std::uint32_t id = 1; id <= 7; ++id) {  // five fill a chunk, and none fits a reply by id
        add_counter(id * 3, id == 4 ? port_2 : port_1, 500);
    }
    Ids ids;
    for (const QpCounter& counter : netlink::query_qp_counters(session, {scope.device, port_1})) {
        ids.push_back(raw(counter.id));
        CHECK(counter.qps == device.qp_counters.at(counter.id).qps);
    }
    CHECK(ids == Ids{3, 6, 9, 15, 18, 21});
}

TEST_CASE_METHOD(Adapter, "a counter with 3,000 QPs ends the endless dump, on its port alone", "[census]") {
    add_counter(1, port_1, 2);
    add_counter(2, port_1, 3000);  // 12 bytes each: more than a chunk
    add_counter(3, port_2, 2);
    const Error error = error_of([&] { netlink::query_qp_counters(session, {scope.device, port_1}); });
    CHECK(error.code() == EMSGSIZE);
    CHECK(contains(error.what(), "too many QPs"));
    CHECK(chunks_read < 20);
    CHECK(netlink::query_qp_counters(session, {scope.device, port_2}).size() == 1);
}

TEST_CASE("no call takes long where each row is slow", "[census]") {
    for (const std::uint32_t count : {60U, 80U, 130U, 301U, 2400U}) {
        for (const auto& [kind, row_size] : {std::pair{&Qp::kind, 59U}, {&CmId::kind, 300U}}) {
            CAPTURE(std::string(kind->name), count);
            Adapter adapter;
            adapter.row_size = row_size;
            adapter.row_time = 15ms;
            const Ids ids = adapter.add_evenly(*kind, count, 1);
            CHECK(adapter.census(*kind) == ids);
            // A page holds 48 of these QPs, or 12 CM ids.
            CHECK(adapter.most_rows_without_progress <= (kind == &Qp::kind ? 100 : 14));
        }
    }
}

TEST_CASE_METHOD(Adapter, "chunks grow where rows are quick", "[census]") {
    row_size = 59;
    row_time = 50us;
    const Ids ids = add_evenly(Qp::kind, 3000, 1);
    CHECK(census(Qp::kind) == ids);
    CHECK(chunks_read < 18);  // 63 if they did not
}

TEST_CASE("the driver is asked about a QP once, wherever the last chunk ends", "[census]") {
    for (const std::size_t row_size : {35U, 59U}) {  // as for UD and RC QPs
        for (const auto row_time : {0ms, 15ms}) {
            Adapter adapter;
            adapter.row_size = row_size;
            adapter.row_time = row_time;
            for (std::uint32_t count = 1; count <= 200; ++count) {
                CAPTURE(row_size, row_time.count(), count);
                adapter.add(Qp::kind, 1 + count);
                const std::size_t before = adapter.rows_built;
                REQUIRE(adapter.census(Qp::kind).size() == count);
                REQUIRE(adapter.rows_built - before <= count + count / 10);
            }
        }
    }
}

TEST_CASE_METHOD(Adapter, "the driver is asked about a QP once where numbers are sparse", "[census]") {
    row_size = 59;
    row_time = 15ms;
    const Ids ids = add_evenly(Qp::kind, 301, 2000);
    CHECK(census(Qp::kind) == ids);
    CHECK(rows_built <= 331);
}

TEST_CASE("a quiet table costs few requests", "[census]") {
    Adapter adapter;
    netlink::query_summary(adapter.session, adapter.scope.device);  // opens the socket
    adapter.requests = adapter.chunks_read = 0;
    SECTION("one, if it is small") {
        const Ids ids = adapter.add_evenly(CmId::kind, 5, 1000);
        CHECK(adapter.census(CmId::kind) == ids);
        CHECK(adapter.requests == 1);
    }
    SECTION("a count and a dump, if QP numbers are dense") {
        const Ids ids = adapter.add_evenly(Qp::kind, 1050, 1);
        CHECK(adapter.census(Qp::kind) == ids);
        CHECK(adapter.requests == 2);
    }
    SECTION("a glance, a count and two dumps, if ids are sparse") {
        const Ids ids = adapter.add_evenly(CmId::kind, 550, 10000);
        CHECK(adapter.census(CmId::kind) == ids);
        CHECK(adapter.requests == 4);
    }
    SECTION("little more than one for each row, if it is walked by id") {
        scenario::add_cm_ids(adapter.device, 500000, 2500);
        CHECK(adapter.census(CmId::kind).size() == 2500);
        CHECK(adapter.requests > 2000);
        CHECK(adapter.requests < 2550);
    }
}

}  // namespace
}  // namespace rdmafs::test
