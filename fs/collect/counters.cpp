#include "fs/collect/counters.hpp"

#include <climits>

#include "formatters/parse.hpp"
#include "fs/model/health/counter_rules.hpp"

namespace rdmafs::query {
namespace {

using drivers::KnownCounter;

Contents read_pma(HostAccess& host, DeviceFiles& files, const PmaRecord::Group& group,
                  const std::string& name) {
    PmaRecord& record = host.environment.pma;
    try {
        Contents contents = files.read(name, HostAccess::Content::counter);
        if (contents.refusal == 0) {
            record.note_answer(group);
        }
        return contents;
    } catch (const Error& error) {
        if (error.code() != EINVAL || !record.note_refusal(group, host.environment.now())) {
            throw;
        }
        return {.refusal = EINVAL};
    }
}

Timed<Contents> recall_counter(HostAccess& host, const DeviceKey& device, DeviceFiles& files,
                               const std::string& name, bool for_watcher) {
    const std::string path = files.path_of(name);
    const PmaRecord::Group group{device.index, std::string(parent_path(path)), drivers::is_pma_traffic(name)};
    const bool is_pma = last_component(group.directory) != "hw_counters";
    const auto outlook = is_pma ? host.environment.pma.outlook(group, host.environment.now(), for_watcher)
                                : PmaRecord::Outlook::worth_asking;
    if (outlook == PmaRecord::Outlook::fails) {
        host.progress().has_logged = true;
        throw Error::system(EINVAL, path);
    }
    if (outlook == PmaRecord::Outlook::refuses) {
        return {{.refusal = EINVAL}, host.environment.now()};
    }
    const auto read = [&](bool) {
        return is_pma ? read_pma(host, files, group, name) : files.read(name, HostAccess::Content::counter);
    };
    return host.recall(host.environment.files, device, path, read);
}

// Drivers without a PMA write "N/A (no PMA)", or refuse. A private file in a saved tree is only unknown.
bool says_no_such_counter(const Contents& file) {
    return file.refusal == EINVAL || file.refusal == EOPNOTSUPP ||
           text::lower_case(text::trimmed(file.bytes)).starts_with("n/a");
}

class CounterReader {
public:
    CounterReader(HostAccess& host, const CounterValues& query) : host_(host), query_(query) {}

    Counts read() {
        counts_.driver = drivers::traits_of(*query_.driver).name;
        if (query_.port) {
            counts_.has_pma_failed = !attempt([&] {
                read_directory(port_path(*query_.port, "counters"), CounterSource::pma);
                read_directory(port_path(*query_.port, "counters_ext"), CounterSource::pma);
            });
        }
        counts_.has_driver_failed = !attempt([&] { read_driver(); });
        if (host_.progress().lack && !has_any_answer_) {
            throw Error(*host_.progress().lack);
        }
        // Rates go by this time, so it is that of the traffic's counters where there are any.
        for (const bool only_traffic : {false, true}) {
            for (const Count& count : counts_.all) {
                if (!only_traffic || drivers::counts_pma_traffic(*count.counter)) {
                    host_.progress().taken = count.taken;
                }
            }
        }
        counts_.all.shrink_to_fit();
        return std::move(counts_);
    }

private:
    // A source of which every counter fails has no rows.
    template <class Read>
    bool attempt(const Read& read) {
        const std::size_t before = counts_.all.size();
        answers_ = failures_ = 0;
        const bool ended = host_.attempt(read) && (answers_ > 0 || failures_ == 0);
        counts_.all.resize(ended ? counts_.all.size() : before);
        has_any_answer_ |= answers_ > 0;
        return ended;
    }

    [[nodiscard]] bool has(Part part) const { return need_.has(part); }

    [[nodiscard]] bool is_wanted(const KnownCounter& counter) const {
        return has(Part::other_counters) || (has(Part::errors) && counter.meaning.error) ||
               (has(Part::judged_counters) &&
                (query_.port ? rules::is_judged(counter) : rules::is_judged_of_device(counter))) ||
               (has(Part::waits) && counter.name == "port_xmit_wait") ||
               (has(Part::falls) && query_.port && counter.name == "link_downed") ||
               (has(Part::traffic) && query_.port &&
                (drivers::counts_pma_traffic(counter) ||
                 (counter.meaning.source == CounterSource::driver && !has_pma_traffic())));
    }

