#include "formatters/reports.hpp"
#include "fs/tree/layout.hpp"

// The files that tell what has happened, and what could not be read.
namespace rdmafs::tree {
namespace {

struct EventsText {
    using Answer = Text;
    static constexpr const cache::Lane& lane = lanes::rendering;
    const Journal* journal;
    text::Format format;
    std::uint64_t recorded;
    auto operator<=>(const EventsText&) const = default;
    static std::string topic() { return "formatting events"; }
    Answer run(HostAccess& /*host*/) const { return shared(text::events_table(format, journal->events())); }
};

}  // namespace

Children events_table(text::Format format) {
    return named(file_name_of("events", format), table([format](Request& request, const Location&) {
                     const Journal& journal = request.context.journal;
                     return request.ask(EventsText{&journal, format, journal.events_recorded()});
                 }));
}

Children event_logs() {
    static const Declaration log{.kind = Kind::log};
    return [](Request& request, const Location& directory, Listing& listing) {
        const std::uint64_t newest = raw(request.context.journal.event_log.newest());
        for (const auto& [name, age] : {std::pair("events.log", 0U), std::pair("events.log.1", 1U)}) {
            if (age <= newest && listing.wants(name)) {
                listing.add(name, log, directory, Lifetime::none).location.generation =
                    EventLog::Generation{newest - age};
            }
        }
    };
}

Children incomplete_table(text::Format format) {
    return named(file_name_of("incomplete", format), table([format](Request& request, const Location&) {
                     std::vector<Gap> all;
                     for (const auto& [path, gaps] : request.context.gaps) {
                         all.insert(all.end(), gaps.begin(), gaps.end());
                     }
                     return shared(text::gaps_table(format, all));
                 }));
}

}  // namespace rdmafs::tree
