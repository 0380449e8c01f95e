#include "mount-helpers/rdmafs-save/unmounted_tree.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <future>

#include "fs/store/recorder.hpp"
#include "mount-helpers/common/keeper.hpp"
#include "netlink/lists.hpp"

namespace rdmafs {

UnmountedTree::UnmountedTree(Host host, Settings settings)
    : environment_{std::move(host), std::move(settings)},
      wake_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "creating an eventfd")) {}

std::shared_ptr<const FileTree> UnmountedTree::serve(Host host, Settings settings,
                                                     const std::vector<int>& withheld) {
    const std::shared_ptr<UnmountedTree> tree(new UnmountedTree(std::move(host), std::move(settings)));
    begin_history(tree->history_, tree->environment_);
    const auto engine = std::make_shared<Engine>(tree->environment_, tree->history_, withheld);
    if (engine->recorder) {
        engine->recorder->await_past();
    }
    std::thread([tree, engine] { tree->loop(*engine); }).detach();
    return tree;
}

void UnmountedTree::loop(Engine& engine) {
    for (;;) {
        std::array<pollfd, 2> sources{{{engine.fd(), POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
        poll(sources.data(), sources.size(), milliseconds_until(engine.next_wakeup(), environment_.now()));
        if (eventfd_t count = 0; sources[1].revents != 0 && eventfd_read(wake_.get(), &count) == 0) {
            std::unique_lock lock(mutex_);
            const std::deque<Request::Step> steps = std::exchange(steps_, {});
            lock.unlock();
            for (const Request::Step& step : steps) {
                engine.start(step, {geteuid()});
            }
        }
        engine.attend(sources[0].revents != 0);
    }
}

template <class Result>
Result UnmountedTree::ask(std::function<Result(Request&)> step) const {
    const auto promise = std::make_shared<std::promise<Result>>();
    std::future<Result> result = promise->get_future();
    {
        const std::lock_guard lock(mutex_);
        steps_.emplace_back([promise, step = std::move(step)](Request& request) {
            try {
                promise->set_value(step(request));
            } catch (const Error&) {
                promise->set_exception(std::current_exception());
            }
        });
    }
    eventfd_write(wake_.get(), 1);
    return result.get();
}

std::optional<tree::Node> UnmountedTree::find(Request& request, const std::string& path) const {
    if (path.empty()) {
        return tree::root(environment_.host);
    }
    if (const auto known = directories_.find(path); known != directories_.end()) {
        return known->second;
    }
    const auto parent = find(request, std::string(parent_path(path)));
    auto node = parent ? tree::child(request, *parent, last_component(path)) : std::nullopt;
    if (node && node->declaration->kind == tree::Kind::directory) {
        directories_.emplace(path, *node);
    }
    return node;
}

std::optional<std::vector<FileInfo>> UnmountedTree::list(const std::string& path) const {
    using Listed = std::optional<std::vector<FileInfo>>;
    return ask<Listed>([&](Request& request) -> Listed {
        const auto directory = find(request, path);
        if (!directory || directory->declaration->kind != tree::Kind::directory) {
            return std::nullopt;
        }
        std::vector<FileInfo> files;
        for (const tree::Node& node : tree::children(request, *directory)) {
            FileInfo& file = files.emplace_back(FileInfo{node.name, FileInfo::Type::file, node.permissions});
            if (node.declaration->kind == tree::Kind::directory) {
                file.type = FileInfo::Type::directory;
            } else if (node.declaration->kind == tree::Kind::link) {
                file.type = FileInfo::Type::link;
                file.link_text = *node.declaration->show(request, node.location);
            }
        }
        sort_by(files, &FileInfo::name);
        return files;
    });
}

std::string UnmountedTree::read(const std::string& path) const {
    return *ask<Text>([&](Request& request) {
        const auto file = find(request, path);
        if (!file || file->declaration->kind == tree::Kind::directory) {
            throw Error::system(file ? EISDIR : ENOENT, path);
        }
        return file->declaration->kind == tree::Kind::log
                   ? shared(request.context.journal.event_log.text(file->location.generation))
                   : file->declaration->show(request, file->location);
    });
}

}  // namespace rdmafs
