#include "mount-helpers/rdmafs-save/destination.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "mount-helpers/common/program.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

void write_all(int fd, std::string_view bytes, std::string_view doing) {
    while (!bytes.empty()) {
        bytes.remove_prefix(
            static_cast<std::size_t>(checked(::write(fd, bytes.data(), bytes.size()), doing)));
    }
}

}  // namespace

Destination::Destination(const std::string& given)
    : name_("cannot write " + (given == "-" ? "to standard output" : given)) {
    struct stat status {};
    if (given == "-") {
        stream_.reset(checked(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), name_));
    } else if (given.ends_with('/') || (stat(given.c_str(), &status) == 0 && !S_ISREG(status.st_mode))) {
        stream_.reset(checked(open(given.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), name_));
    } else {
        std::error_code failure;
        const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(given), failure);
        if (failure) {
            throw Error::system(failure.value(), name_);
        }
        path_ = path;
        checked(access(path.parent_path().c_str(), W_OK | X_OK), name_);
        // Renaming would replace it, and root's access() heeds no mode.
        if (S_ISREG(status.st_mode) &&
            ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0 || access(path.c_str(), W_OK) != 0)) {
            throw Error(EACCES, name_ + ": it is read-only; remove it, or give another name");
        }
    }
    if (stream_ && isatty(stream_.get()) != 0) {
        throw UsageError("a capture is not written to a terminal; give a file, or redirect the output");
    }
}

void Destination::write(std::string_view bytes) const {
    if (stream_) {
        write_all(stream_.get(), bytes, name_);
        return;
    }
    // So that no signal leaves the draft behind. A limit on file sizes then gives EFBIG.
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::string draft = std::filesystem::path(path_).replace_filename(".rdmafs-save-XXXXXX");
    const UniqueFd file(checked(mkostemp(draft.data(), O_CLOEXEC), name_));
    try {
        write_all(file.get(), bytes, name_);
        checked(fsync(file.get()), name_);
        checked(rename(draft.c_str(), path_.c_str()), name_);
    } catch (const Error&) {
        unlink(draft.c_str());
        throw;
    }
}

}  // namespace rdmafs
