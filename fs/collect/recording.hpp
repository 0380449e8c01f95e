#pragma once

#include "fs/collect/host_access.hpp"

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
    static constexpr const cache::Lane& lane = lanes::tables;
    std::string path;
    auto operator<=>(const RecordedFile&) const = default;
    [[nodiscard]] std::string topic() const { return path; }
    Answer run(HostAccess& host) const {
        const FileTree& recording = *host.environment.host.recording;
        return recorded([&] { return std::make_shared<const std::string>(recording.read(path)); });
    }
};

}  // namespace rdmafs::query
