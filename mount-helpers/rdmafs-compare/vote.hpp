#pragma once

#include "mount-helpers/rdmafs-compare/oddity.hpp"

// What is either so or not. Each oddity is of one node and one place. A tie goes to the earlier node.
namespace rdmafs::compare {

std::vector<Oddity> odd_adapters(const Group& group, Words& words);
std::vector<Oddity> odd_settings(const Group& group, Words& words);
std::vector<Oddity> odd_findings(const Group& group, const Words& words);
// Where a job ended well before it did on most nodes.
std::vector<Oddity> early_ends(const Group& group);
// These need no vote, since a fall is news even if every node had one.
std::vector<Oddity> falls_in(const Group& group);

}  // namespace rdmafs::compare
