#include "tests/unit/rig.hpp"

#include <poll.h>
#include <unistd.h>

#include <stdexcept>

#include "formatters/parse.hpp"
#include "fs/tree/writing.hpp"

namespace rdmafs::test {
namespace {

std::optional<tree::Node> find(View& view, const std::string& path) {
    std::optional<tree::Node> node = tree::root();
    for (const std::string_view name : text::split(path, '/')) {
        node = node ? tree::child(view, *node, name) : std::nullopt;
    }
    return node;
}

tree::Node open(View& view, const std::string& path) {
    const auto node = find(view, path);
    if (!node) {
        throw Error::system(ENOENT, path);
    }
    view.file = std::hash<std::string>()(path);
    return *node;
}

}  // namespace

Strings messages_in(const Journal& journal) {
    Strings messages = lines_of(journal.log_text());
    for (std::string& line : messages) {
        line.erase(0, line.find(' ') + 1);
    }
    return messages;
}

Rig::Rig(Host host, Settings settings)
    : environment{std::move(host), std::move(settings), [this] { return clock_.load(); }},
      state(environment, Journal()) {}

void Rig::advance(Duration time) {
    clock_ = clock_.load() + time;
    state.attend(false);
}

void Rig::run_until(const std::function<bool()>& condition) {
    constexpr int patience_ms = 60000;
    while (!condition()) {
        if (pollfd completions{state.fd(), POLLIN, 0}; poll(&completions, 1, patience_ms) == 0) {
            throw std::logic_error("no worker has anything to report");
        }
        state.attend(true);
    }
}

void Rig::run_until_idle() {
    run_until([this] { return !state.cache.next_deadline(); });
}

void Rig::finish(const State::Step& step) {
    std::optional<Error> failure;
    const auto inquiry = state.run([&](View& view) {
        try {
            step(view);
        } catch (const Error& error) {
            failure = error;
        }
    });
    run_until([&] { return !inquiry->resume; });
    if (failure) {
        throw Error(*failure);
    }
}

bool Rig::exists(const std::string& path) {
    bool found = false;
    finish([&](View& view) { found = find(view, path).has_value(); });
    return found;
}

std::string Rig::read(const std::string& path) {
    std::string contents;
    finish([&](View& view) {
        const tree::Node file = open(view, path);
        contents = *file.behaviour->show(view, file.place);
    });
    return contents;
}

void Rig::write(const std::string& path, const std::string& text) {
    finish([&](View& view) { tree::write(view, open(view, path), {geteuid()}, text); });
}

}  // namespace rdmafs::test
