#include "fs/tree/rendering.hpp"

#include <mutex>

#include "fs/reports/gaps.hpp"

namespace rdmafs::tree {
namespace {

struct TableFile {
    Table table;
    text::Format format{};
    std::mutex mutex;                         // guards `newest`, which workers use
    std::weak_ptr<const std::string> newest;  // so that an unchanged text is held once, by all its readers

    Text share(std::string contents) {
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
    TableFile* file;
    std::optional<DeviceIndex> only_device;
    PortNumber port;
    std::uint64_t version;
    auto operator<=>(const Rendering&) const = default;
    [[nodiscard]] std::string topic() const { return "formatting " + file->table.path; }

    std::function<Text()> gather(Request& request) const {
        const Table& table = file->table;
        Formatter formatter;
        std::optional<Error> failure;
        try {
            formatter = table.gather(request, {only_device, port});
        } catch (const Error& error) {
            failure = error;
        }
        if (!only_device) {
            request.context.gaps[table.path] = report::gaps(request, table.path);
        }
        if (failure) {
            throw Error(*failure);
        }
        request.fail_unless(!request.context.settings.strict || table.judges_devices);
        return
            [file = file, formatter = std::move(formatter)] { return file->share(formatter(file->format)); };
    }
};

}  // namespace

Declaration rendered(Table contents, text::Format format) {
    const auto file = std::make_shared<TableFile>();
    file->table = std::move(contents);
    file->format = format;
    return table([file](Request& request, const Location& location) {
        const auto& version = file->table.version;
        return request.ask(
            Rendering{file.get(), location.device, location.port, version ? version(request.context) : 0});
    });
}

}  // namespace rdmafs::tree
