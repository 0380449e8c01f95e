#include <fmt/format.h>

#include "fs/collect/gatherer.hpp"
#include "fs/host/procfs.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/store/demo_day.hpp"
#include "fs/store/period.hpp"
#include "fs/store/recorder.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

// history/, whether that is a store's, a capture's or the demo's.
namespace rdmafs::tree {
namespace {

using SharedExcerpt = std::shared_ptr<const store::Excerpt>;

struct CapturedHistory {
    using Answer = SharedExcerpt;
    static constexpr const cache::Lane& lane = lanes::rendering;
    static constexpr Reuse reuse = Reuse::long_term;
    auto operator<=>(const CapturedHistory&) const = default;
    static std::string topic() { return "the capture's history"; }
    static Answer run(HostAccess& host) {
        const auto& folder = host.environment.host.capture;
        if (!folder) {
            throw Error(ENOENT, "a copy of a mount has no samples; use rdmafs-save");
        }
        return std::make_shared<const store::Excerpt>(
            store::decode_excerpt(capture::decode(folder->read(capture::history_file))));
    }
};

struct MadeUpDay {
    using Answer = SharedExcerpt;
    static constexpr const cache::Lane& lane = lanes::rendering;
    auto operator<=>(const MadeUpDay&) const = default;
    static std::string topic() { return "the demo's history"; }
    static void gather(Request& request, const Request::Finish<Answer>& finish) {
        rdmafs::gather(
            request, {for_whole_frame | for_cables},
            [finish, &settings = request.context.settings](const std::shared_ptr<const Sample>& sample) {
                finish([sample, &settings] {
                    return std::make_shared<const store::Excerpt>(store::demo_day(*sample, settings));
                });
            });
    }
};

// One file of the past. Time goes on, so its text is for one reader alone.
struct PastText {
    using Answer = Text;
    using Compute = std::function<std::string(const store::Records&, WallTime now, const store::Sight&)>;
    static constexpr const cache::Lane& lane = lanes::history;
    static constexpr Reuse reuse = Reuse::never;
    std::string path;
    store::Recorder* recorder;
    SharedExcerpt excerpt;  // if there is no recorder
    Compute compute;
    auto operator<=>(const PastText& other) const { return path <=> other.path; }
    [[nodiscard]] std::string topic() const { return "reading " + path; }

    Answer run(HostAccess& host) const {
        const Environment& environment = host.environment;
        // A capture has no /proc, and holds only the owners that whoever saved it could see.
        const store::Sight sight{
            environment.settings,
            !environment.settings.show_owners && !environment.host.capture && hides_processes(host.proc()),
            [&] { host.progress().note(); }};
        const WallTime now = environment.host.capture ? excerpt->end() : std::chrono::system_clock::now();
        std::string text;
        const auto read = [&](const store::Records& records) { text = compute(records, now, sight); };
        try {
            recorder != nullptr ? recorder->read(read) : read(*excerpt);
        } catch (const Error& error) {
            environment.log(true, fmt::format("cannot show {}: {}", path, error.what()));
            throw;
        }
        return shared(std::move(text));
    }
};

SharedExcerpt excerpt_of(Request& request) {
    constexpr Duration life = std::chrono::minutes(10);
    Engine& engine = request.context;
    if (engine.host.recording) {
        return request.ask(CapturedHistory{});
    }
    if (!engine.recorder && engine.made_up_day_expires <= engine.environment.now()) {
        engine.made_up_day = request.ask(MadeUpDay{});
        engine.made_up_day_expires = engine.environment.now() + life;
    }
    return engine.made_up_day;
}

Text past_text(Request& request, const std::string& path, PastText::Compute compute) {
    return request.ask(
        PastText{path, request.context.recorder.get(), excerpt_of(request), std::move(compute)});
}

// The path is history/WHEN, or a file below that.
Text text_of_period(Request& request, const Location& location) {
    const std::string below(path_below(history_directory_name, location.path).value_or(""));
    return past_text(request, location.path,
                     [below](const store::Records& records, WallTime now, const store::Sight& sight) {
                         const std::size_t slash = below.find('/');
                         store::Period period(records, below.substr(0, slash), now, sight);
                         return slash == std::string::npos ? "" : period.file(below.substr(slash + 1));
                     });
}

// A new server could not find these by their ids, so the kernel must always come by their names.
Children fleeting(Children entry) {
    return [entry = std::move(entry)](Request& request, const Location& directory, Listing& listing) {
        entry(request, directory, listing);
        if (!listing.nodes.empty()) {
            listing.nodes.back().lifetime = Lifetime::none;
        }
    };
}

Layout tables_of_period(text::Format format) {
    return list_of(store::Period::tables, [=](const char* name) {
        return fleeting(named(file_name_of(name, format), table(text_of_period)));
    });
}

Declaration period_directory() {
    Layout files = tables_of_period(text::Format::aligned);
    for (Children entry : {named("status", table(text_of_period)), named("reason", table(text_of_period)),
                           named("json", directory(tables_of_period(text::Format::json))),
                           hidden(store::Period::samples_file, table(text_of_period))}) {
        files.push_back(fleeting(std::move(entry)));
    }
    return directory(std::move(files));
}

Layout lists_of_history(text::Format format) {
    const auto list = [format](const char* name, const PastText::Compute& compute) {
        return named(file_name_of(name, format), table([compute](Request& request, const Location& location) {
                         return past_text(request, location.path, compute);
                     }));
    };
    return {list("boots", [format](const store::Records& records, WallTime,
                                   const store::Sight&) { return store::boots_table(records, format); }),
            list("jobs", [format](const store::Records& records, WallTime, const store::Sight& sight) {
                return store::jobs_table(records, format, sight);
            })};
}

}  // namespace

Children periods() {
    return [period = std::make_shared<const Declaration>(period_directory())](
               Request& request, const Location& here, Listing& listing) {
        if (const auto when = listing.looked_up()) {
            text_of_period(request, here.below(*when));
            listing.add(std::string(*when), *period, here, Lifetime::none);
        }
    };
}

Children history_directory() {
    Layout files = lists_of_history(text::Format::aligned);
    files.insert(files.end(), {named("json", directory(lists_of_history(text::Format::json))), periods()});
    return named(history_directory_name, directory(std::move(files)), [](Request& request, const Location&) {
        return request.context.recorder || request.context.host.has_made_up_day;
    });
}

}  // namespace rdmafs::tree
