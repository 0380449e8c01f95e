#include "mount-helpers/rdmafs-save/copier.hpp"

#include <latch>
#include <thread>

#include "tests/unit/catch.hpp"

namespace rdmafs::test::copier {
namespace {

using namespace std::chrono_literals;

// Its file answers soon after it is let go. Its directory is listed only while the file is being read.
class HeldTree final : public FileTree {
public:
    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& /*path*/) const override {
        being_read_.wait();
        return {{{.name = "entry"}}};
    }

    [[nodiscard]] std::string read(const std::string& /*path*/) const override {
        being_read_.count_down();
        let_go_.wait();
        std::this_thread::sleep_for(50ms);
        return "text";
    }

    void let_go() { let_go_.count_down(); }

private:
    mutable std::latch being_read_{1};
    std::latch let_go_{1};
};

// The copier leaves its threads behind, and they must not run into the next test.
void await_threads(const std::shared_ptr<HeldTree>& tree) {
    while (tree.use_count() > 1) {
        std::this_thread::sleep_for(1ms);
    }
}

TEST_CASE("a file that does not answer is given up", "[copier]") {
    const auto tree = std::make_shared<HeldTree>();
    CHECK(copy_files({tree, {}, 100ms}, {{"file", {}}}).at("file").error == ETIMEDOUT);
    tree->let_go();
    await_threads(tree);
}

TEST_CASE("time in which the copier stood still is not held against a file", "[copier]") {
    constexpr Duration patience = 1s;
    const auto tree = std::make_shared<HeldTree>();
    // This is asked under the copier's lock, so nothing else moves meanwhile.
    const auto stand_still = [&](const std::string&, const FileInfo&) {
        std::this_thread::sleep_for(patience + 100ms);
        tree->let_go();
        return false;
    };
    const Copy copy = copy_files({tree, stand_still, patience},
                                 {{"directory", {{.type = FileInfo::Type::directory}}}, {"file", {}}});
    CHECK(copy.at("file").error == 0);
    CHECK(copy.at("file").bytes == "text");
    await_threads(tree);
}

}  // namespace
}  // namespace rdmafs::test::copier
