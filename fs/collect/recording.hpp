#pragma once

#include "fs/collect/engine.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/model/reports.hpp"

// The queries of a host that has a recording. An errno is what was recorded, and so an answer, to be
// neither logged nor backed off from.
namespace rdmafs::query {

template <class Answer>
using Outcome = std::variant<Answer, Error>;

template <class Read>
auto recorded(const Read& read) -> Outcome<decltype(read())> {
    try {
        return read();
    } catch (const Error& error) {
        return error;
    }
}

struct RecordedDirectory {
    using Answer = Outcome<std::vector<FileInfo>>;
    static constexpr const cache::Lane& lane = lanes::names;
    static constexpr Reuse reuse = Reuse::structure;
    std::string path;
    auto operator<=>(const RecordedDirectory&) const = default;
    [[nodiscard]] std::string topic() const { return path + '/'; }
    Answer run(HostAccess& host) const {
        return recorded(
            [&] { return host.environment.host.recording->list(path).value_or(std::vector<FileInfo>()); });
    }
};

struct RecordedFile {
    using Answer = Outcome<std::shared_ptr<const std::string>>;
    static constexpr const cache::Lane& lane = lanes::objects;
    std::string path;
    auto operator<=>(const RecordedFile&) const = default;
    [[nodiscard]] std::string topic() const { return path; }
    Answer run(HostAccess& host) const {
        const FileTree& recording = *host.environment.host.recording;
        return recorded([&] { return std::make_shared<const std::string>(recording.read(path)); });
    }
};

struct NewVerdict {
    using Answer = Text;
    static constexpr const cache::Lane& lane = lanes::rendering;
    static constexpr Reuse reuse = Reuse::long_term;
    auto operator<=>(const NewVerdict&) const = default;
    static std::string topic() { return "judging the capture"; }
    static Answer run(HostAccess& host) {
        const Environment& environment = host.environment;
        return shared(model::judge_anew(
            capture::decode(environment.host.capture->read(capture::verdict_file)), environment.settings));
    }
};

}  // namespace rdmafs::query
