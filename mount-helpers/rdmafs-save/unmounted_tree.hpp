#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "fs/tree/node.hpp"

namespace rdmafs {

// The tree that a mount of this host would show, without FUSE. Its thread serves until the process ends,
// because a worker that is stuck in a driver could never be waited for. Paths must not lead through links.
class UnmountedTree final : public FileTree {
public:
    // See Workers for `withheld`.
    static std::shared_ptr<const FileTree> serve(Host host, Settings settings,
                                                 const std::vector<int>& withheld);

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;

private:
    UnmountedTree(Host host, Settings settings);

    [[noreturn]] void loop(Engine& engine);
    template <class Result>
    Result ask(std::function<Result(Request&)> step) const;
    std::optional<tree::Node> find(Request& request, const std::string& path) const;

    Environment environment_;
    History history_;
    UniqueFd wake_;
    mutable std::mutex mutex_;  // guards `steps_`
    mutable std::deque<Request::Step> steps_;
    mutable std::map<std::string, tree::Node> directories_;  // only the loop touches it
};

}  // namespace rdmafs
