#pragma once

#include "mount-helpers/rdmafs-compare/oddity.hpp"

// The steps of a comparison.
namespace rdmafs::compare {

// By which boards are in which slots, the largest group first. A node that has lost a card, or has a wrong
// one, stays with its kind.
std::vector<Group> group_by_hardware(const Group& nodes);

// As in 8xMT_0000000838.
std::string describe_hardware(const Node& node, const Words& words);

// What is either so or not. Each oddity is of one node and one place. A tie goes to the earlier node.
std::vector<Oddity> odd_adapters(const Group& group, Words& words);
std::vector<Oddity> odd_settings(const Group& group, Words& words);
std::vector<Oddity> odd_findings(const Group& group, const Words& words);
// Where a job ended well before it did on most nodes.
std::vector<Oddity> early_ends(const Group& group);
// These need no vote, since a fall is news even if every node had one.
std::vector<Oddity> falls_in(const Group& group);

// The measures that are far from those of the same rail on most nodes. Each is of one node and one place.
std::vector<Oddity> outliers(const Group& group, const Words& words);

// The remaining steps see to it that each thing is said once.

// Such as a link's width, where its rate differs already.
void drop_what_follows(std::vector<Oddity>& oddities);
// Falls on several nodes that cannot be told apart in time.
void merge_shared_falls(std::vector<Oddity>& oddities);
// What holds for all of a node's adapters or ports.
void merge_places(std::vector<Oddity>& oddities, Words& words);
// What holds for several nodes.
void merge_nodes(std::vector<Oddity>& oddities);

}  // namespace rdmafs::compare
