#include "mount-helpers/rdmafs-compare/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "mount-helpers/common/background.hpp"
#include "mount-helpers/rdmafs-compare/comparison.hpp"
#include "mount-helpers/rdmafs-compare/operands.hpp"
#include "mount-helpers/rdmafs-compare/printing.hpp"
#include "mount-helpers/rdmafs-compare/readers.hpp"
#include "mount-helpers/sources/capture_tables.hpp"
#include "mount-helpers/sources/flags.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::compare {
namespace {

constexpr std::string_view help = R"(Usage: rdmafs-compare [--when=WHEN] [--json] SOURCE[@WHEN]...

Shows how nodes differ from their fellows, the likeliest culprit first. A SOURCE is a mount point,
a capture, a saved tree, or a folder of them. Two sources give a before and after.

  --when=WHEN     compare the history: a moment (02:10), a span (-2h..now) or a job (slurm:4242)
  --json          print JSON instead of a table
  -h, --help      show this text
  -V, --version   show the version

The exit status is 0 if the nodes are alike, 1 if something stands out, and 2 on trouble.
See rdmafs-compare(1).
)";

enum Status : int { alike, different, trouble };

constexpr Program program{"rdmafs-compare", help, trouble, trouble};

// A line on the terminal, once the work has taken long enough to need one.
class Progress {
public:
    Progress(const char* work, std::size_t total) : work_(work), total_(total) {}

    void advance() {
        ++done_;
        if (const auto now = std::chrono::steady_clock::now(); is_seen_ && now >= due_) {
            due_ = now + pause;
            const std::string line = fmt::format("{}: {} {} of {}", program.name, work_, done_, total_);
            width_ = line.size();
            fmt::print(stderr, "\r{}", line);
        }
    }

    void erase() {
        if (width_ > 0) {
            fmt::print(stderr, "\r{}\r", std::string(std::exchange(width_, 0), ' '));
        }
    }

private:
    static constexpr std::chrono::milliseconds pause{250};

    const char* work_;
    std::size_t total_;
    std::size_t done_ = 0;
    std::size_t width_ = 0;
    bool is_seen_ = isatty(STDERR_FILENO) != 0;
    std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + pause;
};

Source source_of(const Operand& operand) {
    std::optional<Source> quick = open_capture_tables(operand.path, operand.when.has_value());
    return quick ? std::move(*quick) : open_source(operand.path);
}

struct Fleet {
    std::vector<Node> nodes;
    std::vector<Operand> operands;  // of each node
    bool had_trouble = false;

    // A source's trouble is told, and the rest go on.
    void ask_each(const char* work, const std::vector<Operand>& asked,
                  const std::function<Answer(std::size_t, const Source&)>& ask,
                  const std::function<void(std::size_t, Answer&)>& take) {
        Progress progress(work, asked.size());
        const auto receive = [&](std::size_t at, Answer answer) {
            try {
                answer.tables.empty() ? void() : take(at, answer);
            } catch (const Error& error) {
                answer.trouble = error.what();
            }
            if (const std::string& trouble = answer.trouble; !trouble.empty()) {
                had_trouble = true;
                progress.erase();
                const bool names_it = trouble.starts_with(asked[at].path + ' ') ||
                                      trouble.starts_with(asked[at].path + ':') ||
                                      trouble.starts_with("cannot open ");
                tell_user(program.name, names_it ? trouble : asked[at].as_given() + ": " + trouble);
            }
            progress.advance();
        };
        read_all(
            asked.size(), [&](std::size_t at) { return ask(at, source_of(asked[at])); }, receive);
        progress.erase();
    }

    void read(const std::vector<Operand>& given, Words& words) {
        std::vector<std::string> hosts;
        ask_each(
            "read", given,
            [&](std::size_t at, const Source& source) { return read_node(source, given[at].when); },
            [&](std::size_t at, Answer& answer) {
                nodes.push_back(node_of(std::move(answer.tables), words));
                operands.push_back(given[at]);
                hosts.push_back(answer.host);
            });
        std::size_t at = 0;
        for (std::string& name : names_of(operands, hosts)) {
            nodes[at++].name = std::move(name);
        }
    }

    void inquire(std::vector<Inquiry>& inquiries) {
        const auto asked = list_of(inquiries, [&](const Inquiry& inquiry) {
            return operands.at(static_cast<std::size_t>(inquiry.node - nodes.data()));
        });
        ask_each(
            "timed the errors of", asked,
            [&](std::size_t at, const Source& source) {
                const Covered span = inquiries[at].node->span.value_or(Covered());
                return Answer{.tables = {{"onsets", onsets_table(onsets_of_rises(source, span,
                                                                                 inquiries[at].questions))}}};
            },
            [&](std::size_t at, Answer& answer) {
                const TextTable onsets(answer.tables["onsets"], "onsets");
                inquiries[at].onsets = list_of(onsets.rows(), onset_in);
            });
    }
};

Status run(const SourceFlags& flags) {
    const std::vector<Operand> operands = operands_of(flags.operands, flags.when);
    if (operands.empty()) {
        throw UsageError("no source is given; try `rdmafs-compare FOLDER`, or see --help");
    }
    const auto spans =
        std::ranges::count_if(operands, [](const Operand& each) { return each.when && is_span(*each.when); });
    if (spans != 0 && spans != std::ssize(operands)) {
        const auto job = std::ranges::find_if(
            operands, [](const Operand& each) { return each.when && is_job(*each.when); });
        throw UsageError(
            job == operands.end()
                ? "a span cannot be compared with a moment; give each source the same kind of time"
                : job->when.value_or("") +
                      " is no time such as 02:10 or -1d, and a job cannot be compared with a moment");
    }
    Words words;
    Fleet fleet;
    fleet.read(operands, words);
    if (fleet.nodes.size() < 2) {
        throw UsageError("fewer than two sources could be read, so there is nothing to compare");
    }
    const Group nodes = list_of(fleet.nodes, [](const Node& node) { return &node; });
    const std::vector<Oddity> oddities =
        compare_nodes(nodes, words, [&](std::vector<Inquiry>& inquiries) { fleet.inquire(inquiries); });
    if (flags.has_switch || !oddities.empty()) {
        fmt::print("{}", oddity_table(flags.has_switch ? text::Format::json : text::Format::aligned, oddities,
                                      spans != 0, words));
    }
    return fleet.had_trouble ? trouble : oddities.empty() ? alike : different;
}

}  // namespace

int run_command(int argc, char** argv) {
    return run_program(program, [&] { return run({program, arguments_of(argc, argv), "json"}); });
}

}  // namespace rdmafs::compare
