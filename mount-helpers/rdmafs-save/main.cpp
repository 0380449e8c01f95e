#include <filesystem>

#include "fs/tree/paths.hpp"
#include "mount-helpers/common/background.hpp"
#include "mount-helpers/common/channel.hpp"
#include "mount-helpers/common/command_line.hpp"
#include "mount-helpers/common/keeper.hpp"
#include "mount-helpers/common/open_host.hpp"
#include "mount-helpers/common/privileges.hpp"
#include "mount-helpers/rdmafs-save/contents.hpp"
#include "mount-helpers/rdmafs-save/destination.hpp"
#include "mount-helpers/rdmafs-save/packing.hpp"
#include "mount-helpers/rdmafs-save/saved_history.hpp"

namespace rdmafs {
namespace {

// A thread that is stuck in a driver keeps its process from ending, so the reading has a process of its own
// that nobody waits for. `read` is given the descriptor that its workers must not hold.
std::string in_another_process(const std::function<std::string(int withheld)>& read) {
    SocketPair ends;
    channel::in_child([&, socket = ends.childs_end.get()] {
        ends.parents_end.reset();
        std::string capture;
        std::string failure;
        try {
            leave_the_caller();
            capture = read(socket);
        } catch (const std::exception& error) {
            failure = error.what();
        }
        channel::send(socket, failure);
        channel::send(socket, capture);
    });
    ends.childs_end.reset();
    const auto receive = [&] {
        try {
            return channel::receive(ends.parents_end.get());
        } catch (const Error&) {
            throw Error(EIO, "the process that was reading the tree died; nothing was written");
        }
    };
    if (const std::string failure = receive(); !failure.empty()) {
        throw Error(EIO, failure);
    }
    return receive();
}

void save(const SaveInvocation& invocation) {
    const Destination destination(invocation.file);
    require_enough_descriptors();
    MountOptions options = invocation.options;
    options.allow_other = false;  // it would hide which files of a saved tree are only root's
    const std::optional<Host> host =
        invocation.names_a_host ? std::optional(open_host(options)) : std::nullopt;
    const std::string mount_point =
        invocation.mount_point.empty() ? "" : std::filesystem::absolute(invocation.mount_point).string();
    destination.write(in_another_process([&](int withheld) {
        if (!host || !host->in_other_namespace) {
            keep_to_reading();
        }
        const CaptureSource source = host                  ? source_of(*host, options, {withheld})
                                     : mount_point.empty() ? source_for_this_machine({withheld})
                                                           : source_at(mount_point);
        const Owners owners = invocation.no_owners ? Owners::left_out : Owners::kept;
        Copy contents = capture_contents(source);
        contents.merge(saved_history(source, invocation.period, owners));
        return pack_capture(std::move(contents), source.tree->try_read(tree::label_file), owners);
    }));
}

}  // namespace
}  // namespace rdmafs

int main(int argc, char** argv) {
    using namespace rdmafs;
    return run_program(save_program, [&] {
        save(parse_rdmafs_save(arguments_of(argc, argv)));
        return EXIT_SUCCESS;
    });
}
