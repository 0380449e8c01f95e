#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

// What all the programs do alike: flags, --help, --version, and how they end.
namespace rdmafs {

// Without the program's own name.
using Arguments = std::vector<std::string>;

Arguments arguments_of(int argc, char** argv);
// Pointers into `arguments`, and a null one after them.
std::vector<char*> as_argv(Arguments& arguments);

struct Program {
    std::string_view name;
    std::string_view help;
    int on_misuse = 2;
    int on_failure = 1;
    bool runs_operands = false;  // so the first of them ends the flags
};

struct Flag {
    enum class Value { none, required, optional };  // numbered as getopt has them

    const char* name;  // a letter or a word
    Value value;
    std::function<void(const char* value)> take;
    const char* wants = "a value after it; see --help";
};

Flag switch_flag(const char* name, bool& is_given);

// The user asked for something that makes no sense, as opposed to something that failed.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// The help or the version, which takes the place of anything else that was asked for.
class Printout : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Returns the operands, or throws UsageError or Printout.
Arguments parse_flags(const Program& program, Arguments arguments, std::vector<Flag> flags);

// Returns the exit status: that of `run`, or the program's for what `run` has thrown.
int run_program(const Program& program, const std::function<int()>& run);

}  // namespace rdmafs
