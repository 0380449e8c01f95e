#include "fs/fuse/open_files.hpp"

#include <fmt/format.h>

namespace rdmafs::fuse {
namespace {

std::uint64_t bytes_in(const Snapshot& snapshot) {
    constexpr std::uint64_t bytes_per_child = sizeof(tree::Node) + 64;
    return snapshot.size() * (snapshot.text ? 1 : bytes_per_child);
}

}  // namespace

void OpenFiles::Account::add(const Snapshot& snapshot) {
    ++held.files;
    if (snapshot && holds[snapshot.identity()]++ == 0) {
        held.bytes += bytes_in(snapshot);
    }
}

void OpenFiles::Account::remove(const Snapshot& snapshot) {
    --held.files;
    if (snapshot && --holds[snapshot.identity()] == 0) {
        holds.erase(snapshot.identity());
        held.bytes -= bytes_in(snapshot);
    }
}

// What needs no more room counts as none, so that a tenant at a limit can still read values.
OpenFiles::Amount OpenFiles::Account::with(const Snapshot& snapshot, const OpenFile* replaced) const {
    constexpr std::uint64_t always_allowed = 4096;
    Amount amount{.files = replaced != nullptr ? 0 : held.files + 1};
    if (snapshot && bytes_in(snapshot) > always_allowed && !holds.contains(snapshot.identity())) {
        const bool frees_the_last =
            replaced != nullptr && replaced->snapshot && holds.at(replaced->snapshot.identity()) == 1;
        amount.bytes = held.bytes + bytes_in(snapshot) - (frees_the_last ? bytes_in(replaced->snapshot) : 0);
    }
    return amount;
}

OpenFiles::OpenFiles(Engine& engine, SessionMemory& memory, Limits limits)
    : engine_(engine), memory_(memory), limits_(limits) {}

OpenFiles::Amount OpenFiles::held_with(const Payer& payer, const OpenFile* file,
                                       const Snapshot& snapshot) const {
    const auto account = accounts_.find(payer);
    return account == accounts_.end()
               ? Account().with(snapshot, nullptr)
               : account->second.with(snapshot, file != nullptr && file->payer == payer ? file : nullptr);
}

OpenFiles::Payer OpenFiles::find_payer(const OpenFile* file, const Snapshot& snapshot,
                                       const Identify& identify) {
    const bool has_payer = file != nullptr && file->payer;
    if (!has_payer) {
        const Amount common = held_with(std::nullopt, file, snapshot);
        if (common.files <= limits_.common.files && common.bytes <= limits_.common.bytes) {
            return std::nullopt;
        }
    }
    Tenant tenant = has_payer ? *file->payer : identify();
    admit(tenant, file, snapshot);
    return tenant;
}

// The limits on everyone together spare an administrator, so that no number of tenants can lock it out.
void OpenFiles::admit(const Tenant& tenant, const OpenFile* file, const Snapshot& snapshot) {
    const Amount own = held_with(tenant, file, snapshot);
    if (own.files > limits_.share.files) {
        refuse(tenant, EMFILE, fmt::format("it has reached the limit of {} open files", limits_.share.files));
    }
    if (own.bytes > limits_.share.bytes) {
        refuse(tenant, ENOMEM,
               fmt::format("its open files hold the limit of {} MiB", limits_.share.bytes >> 20U));
    }
    if (tenant.is_administrator) {
        return;
    }
    const Amount all = everyone_.with(snapshot, file);
    const auto limit_on = [&](std::uint64_t Amount::*part) {
        return limits_.all.*part - (own.*part > limits_.little.*part ? limits_.kept.*part : 0);
    };
    if (all.files > limit_on(&Amount::files)) {
        refuse(tenant, ENFILE,
               fmt::format("all users together have reached the limit of {} open files",
                           limit_on(&Amount::files)));
    }
    if (all.bytes > limit_on(&Amount::bytes)) {
        refuse(tenant, ENOMEM,
               fmt::format("the open files of all users hold the limit of {} MiB",
                           limit_on(&Amount::bytes) >> 20U));
    }
}

// Logged once, until the tenant has closed everything.
void OpenFiles::refuse(const Tenant& tenant, int code, const std::string& what) {
    const auto account = accounts_.find(tenant);
    if (account == accounts_.end() || !std::exchange(account->second.refused, true)) {
        const std::string who = engine_.settings.cgroup ? "a user"
                                : tenant.user           ? fmt::format("uid {}", *tenant.user)
                                                        : "the container in " + tenant.cgroup;
        engine_.journal.log(LogLevel::error, fmt::format("refusing {}: {}", who, what));
    }
    throw Error(code, what);
}

void OpenFiles::charge(OpenFile& file, Payer payer, Snapshot snapshot) {
    accounts_[payer].add(snapshot);
    everyone_.add(snapshot);
    if (snapshot) {
        memory_.endings.at(raw(file.handle) % memory_.endings.size()) = {file.handle, snapshot.size()};
        file.taken = engine_.environment.now();
    }
    file.payer = std::move(payer);
    file.snapshot = std::move(snapshot);
    publish_counts();
}

void OpenFiles::discharge(const OpenFile& file) {
    const auto account = accounts_.find(file.payer);
    account->second.remove(file.snapshot);
    if (account->second.held.files == 0) {
        accounts_.erase(account);
    }
    everyone_.remove(file.snapshot);
    publish_counts();
}

OpenFile& OpenFiles::open(NodeId node, const Caller& opener, Snapshot snapshot, const Identify& identify,
                          std::optional<Handle> inherited) {
    Payer payer = find_payer(nullptr, snapshot, identify);
    const Handle handle = inherited ? *inherited : Handle{++memory_.handles_issued};
    by_opener_[{opener.thread, node}] = handle;
    by_node_.emplace(node, handle);
    OpenFile& file = files_[handle] = {handle, node, opener};
    charge(file, std::move(payer), std::move(snapshot));
    return file;
}

void OpenFiles::close(Handle handle) {
    OpenFile* file = find(handle);
    if (file == nullptr) {
        return;
    }
    discharge(*file);
    if (const auto last = by_opener_.find({file->opener.thread, file->node});
        last != by_opener_.end() && last->second == handle) {
        by_opener_.erase(last);
    }
    by_node_.erase({file->node, handle});
    files_.erase(handle);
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
    const std::reverse_iterator entry(by_node_.upper_bound({node, Handle{~std::uint64_t{0}}}));
    return entry != by_node_.rend() && entry->first == node ? &files_.at(entry->second) : nullptr;
}

std::vector<const OpenFile*> OpenFiles::all_on(NodeId node) const {
    std::vector<const OpenFile*> found;
    for (auto entry = by_node_.lower_bound({node, Handle{}}); entry != by_node_.end() && entry->first == node;
         ++entry) {
        found.push_back(&files_.at(entry->second));
    }
    return found;
}

void OpenFiles::hold(OpenFile& file, Snapshot snapshot, const Identify& identify) {
    Payer payer = find_payer(&file, snapshot, identify);
    discharge(file);
    charge(file, std::move(payer), std::move(snapshot));
}

bool OpenFiles::had_ended(Handle handle, std::uint64_t offset) const {
    const SessionMemory::Ending& ending = memory_.endings.at(raw(handle) % memory_.endings.size());
    return ending.handle == handle && offset >= ending.size;
}

void OpenFiles::publish_counts() {
    engine_.session.open_files = everyone_.held.files;
    engine_.session.snapshot_bytes = everyone_.held.bytes;
}

}  // namespace rdmafs::fuse
