#include "formatters/redaction.hpp"
#include "fs/collect/gatherer.hpp"
#include "tests/sim/interposer.hpp"
#include "tests/sim/scenarios.hpp"
#include "tests/unit/rig.hpp"
#include "tests/unit/samples.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE_METHOD(Reader, "a device that fails keeps its row, with what is known", "[reports]") {
    Sample sample{.devices = {adapter(1), adapter(2)}};
    sample.devices[1].ports[0].link = failed<LinkState>(EIO);
    CHECK(rows("links", sample) ==
          Strings{"hca1 1 ACTIVE LINK_UP 400 InfiniBand - 7 0000:0000:0000:00ab 0000:01:00.0 - pf 4X NDR 1 -",
                  "hca2 1 - - - InfiniBand - - - 0000:02:00.0 - pf - - - -"});
    sample.devices[1] = {sample.devices[1].device, failed<Identity>(EIO)};
    CHECK(rows("adapters", sample) ==
          Strings{"hca1 pf - mlx5 B 28.1 1 0000:01:00.0", "hca2 - - - - 28.1 - -"});
}

TEST_CASE_METHOD(Reader, "a table of nothing but failures is an error", "[reports]") {
    Sample sample{.devices = {adapter(1)}};
    DeviceSample& device = sample.devices[0];
    device.ports[0].counters = failed<Counts>(EIO);
    device.objects.qps = failed<std::vector<Qp>>(EIO);
    device.failure = device.objects.qps.error;
    for (const char* path : {"counters", "errors", "gids", "resources/qp", "processes", "jobs"}) {
        CAPTURE(path);
        CHECK(errno_of([&] { rows(path, sample); }) == EIO);
    }
    sample.devices.push_back(adapter(2));
    CHECK(rows("counters", sample) == Strings{"hca1 1 - -", "hca2 1 symbol_error 0"});
}

TEST_CASE_METHOD(Reader, "an adapter is as near to a GPU as the Data Direct function of its serial number",
                 "[reports]") {
    const auto behind_switch = [](const std::string& domain, const std::string& leg) {
        return "devices/pci" + domain + ":00/" + domain + ":00:00.0/" + domain + ":01:00.0/" + domain +
               ":02:" + leg + ".0/" + domain + ':' + leg + ":1f.0";
    };
    using enum PciFunction::Kind;
    std::vector<PciFunction> functions{{infiniband, PciPlace::of(behind_switch("0000", "03"))}};
    for (const char* domain : {"0008", "0009"}) {
        functions.push_back({data_direct, PciPlace::of(behind_switch(domain, "03"))});
        functions.push_back({gpu, PciPlace::of(behind_switch(domain, "04"))});
    }
    Sample sample{.devices = {adapter(1)}, .pci = got(functions)};
    sample.devices[0].identity = got(Identity{.function_directory = behind_switch("0000", "03")});
    sample.devices[0].placement = got(Placement{.is_hidden = false});
    CHECK(rows("topology", sample).at(0).starts_with("hca1 - - - - - - - - - -"));
    for (const auto& [address, serial] :
         {std::pair("0000:03:1f.0", "B"), {"0008:03:1f.0", "A"}, {"0009:03:1f.0", "B"}}) {
        sample.card_data[address] = got(ProductData{.serial_number = serial});
    }
    CHECK(rows("topology", sample).at(0).starts_with("hca1 - - - - - - - - 0009:04:1f.0 PIX"));
}

struct Meter : Reader {
    // RX_BYTES_PER_S and INTERVAL_S.
    std::string sample(Duration at, std::optional<std::uint64_t> words) {
        Sample taken{.devices = {adapter(1)}};
        taken.devices[0].ports[0].counters = pma({{"port_rcv_data", words}}, at);
        const std::string row = rows("traffic", taken, at).at(0);
        const auto fields = text::split(row, ' ');
        return std::string(fields.at(6)) + " in " + std::string(fields.at(8));
    }
};

TEST_CASE_METHOD(Meter, "a second reader does not shorten the first one's interval to noise", "[reports]") {
    CHECK(sample(1s, 0) == "- in -");
    CHECK(sample(1s, 0) == "- in -");
    CHECK(sample(2990ms, 1990) == "4000 in 1.99");
    CHECK(sample(3s, 4000) == "8000 in 2");
    CHECK(sample(5s, 6000) == "4000 in 2");
}

