#pragma once

#include "fs/state/view.hpp"

// What the queries of sysfs are made from.
namespace rdmafs::source {

// Asks a question that `query` answers from the device's directory.
template <class Query>
const auto& ask_sysfs(View& view, const Question& question, Query query) {
    return view.ask(question, [device = question.device, query = std::move(query)](Probe& probe) {
        if (device == nullptr) {
            return query(probe, "");
        }
        std::invoke_result_t<Query, Probe&, std::string> value;
        probe.in_directory_of(*device,
                              [&](const std::string& directory) { value = query(probe, directory); });
        return value;
    });
}

// Empty if there is no such directory.
std::vector<FileInfo> files_in(Probe& probe, const std::string& directory);

struct Contents {
    std::string bytes;
    std::optional<Error> refusal;  // sysfs's way of saying that there is no value
};

Contents read_contents(Probe& probe, const std::string& directory, const std::string& path);

}  // namespace rdmafs::source
