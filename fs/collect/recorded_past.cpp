#include "fs/collect/recorded_past.hpp"

#include <fmt/format.h>

#include "fs/collect/gatherer.hpp"
#include "fs/host/procfs.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/store/demo_day.hpp"
#include "fs/store/recorder.hpp"

namespace rdmafs {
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
    static constexpr const cache::Lane& lane = lanes::history;
    static constexpr Reuse reuse = Reuse::never;
    std::string path;
    store::Recorder* recorder;
    SharedExcerpt excerpt;  // if there is no recorder
    ComputePast compute;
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

}  // namespace

Text past_text(Request& request, const std::string& path, ComputePast compute) {
    return request.ask(
        PastText{path, request.context.recorder.get(), excerpt_of(request), std::move(compute)});
}

}  // namespace rdmafs
