#pragma once

#include "formatters/parse.hpp"
#include "fs/host/demo/demo.hpp"
#include "fs/host/memory_tree.hpp"
#include "tests/unit/rig.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {

// A host with one port, "hca 1", whose files the test sets between reads.
class OnePort {
    std::shared_ptr<sim::Kernel> kernel_ = sim::demo_kernel();
    std::shared_ptr<MemoryTree> sysfs_ = std::make_shared<MemoryTree>();

    Host host() {
        kernel_->devices = {
            {.attributes = {.name = "hca"},
             .ports = {{{.state = PortState::active, .physical_state = PhysicalState::link_up}}}}};
        Host made = demo_host(kernel_);
        made.sysfs = sysfs_;
        return made;
    }

public:
    Rig rig{host(), {.watch = std::chrono::seconds(1), .exclude = {"hidden*"}}};
    std::atomic<int> failed_reads = 0;
    sim::Port& port = kernel_->devices[0].ports[0];

    void set(const std::string& file, const std::string& line) {
        sysfs_->add_line("class/infiniband/hca/ports/1/" + file, line);
    }

    void set(const std::string& file, std::uint64_t number) { set(file, std::to_string(number)); }

    void fail(const std::string& file, int code) {
        sysfs_->add("class/infiniband/hca/ports/1/" + file, [this, code]() -> std::string {
            ++failed_reads;
            throw Error(code, "no");
        });
    }

    // Lets time pass first, so that nothing comes from the cache.
    Strings table(const std::string& name, Duration after = std::chrono::seconds(2)) {
        rig.advance(after);
        return rows_of(rig.read(name));
    }

    // Only the first fields of each row, so that a column can be appended.
    Strings table(const std::string& name, std::size_t fields) {
        Strings rows = table(name);
        for (std::string& row : rows) {
            const std::string_view last = text::split(row, ' ').at(fields - 1);
            row.resize(static_cast<std::size_t>(last.data() - row.data()) + last.size());
        }
        return rows;
    }
};

}  // namespace rdmafs::test
