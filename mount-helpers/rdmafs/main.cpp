#include "mount-helpers/rdmafs/daemon.hpp"

int main(int argc, char** argv) {
    return argc < 1 ? EXIT_FAILURE : rdmafs::run_daemon(*argv, {argv + 1, argv + argc});
}
