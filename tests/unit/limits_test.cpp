#include "fs/fuse/open_files.hpp"
#include "mount-helpers/common/keeper.hpp"
#include "tests/unit/rig.hpp"
#include "tests/unit/support.hpp"

namespace rdmafs::test {
namespace {

using namespace std::chrono_literals;
using fuse::OpenFile;
using fuse::Snapshot;

constexpr uid_t root = 0;
constexpr uid_t first_user = 1000;
constexpr uid_t second_user = 1001;

Snapshot text_of(std::size_t bytes) {
    return {shared(std::string(bytes, 'x'))};
}

struct Opened {
    Rig rig;
    std::unique_ptr<fuse::SessionMemory> memory = std::make_unique<fuse::SessionMemory>();
    fuse::OpenFiles files{
        rig.engine, *memory, {.files_per_user = 4, .files = 6, .bytes_per_user = 20000, .bytes = 30000}};

    OpenFile& open(uid_t user) { return files.open(fuse::NodeId{7}, {user, ThreadId{user}}); }

    int try_open(uid_t user) {
        return errno_of([&] { open(user); });
    }

    int try_hold(OpenFile& file, const Snapshot& snapshot) {
        return errno_of([&] { files.hold(file, snapshot); });
    }
};

TEST_CASE_METHOD(Opened, "open files are limited for each user and for all, but root gets in", "[limits]") {
    const fuse::Handle first = open(first_user).handle;
    const auto try_four = [&](uid_t user) {
        return std::vector<int>{try_open(user), try_open(user), try_open(user), try_open(user)};
    };
    CHECK(try_four(first_user) == std::vector<int>{0, 0, 0, EMFILE});
    CHECK(try_four(second_user) == std::vector<int>{0, 0, ENFILE, ENFILE});
    CHECK(try_open(first_user) == EMFILE);
    CHECK(messages_in(rig.engine.history).size() == 2);

    files.close(first);
    files.close(first);
    CHECK(try_four(first_user) == std::vector<int>{0, EMFILE, EMFILE, EMFILE});
    CHECK(try_four(root) == std::vector<int>{0, 0, 0, 0});
    CHECK(rig.engine.session.open_files == 10);
}

TEST_CASE_METHOD(Opened, "a shared snapshot is paid for once, until its last reader closes", "[limits]") {
    const Snapshot table = text_of(15000);
    std::vector<fuse::Handle> handles;
    for (const uid_t user : {first_user, first_user, first_user, second_user}) {
        OpenFile& file = open(user);
        CHECK(try_hold(file, table) == 0);
        handles.push_back(file.handle);
    }
    for (const fuse::Handle handle : handles) {
        CHECK(rig.engine.session.snapshot_bytes == 15000);
        files.close(handle);
    }
    CHECK(rig.engine.session.snapshot_bytes == 0);
    CHECK(table.text.use_count() == 1);
}

TEST_CASE_METHOD(Opened, "snapshot memory is limited for each user and for all", "[limits]") {
    OpenFile& large = open(first_user);
    OpenFile& small = open(first_user);
    CHECK(try_hold(large, text_of(20001)) == ENOMEM);
    CHECK(try_hold(large, text_of(20000)) == 0);
    CHECK(try_hold(large, text_of(20000)) == 0);  // it replaces the last
    CHECK(try_hold(small, text_of(5000)) == ENOMEM);
    CHECK(try_hold(small, text_of(100)) == 0);  // values can always be read

    OpenFile& other = open(second_user);
    CHECK(try_hold(other, text_of(9901)) == ENOMEM);
    CHECK(try_hold(other, text_of(9900)) == 0);
    CHECK(try_hold(other, text_of(15000)) == ENOMEM);
    CHECK(other.snapshot.size() == 9900);
    CHECK(try_hold(open(root), text_of(20000)) == 0);
    CHECK(rig.engine.session.snapshot_bytes == 50000);
}

TEST_CASE_METHOD(Opened, "replacing a snapshot that another user holds frees nothing", "[limits]") {
    const Snapshot shared = text_of(18000);
    OpenFile& file = open(first_user);
    files.hold(file, shared);
    files.hold(open(second_user), shared);
    CHECK(try_hold(file, text_of(18000)) == ENOMEM);
}

TEST_CASE_METHOD(Opened, "a successor can tell a finished reader from an interrupted one", "[limits]") {
    OpenFile& file = open(first_user);
    files.hold(file, text_of(100));
    const fuse::Handle never_read = open(first_user).handle;

    fuse::OpenFiles successor(rig.engine, *memory, {});
    CHECK(successor.had_ended(file.handle, 100));
    CHECK_FALSE(successor.had_ended(file.handle, 99));
    CHECK_FALSE(successor.had_ended(never_read, 100));
    CHECK(successor.open(fuse::NodeId{7}, {}).handle > never_read);
}

TEST_CASE("a crash loop restarts at once, then backs off, and then gives up", "[limits]") {
    CHECK(restart_delay(0) == Duration());
    CHECK(restart_delay(50) == Duration());
    Duration total{};
    Duration last{};
    unsigned deaths = 0;
    for (; deaths < 1000 && restart_delay(deaths); ++deaths) {
        REQUIRE(*restart_delay(deaths) >= last);
        total += last = *restart_delay(deaths);
    }
    CHECK(deaths < 100);
    CHECK(last >= 1s);
    CHECK(total < 1min);
    CHECK_FALSE(restart_delay(~0U).has_value());
}

}  // namespace
}  // namespace rdmafs::test
