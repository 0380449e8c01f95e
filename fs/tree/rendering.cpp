#include "fs/collect/gatherer.hpp"
#include "fs/model/devices.hpp"
#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

struct ReportFile {
    ReportFile(const model::Report& report, text::Format format) : report(report), format(format) {}

    const model::Report& report;
    text::Format format{};
    std::mutex mutex;                         // guards `newest`, which workers use
    std::weak_ptr<const std::string> newest;  // so that an unchanged text is held once, by all its readers

    Text render(const std::shared_ptr<const Sample>& sample, Engine& engine) {
        std::string contents;
        const auto compute = [&](const Past& past) { contents = report.text(*sample, past, format); };
        report.uses_past ? static_cast<void>(engine.history.remember(*sample, engine.settings, compute))
                         : compute({});
        model::fail_unless(!engine.settings.strict || report.judges_devices, *sample);
        const std::lock_guard lock(mutex);
        Text text = newest.lock();
        newest = text = text && *text == contents ? text : shared(std::move(contents));
        return text;
    }
};

// A derived query, whose answer is the text of one file.
struct Rendering {
    using Answer = Text;
    static constexpr const cache::Lane& lane = lanes::rendering;
    ReportFile* file;
    std::optional<DeviceIndex> only_device;
    std::optional<PortNumber> only_port;
    auto operator<=>(const Rendering&) const = default;
    [[nodiscard]] std::string topic() const { return "formatting " + file->report.path; }

    void gather(Request& request, const Request::Finish<Text>& finish) const {
        const model::Report& report = file->report;
        rdmafs::gather(
            request, {report.parts, only_device, only_port},
            [&report, file = file, finish, &engine = request.context](std::shared_ptr<const Sample> sample) {
                // A table of one device has no gaps, since it fails instead. A hidden file is nobody's
                // concern.
                if (!sample->need.device && !report.path.starts_with('.')) {
                    engine.gaps[report.path] = model::gaps(*sample, report.path);
                }
                finish([file, &engine, sample = std::move(sample)] { return file->render(sample, engine); });
            });
    }
};

}  // namespace

Declaration rendered(const model::Report& report, text::Format format) {
    const auto file = std::make_shared<ReportFile>(report, format);
    return table([file](Request& request, const Location& location) {
        const bool is_of_port = location.device && location.path.starts_with("ports/");
        return request.ask(
            Rendering{file.get(), location.device, is_of_port ? std::optional(location.port) : std::nullopt});
    });
}

}  // namespace rdmafs::tree