    [[nodiscard]] bool has_pma_traffic() const {
        return counts_.has_pma_failed || std::ranges::any_of(counts_.all, [](const Count& count) {
                   return count.exists && drivers::counts_pma_traffic(*count.counter);
               });
    }

    // It reads none of them.
    std::vector<const KnownCounter*> list_counters(const std::string& directory, CounterSource source) {
        std::vector<const KnownCounter*> counters;
        for (const FileInfo& file : host_.files_in(query_.device, directory)) {
            if (file.type != FileInfo::Type::directory && file.name != lifespan_file) {
                counters.push_back(&drivers::counter(*query_.driver, source, file.name));
            }
        }
        return counters;
    }

    // The kernel settles them when it registers the device.
    std::vector<const KnownCounter*> counters_in(const std::string& directory, CounterSource source) {
        if (!query_.device_is_fixed) {
            return list_counters(directory, source);
        }
        const auto cell = host_.environment.counter_names.hold(query_.device.index, directory);
        if (const TimePoint now = host_.environment.now(); cell->expires <= now) {
            cell->value = list_counters(directory, source);
            cell->expires = now + std::chrono::minutes(10);
        }
        return cell->value;
    }

    // Each failure may be a line in the kernel's log, so counters that one kind of hardware query reads are
    // given up together.
    void read_directory(const std::string& directory, CounterSource source) {
        constexpr int failures_to_give_up = 2;
        std::array<int, 2> chances{failures_to_give_up, failures_to_give_up};
        DeviceFiles files(host_, query_.device, directory);
        const bool is_first = counts_.all.empty();
        for (const KnownCounter* counter : counters_in(directory, source)) {
            if (!is_wanted(*counter) || (!is_first && counts_.find(counter->name) != nullptr)) {
                continue;
            }
            Count count{counter};
            int& left = chances.at(drivers::is_pma_traffic(counter->name) ? 1 : 0);
            const bool was_read = left > 0 && host_.attempt([&] {
                const auto [file, taken] =
                    recall_counter(host_, query_.device, files, counter->name, query_.for_watcher);
                const auto value = text::parse_number(file.bytes);
                count = {counter, value, value || !says_no_such_counter(file), taken};
            });
            left = was_read ? INT_MAX : left - 1;
            ++(was_read ? answers_ : failures_);
            counts_.all.push_back(count);
        }
    }

    void read_driver() {
        if (!query_.port) {
            read_directory("hw_counters", CounterSource::driver);
            return;
        }
        const std::string directory = port_path(*query_.port, "hw_counters");
        const auto has_its_own_falls = [&] {
            return counts_.find("link_downed") == nullptr &&
                   std::ranges::count(counters_in(directory, CounterSource::driver), "link_downed",
                                      &KnownCounter::name) > 0;
        };
        if (!has(Part::judged_counters | Part::errors | Part::other_counters) &&
            (!has(Part::traffic) || has_pma_traffic()) && (!has(Part::falls) || !has_its_own_falls())) {
            return;
        }
        const auto all = query_.kernel_has_statistics
                             ? PortCounters{query_.device, *query_.port}.recall(host_)
                             : Timed<std::optional<Counters>>();
        if (!all.value) {
            read_directory(directory, CounterSource::driver);
            return;
        }
        const auto of_pma = static_cast<std::ptrdiff_t>(counts_.all.size());
        for (const auto& [name, value] : *all.value) {
            const KnownCounter& counter = drivers::counter(*query_.driver, CounterSource::driver, name);
            if (std::none_of(counts_.all.begin(), counts_.all.begin() + of_pma,
                             [&](const Count& each) { return each.counter->name == counter.name; })) {
                counts_.all.push_back({&counter, value, true, all.taken});
            }
        }
        ++answers_;
    }

    HostAccess& host_;
    const CounterValues& query_;
    const Need need_{query_.wanted};
    Counts counts_;
    int answers_ = 0;  // from the source that is being read
    int failures_ = 0;
    bool has_any_answer_ = false;
};

}  // namespace

CounterValues::Answer CounterValues::run(HostAccess& host) const {
    return CounterReader(host, *this).read();
}

CounterFile::Answer CounterFile::run(HostAccess& host) const {
    DeviceFiles files(host, device, std::string(parent_path(path)));
    return recall_counter(host, device, files, std::string(last_component(path)), false).value;
}

}  // namespace rdmafs::query