TEST_CASE_METHOD(Meter, "no rate spans a fall, or a sample that is unknown", "[reports]") {
    sample(0ms, 100);
    sample(100ms, 5000);
    CHECK(sample(200ms, 200) == "- in -");  // above the first, yet below the last
    CHECK(sample(300ms, 210) == "400 in 0.1");
    CHECK(sample(400ms, std::nullopt) == "- in -");
    CHECK(sample(500ms, 10) == "- in -");
    CHECK(sample(3000ms, 260) == "400 in 2.5");
}

TEST_CASE_METHOD(Reader, "a job's totals never fall, and count nothing twice", "[reports]") {
    const auto counter = [](std::uint32_t id, std::optional<std::uint32_t> thread, std::uint64_t bytes) {
        return QpCounter{.id = CounterId{id},
                         .owner = {thread ? std::optional(ThreadId{*thread}) : std::nullopt},
                         .counters = {{"rdma_rx_bytes", bytes}}};
    };
    const auto total_after = [&](int second, const std::vector<QpCounter>& counters) {
        Processes owners;
        for (const std::uint32_t thread : {10U, 11U, 12U}) {
            owners[ThreadId{thread}] = {.pid = ProcessId{thread}, .job = Job{"slurm:1", "/job"}};
        }
        Sample sample{.devices = {adapter(1)}, .owners = got(owners)};
        sample.devices[0].objects.qps = got(std::vector<Qp>{{.owner = {ThreadId{10}}}});
        sample.devices[0].ports[0].qp_counters = got(counters, TimePoint(1s * second));
        const std::string row = rows("jobs", sample, 1s * second).at(0);
        return std::string(text::split(row, ' ').at(8));
    };
    CHECK(total_after(2, {counter(1, 10, 100), counter(2, 11, 20)}) == "120");
    CHECK(total_after(1, {counter(1, 10, 50)}) == "120");   // an old answer
    CHECK(total_after(3, {counter(1, 10, 150)}) == "170");  // a counter has gone
    CHECK(total_after(4, {counter(1, std::nullopt, 160), counter(2, 12, 30)}) ==
          "210");                                         // and its id is back
    CHECK(total_after(5, {counter(2, 12, 7)}) == "217");  // it was reset
    CHECK(total_after(6, {}) == "217");
}

TEST_CASE_METHOD(Reader, "a sample that was overtaken changes neither rises nor the verdict", "[reports]") {
    const auto with_errors = [](std::uint64_t errors, Duration at) {
        Sample sample{.devices = {adapter(1)}, .pci = got(std::vector<PciFunction>())};
        sample.devices[0].ports[0].counters = pma({{"symbol_error", errors}}, at);
        return sample;
    };
    CHECK(rows("health", with_errors(5, 1s), 1s).empty());
    CHECK(rows("health", with_errors(505, 3s), 3s).at(0).starts_with("warning hca1 1 symbol_error +500/60s"));
    CHECK(rows("health", with_errors(7, 2s), 2s).at(0).starts_with("warning hca1 1 symbol_error +500/60s"));
    CHECK(rows("errors", with_errors(505, 4s), 4s).at(0).starts_with("hca1 1 symbol_error 505 no link 500"));
}

std::shared_ptr<const Sample> gathered(Rig& rig, Part parts) {
    std::shared_ptr<const Sample> sample;
    gather(*Request::create(rig.engine.cache, rig.engine), {parts},
           [&](const auto& taken) { sample = taken; });
    rig.run_until([&] { return sample != nullptr; });
    return sample;
}

TEST_CASE("processes asks what a device is only if it has memory regions", "[reports]") {
    Rig rig;
    const auto sample = gathered(rig, model::report_at("processes").parts);
    const auto was_asked = [](const DeviceSample& device) { return device.identity.was_asked(); };
    CHECK(list_of(sample->devices, was_asked) == std::vector{true, true, false});
}

