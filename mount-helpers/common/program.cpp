#include "mount-helpers/common/program.hpp"

#include <fmt/format.h>
#include <getopt.h>

#include "mount-helpers/common/background.hpp"
#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr int first_word = 256;  // getopt's number for the first flag that is no letter

bool is_letter(const Flag& flag) {
    return flag.name[1] == '\0';
}

// Null for one that is unknown.
const Flag* flag_numbered(const std::vector<Flag>& flags, int number) {
    if (number >= first_word) {
        return &flags.at(static_cast<std::size_t>(number - first_word));
    }
    const auto found = std::ranges::find_if(
        flags, [&](const Flag& each) { return is_letter(each) && *each.name == number; });
    return found != flags.end() ? &*found : nullptr;
}

// `word` is the argument that getopt has just left behind.
UsageError bad_flag(const Flag* flag, std::string_view word) {
    const std::string typed = optopt == 0 || optopt >= first_word
                                  ? std::string(word.substr(0, word.find('=')))
                                  : std::string{'-', static_cast<char>(optopt)};
    return UsageError{flag == nullptr                    ? "unknown flag " + typed + "; see --help"
                      : flag->value == Flag::Value::none ? typed + " takes no value; leave it out"
                                                         : typed + " needs " + flag->wants};
}

}  // namespace

Arguments arguments_of(int argc, char** argv) {
    return {argv + std::min(argc, 1), argv + argc};
}

std::vector<char*> as_argv(Arguments& arguments) {
    std::vector<char*> words = list_of(arguments, [](std::string& word) { return word.data(); });
    words.push_back(nullptr);
    return words;
}

Flag switch_flag(const char* name, bool& is_given) {
    return {name, Flag::Value::none, [&is_given](const char*) { is_given = true; }};
}

Arguments parse_flags(const Program& program, Arguments arguments, std::vector<Flag> flags) {
    const std::string version = fmt::format("{} {}\n", program.name, RDMAFS_VERSION);
    std::string_view printout;
    for (const auto& [name, text] :
         {std::pair("h", program.help), {"help", program.help}, {"V", version}, {"version", version}}) {
        flags.push_back(
            {name, Flag::Value::none, [&printout, text = text](const char*) { printout = text; }});
    }
    std::string letters = program.runs_operands ? "+:" : "-:";
    std::vector<option> words;
    for (int number = first_word; const Flag& flag : flags) {
        if (is_letter(flag)) {
            letters.append(flag.name).append(flag.value == Flag::Value::none ? "" : ":");
        } else {
            words.push_back({flag.name, static_cast<int>(flag.value), nullptr, number});
        }
        ++number;
    }
    words.emplace_back();
    arguments.emplace(arguments.begin(), program.name);
    const std::vector<char*> argv = as_argv(arguments);
    const auto next = [&] {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far
        return getopt_long(static_cast<int>(arguments.size()), argv.data(), letters.c_str(), words.data(),
                           nullptr);
    };
    constexpr int operand = 1;
    Arguments operands;
    optind = 0;  // starts afresh
    for (int number = next(); number != -1; number = next()) {
        if (number == ':' || number == '?') {
            throw bad_flag(flag_numbered(flags, optopt), arguments.at(static_cast<std::size_t>(optind - 1)));
        }
        number == operand ? void(operands.emplace_back(optarg)) : flag_numbered(flags, number)->take(optarg);
    }
    if (!printout.empty()) {
        throw Printout(std::string(printout));
    }
    operands.insert(operands.end(), arguments.begin() + optind, arguments.end());
    return operands;
}

int run_program(const Program& program, const std::function<int()>& run) try {
    fill_standard_streams(0);
    int status = EXIT_SUCCESS;
    try {
        status = run();
    } catch (const Printout& printout) {
        fmt::print("{}", printout.what());
    }
    checked(std::fflush(stdout), "writing");
    return status;
} catch (const std::exception& error) {
    tell_user(program.name, error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? program.on_misuse : program.on_failure;
}

}  // namespace rdmafs
