#include "fs/fuse/open_files.hpp"

#include <fmt/format.h>

namespace rdmafs::fuse {
namespace {

const void* identity_of(const Snapshot& snapshot) {
    return snapshot.text ? static_cast<const void*>(snapshot.text.get()) : snapshot.children.get();
}

std::uint64_t bytes_in(const Snapshot& snapshot) {
    constexpr std::uint64_t bytes_per_child = sizeof(tree::Node) + 64;
    return snapshot.size() * (snapshot.text ? 1 : bytes_per_child);
}

}  // namespace

void OpenFiles::Account::add(const Snapshot& snapshot) {
    if (holds[identity_of(snapshot)]++ == 0) {
        bytes += bytes_in(snapshot);
    }
}

void OpenFiles::Account::remove(const Snapshot& snapshot) {
    if (--holds[identity_of(snapshot)] == 0) {
        holds.erase(identity_of(snapshot));
        bytes -= bytes_in(snapshot);
    }
}

OpenFiles::OpenFiles(Engine& engine, SessionMemory& memory, Limits limits)
    : engine_(engine), memory_(memory), limits_(limits) {}

// Logged once, until the user has closed everything.
void OpenFiles::refuse(uid_t user, int code, const std::string& what) {
    if (!std::exchange(accounts_[user].refused, true)) {
        engine_.history.log(LogLevel::error, engine_.settings.cgroup
                                                 ? "refusing a user: " + what
                                                 : fmt::format("refusing uid {}: {}", user, what));
    }
    throw Error(code, what);
}

// The limits on everyone together spare root, so that no number of users can lock it out.
OpenFile& OpenFiles::open(NodeId node, const Caller& opener, std::optional<Handle> inherited) {
    Account& account = accounts_[opener.user];
    if (account.files >= limits_.files_per_user) {
        refuse(opener.user, EMFILE,
               fmt::format("it has reached the limit of {} open files", limits_.files_per_user));
    }
    if (everyone_.files >= limits_.files && opener.user != 0) {
        refuse(opener.user, ENFILE,
               fmt::format("all users together have reached the limit of {} open files", limits_.files));
    }
    ++account.files;
    ++everyone_.files;
    publish_counts();
    const Handle handle = inherited ? *inherited : Handle{++memory_.handles_issued};
    by_opener_[{opener.thread, node}] = handle;
    by_node_.emplace(node, handle);
    return files_[handle] = {handle, node, opener};
}

OpenFile& OpenFiles::open_holding(NodeId node, const Caller& opener, Snapshot snapshot) {
    OpenFile& file = open(node, opener);
    try {
        hold(file, std::move(snapshot));
    } catch (const Error&) {
        close(file.handle);
        throw;
    }
    return file;
}

void OpenFiles::close(Handle handle) {
    OpenFile* file = find(handle);
    if (file == nullptr) {
        return;
    }
    release_snapshot(*file);
    if (const auto last = by_opener_.find({file->opener.thread, file->node});
        last != by_opener_.end() && last->second == handle) {
        by_opener_.erase(last);
    }
    if (--accounts_[file->opener.user].files == 0) {
        accounts_.erase(file->opener.user);
    }
    --everyone_.files;
    by_node_.erase({file->node, handle});
    files_.erase(handle);
    publish_counts();
}

OpenFile* OpenFiles::find(Handle handle) {
    const auto found = files_.find(handle);
    return found == files_.end() ? nullptr : &found->second;
}

OpenFile* OpenFiles::opened_by(ThreadId thread, NodeId node) {
    const auto found = by_opener_.find({thread, node});
    return found == by_opener_.end() ? nullptr : find(found->second);
}

const OpenFile* OpenFiles::newest_on(NodeId node) const {
    auto entry = by_node_.upper_bound({node, Handle{~std::uint64_t{0}}});
    return entry != by_node_.begin() && (--entry)->first == node ? &files_.at(entry->second) : nullptr;
}

std::vector<const OpenFile*> OpenFiles::all_on(NodeId node) const {
    std::vector<const OpenFile*> found;
    for (auto entry = by_node_.lower_bound({node, Handle{}}); entry != by_node_.end() && entry->first == node;
         ++entry) {
        found.push_back(&files_.at(entry->second));
    }
    return found;
}

void OpenFiles::hold(OpenFile& file, Snapshot snapshot) {
    // A user at the limit can still read values.
    constexpr std::uint64_t always_allowed = 4096;
    if (!snapshot) {
        return;
    }
    const uid_t user = file.opener.user;
    Account& account = accounts_[user];
    const auto exceeds = [&](const Account& payer, std::uint64_t limit) {
        const bool frees_the_last = file.snapshot && payer.holds.at(identity_of(file.snapshot)) == 1;
        const std::uint64_t replaced = frees_the_last ? bytes_in(file.snapshot) : 0;
        const std::uint64_t bytes = bytes_in(snapshot);
        return bytes > always_allowed && !payer.holds.contains(identity_of(snapshot)) &&
               payer.bytes + bytes > limit + replaced;
    };
    if (exceeds(account, limits_.bytes_per_user)) {
        refuse(user, ENOMEM,
               fmt::format("its open files hold the limit of {} MiB", limits_.bytes_per_user >> 20U));
    }
    if (user != 0 && exceeds(everyone_, limits_.bytes)) {
        refuse(user, ENOMEM,
               fmt::format("the open files of all users hold the limit of {} MiB", limits_.bytes >> 20U));
    }
    release_snapshot(file);
    account.add(snapshot);
    everyone_.add(snapshot);
    memory_.endings.at(raw(file.handle) % memory_.endings.size()) = {file.handle, snapshot.size()};
    file.snapshot = std::move(snapshot);
    file.taken = engine_.environment.now();
    publish_counts();
}

void OpenFiles::release_snapshot(OpenFile& file) {
    if (file.snapshot) {
        accounts_[file.opener.user].remove(file.snapshot);
        everyone_.remove(file.snapshot);
        file.snapshot = {};
        publish_counts();
    }
}

bool OpenFiles::had_ended(Handle handle, std::uint64_t offset) const {
    const SessionMemory::Ending& ending = memory_.endings.at(raw(handle) % memory_.endings.size());
    return ending.handle == handle && offset >= ending.size;
}

void OpenFiles::publish_counts() {
    engine_.session.open_files = everyone_.files;
    engine_.session.snapshot_bytes = everyone_.bytes;
}

}  // namespace rdmafs::fuse