// Once a device has used up its timeout, it is asked nothing more.
TEST_CASE("processes asks what a device is while its other objects are still awaited", "[reports]") {
    std::atomic<bool> is_stalled = false;
    Host host = demo_host();
    host.rdma = scenario::interpose(host.rdma, {.admit = [&](netlink::Command command, const auto&, bool) {
                                        if (command == netlink::Command::res_cq_get) {
                                            is_stalled.wait(true);
                                        }
                                        return 0;
                                    }});
    Settings settings{.ttl = 1h};
    settings.include = {"mlx5_0"};
    Rig rig(host, settings);
    gathered(rig, objects_of_kind<Qp>());
    const std::uint64_t reads = rig.environment.sysfs_reads;

    is_stalled = true;
    std::shared_ptr<const Sample> sample;
    gather(*Request::create(rig.engine.cache, rig.engine), {model::report_at("processes").parts},
           [&](const auto& taken) { sample = taken; });
    CHECK_NOTHROW(rig.run_until([&] { return rig.environment.sysfs_reads > reads; }));
    is_stalled = false;
    is_stalled.notify_all();
    rig.run_until_idle();
    CHECK(sample->devices.at(0).identity.or_empty().driver == "mlx5");
}

// The past tells cards apart by their roles and places.
TEST_CASE("a report that is remembered identifies every device", "[reports]") {
    Rig rig;
    for (const model::Report& report : model::node_tables()) {
        const auto sample = gathered(rig, report.parts);
        CAPTURE(report.path);
        CHECK((!report.uses_past || std::ranges::count(sample->devices, Role::pf, &DeviceSample::role) == 3));
    }
}

TEST_CASE("samples that begin together take turns, device by device", "[reports]") {
    const auto kernel = sim::demo_kernel();
    scenario::add_devices(*kernel, 100);
    Rig rig(demo_host(kernel), {.ttl = 1h});
    gathered(rig, Part::identity);
    std::vector<std::optional<DeviceIndex>> finished;
    for (const auto only : {std::optional<DeviceIndex>(), std::optional(DeviceIndex{0})}) {
        gather(*Request::create(rig.engine.cache, rig.engine), {Part::identity, only},
               [&](const auto& sample) { finished.push_back(sample->need.device); });
    }
    rig.run_until_idle();
    CHECK(finished == std::vector<std::optional<DeviceIndex>>{DeviceIndex{0}, std::nullopt});
}

TEST_CASE("a report reads no part that its need leaves out", "[reports]") {
    Rig rig(demo_host(), {.ttl = 1h});
    const auto everything = gathered(rig, Part{~std::uint64_t{0}});
    std::vector<model::Report> reports(model::node_tables().begin(), model::node_tables().end());
    reports.insert(reports.end(), model::resource_tables().begin(), model::resource_tables().end());
    for (const char* path :
         {"cm", "reason", "counter_bindings", "metrics/rdma.prom", "metrics-cables/cables.prom",
          "metrics-ethernet/ethernet.prom", "metrics-jobs/jobs.prom"}) {
        reports.push_back(model::report_at(path));
    }
    for (const model::Report& report : reports) {
        const auto text_from = [&](Sample sample) {
            Past past;
            sample.time = everything->time;
            remember(past, sample, {});
            return report.text(sample, past, text::Format::aligned);
        };
        CAPTURE(report.path);
        CHECK(text_from(*gathered(rig, report.parts)) == text_from(*everything));
    }
}

TEST_CASE("owners are left out by their columns' roles, and so is a column without one", "[reports]") {
    const text::ColumnRoles roles = model::column_roles();
    CHECK(text::without_owners("jobs", "JOB DEV USER\nslurm:1 hca bob\n[nvme] hca -\n", roles) ==
          "JOB    DEV USER\n-      hca -\n[nvme] hca -\n");
    CHECK(text::without_owners("json/jobs.json", R"([{"uid":7,"qps":2,"user":"bob"}])", roles) ==
          R"([{"uid":null,"qps":2,"user":null}])");
}

TEST_CASE("an unusual place of sysfs may name a user, and is left out with the owners", "[reports]") {
    CHECK(text::without_owners("daemon/options", "rw,sysfs=/home/bob/sys,strict\n", {}) ==
          "rw,sysfs=-,strict\n");
    CHECK(text::without_owners("daemon/options", "rw,sysfs=/sys\n", {}) == "rw,sysfs=/sys\n");
}

}  // namespace
}  // namespace rdmafs::test
